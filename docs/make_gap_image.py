"""Draws images/gap.png: `python docs/make_gap_image.py`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from surefoot import ForestRegressor, SurefootRegressor, interval_coverage
from surefoot.plots import BandDisplay

rng = np.random.default_rng(0)
X = pd.DataFrame({"x": rng.uniform(0, 10, 700)})
y = (X["x"] - 1.2 * np.sin(X["x"] / 1.5) + rng.normal(0, 0.45, 700)).rename("y")
gap = X["x"].between(3.5, 6.5)

figure = Figure((10, 3.7), layout="constrained")
models = {"Quantile forest": ForestRegressor(min_samples_leaf=10), "Surefoot": SurefootRegressor()}
for ax, (name, model) in zip(figure.subplots(1, 2, sharey=True), models.items(), strict=True):
    model.fit(X[~gap], y[~gap])
    BandDisplay.from_estimator(model, X[~gap], y[~gap], "x", coverage=0.8, margin=0, ax=ax)
    ax.scatter(X["x"][gap], y[gap], s=10, marker="x", lw=0.5, color="black", label="unseen rows")
    held = interval_coverage(y[gap], model.predict_interval(X[gap], 0.8))
    ax.set_title(f"{name}: holds {held:.0%} of the rows in the gap")
    ax.legend(loc="upper left", frameon=False, fontsize="small")
figure.savefig(Path(__file__).parent / "images" / "gap.png", dpi=100)
