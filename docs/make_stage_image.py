"""Draws images/stages.png: `python docs/make_stage_image.py`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from surefoot import SurefootRegressor
from surefoot.plots.style import BLUE, GREY, RED, TRAINING

rng = np.random.default_rng(0)
x = np.append(rng.uniform(0, 5, 250), rng.uniform(7, 10, 150))
y = np.maximum(x + 2 * np.sin(x) - 2 + (0.4 + x / 8) * (rng.gamma(4, 0.5, 400) - 2), 0)
model, grid = SurefootRegressor().fit(x[:, None], y), np.linspace(0, 11.5, 300)
[block] = model.targets_[0].blocks(model.new_rows(grid[:, None]))
found, ends = block.fitted(), model.predict_interval(grid[:, None])

figure = Figure((11, 2.9), layout="constrained")
centre, scale, shape, result = figure.subplots(1, 4)
centre.scatter(x, y, **TRAINING)
centre.plot(grid, found.draft.trends[:, 1], color=BLUE)
centre.set(title="1. The centre", xlabel="x", ylabel="y")

scale.plot(grid, found.sizes.whole * found.draft.units, color=RED, label="with distance")
scale.plot(grid, found.sizes.noise * found.draft.units, color=BLUE, ls="--", label="noise alone")
scale.set(title="2. The scale", xlabel="x", ylabel="expected size of error", ylim=(0, None))
scale.legend(frameon=False)

rows = model.left_out_rows_
sizes = np.interp(x[rows], grid, found.sizes.noise * found.draft.units)
shape.hist((y[rows] - model.left_out_predictions_) / sizes, 25, color=GREY)
shape.set(title="3. The shape", xlabel="left-out error over its scale", ylabel="rows")

result.fill_between(grid, *ends.T, color=BLUE, alpha=0.25, lw=0)
result.scatter(x, y, **TRAINING)
result.set(title="4 to 6. The 90% interval", xlabel="x", ylabel="y")
for ax in figure.axes:
    ax.spines[["top", "right"]].set_visible(False)
figure.savefig(Path(__file__).parent / "images" / "stages.png", dpi=100)
