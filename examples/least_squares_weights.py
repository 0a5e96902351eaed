"""Least squares is a smoother too, but its weights reach every row and can be negative.

Writes least_squares_weights.png.
"""

import matplotlib.pyplot as plt
import numpy as np

from surefoot import KernelRegressor, KNNRegressor, LinearRegressor

x = np.c_[np.linspace(0, 10, 41)]
y = 1 + 0.5 * x[:, 0] + np.random.default_rng(0).normal(size=41)
models = {
    "least squares": LinearRegressor(),
    "Gaussian kernel": KernelRegressor(bandwidth=1),
    "9 neighbours": KNNRegressor(9),
}
figure, panel = plt.subplots(layout="constrained")
for name, model in models.items():
    weights = model.fit(x, y).weights([[8]]).toarray()[0]
    print(f"{name}: weighted sum {weights @ y:.4f}, prediction {model.predict([[8]])[0]:.4f}")
    panel.plot(x, weights, ".-", label=name)
panel.axhline(0, color="grey", linewidth=0.5)
panel.set(xlabel="x of the training row", ylabel="weight in the prediction at x = 8")
panel.legend()
figure.savefig("least_squares_weights.png")
