"""Too little smoothing follows the noise, and too much misses the curve.

After Huang & Deng (2021), chapter 9. Writes spline.png.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.interpolate import BSpline

from surefoot import KernelRegressor, KNNRegressor

KSMOOTH = 0.3706506  # the standard deviation, in units of the bandwidth of R's ksmooth

rng = np.random.default_rng(0)
x = np.sort(rng.uniform(0, 100, 100))
# The basis of R's ns(x, df = 4): cubic B-splines without curvature at either end.
knots = np.quantile(x, [0, 0, 0, 0, 0.25, 0.5, 0.75, 1, 1, 1, 1])
splines = BSpline(knots, np.eye(7)[:, 1:], 3)
natural = np.linalg.qr(splines(x[[0, -1]], nu=2).T, mode="complete")[0][:, 2:]
curve = -0.68 + splines(x) @ natural @ [0.82, -0.417, 0.32, -0.68]
X, y = x[:, None], curve + rng.normal(0, 0.2, 100)

kernels = {f"bandwidth {h}": KernelRegressor(bandwidth=KSMOOTH * h) for h in (2, 5, 15)}
neighbours = {f"k = {k}": KNNRegressor(k) for k in (3, 10, 50)}
figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for panel, models in zip(panels, (kernels, neighbours), strict=True):
    panel.plot(x, y, ".", color="lightgrey")
    panel.plot(x, curve, "k--", label="truth")
    for name, model in models.items():
        fit = model.fit(X, y).predict(X)
        print(f"{name}: squared distance from the curve {np.mean((fit - curve) ** 2):.4f}")
        panel.plot(x, fit, label=name)
    panel.set_xlabel("x")
    panel.legend()
panels[0].set_ylabel("y")
figure.savefig("spline.png")
