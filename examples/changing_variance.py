"""Noise that grows away from zero: modelling it sharpens the slope and shapes the intervals.

After Huang & Deng (2021), chapter 9, with 1,000 rows for their 100. Writes changing_variance.png.
"""

import matplotlib.pyplot as plt
import numpy as np

from surefoot import ConditionalVarianceRegressor, LinearRegressor

rng = np.random.default_rng(0)
x = rng.normal(0, 2, (1000, 1))
sd = 0.5 + 0.8 * x[:, 0] ** 2
y = 1 + 0.5 * x[:, 0] + sd * rng.normal(size=1000)

models = {
    "least squares": LinearRegressor().fit(x, y),
    "known variances": LinearRegressor().fit(x, y, sample_weight=1 / sd**2),
    "estimated variances": ConditionalVarianceRegressor().fit(x, y),
}
for name, model in models.items():
    slope = model.coefficient_table().loc["x0"]
    print(f"{name}: slope {slope.estimate:.3f} with standard error {slope.std_error:.3f}")
print(models["estimated variances"].history())

grid = np.c_[np.linspace(-4, 4, 200)]
figure, panel = plt.subplots(layout="constrained")
panel.plot(x, y, ".", color="grey", markersize=2)
for name in ("least squares", "estimated variances"):
    panel.fill_between(
        grid[:, 0], *models[name].predict_interval(grid, 0.8).T, alpha=0.3, label=name
    )
panel.set(xlim=(-4, 4), ylim=(-25, 25), xlabel="x", ylabel="y", title="80% intervals")
panel.legend()
figure.savefig("changing_variance.png")
