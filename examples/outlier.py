"""One outlier drags the whole least-squares line, but moves a smoother only nearby.

After Huang & Deng (2021), chapter 9. Writes outlier.png.
"""

import matplotlib.pyplot as plt
import numpy as np

from surefoot import KernelRegressor, LinearRegressor

rng = np.random.default_rng(0)
x = rng.uniform(0, 100, 30)
y = 1 + 0.5 * x + rng.normal(0, 3, 30)
x, y, grid = np.c_[np.append(x, 200)], np.append(y, 200), np.c_[0:201]

models = {"Least squares": LinearRegressor(), "Kernel smoother": KernelRegressor(bandwidth=6)}
figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), sharey=True, layout="constrained")
for panel, (name, model) in zip(panels, models.items(), strict=True):
    clean, dragged = model.fit(x[:-1], y[:-1]).predict(grid), model.fit(x, y).predict(grid)
    print(f"{name}: the fit at x = 90 moves by {dragged[90] - clean[90]:.1f}")
    panel.plot(x, y, ".", color="grey")
    panel.plot(grid, dragged, label="with the outlier")
    panel.plot(grid, clean, "--", label="without it")
    panel.set(title=name, xlabel="x")
panels[0].set_ylabel("y")
panels[0].legend()
figure.savefig("outlier.png")
