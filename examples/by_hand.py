"""Two exercises of Huang & Deng (2021), chapter 9, that can be checked with a pencil."""

import numpy as np

from surefoot import KernelRegressor, KNNRegressor

x, y = np.c_[0:6], [1, 3, 5, 6, 9, 10]
new = np.c_[[0.4, 1.6, 3.2, 4.8]]
for k in (1, 2, 6):
    print(f"k = {k}:", KNNRegressor(k).fit(x, y).predict(new).round(3))

x, y = np.c_[[-0.32, -0.1, 0.74, 1.21, 0.44, -0.68]], [0.66, 0.82, -0.37, -0.8, 0.52, 0.97]
new = np.c_[[-1, 0, 1]]
gaussian = KernelRegressor(kernel_params={"gamma": 1}, scale=False).fit(x, y)
print("\nGaussian kernel:", gaussian.predict(new).round(3))
print("Its weights:", gaussian.weights(new).toarray().round(3), sep="\n")
print("Two neighbours:", KNNRegressor(2).fit(x, y).predict(new))
