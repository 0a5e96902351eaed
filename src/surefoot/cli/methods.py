"""What --method can name."""

from enum import StrEnum
from typing import Any

import surefoot

# The command always gives the same output for the same input, and uses every core.
SETTINGS: dict[str, Any] = {"random_state": 0, "n_jobs": -1}

# Each method's class in `surefoot`, and its line of help.
METHODS: dict[str, tuple[str | None, str]] = {
    "auto": (None, "a blend of trends and trees"),
    "forest": ("ForestRegressor", "a quantile regression forest"),
    "tree": ("TreeRegressor", "one tree"),
    "knn": ("KNNRegressor", "nearest neighbours"),
    "kernel": ("KernelRegressor", "kernel regression"),
    "linear": ("LinearRegressor", "least squares"),
    "quantile": ("LinearQuantileRegressor", "linear quantile regression"),
    "variance": ("ConditionalVarianceRegressor", "a linear mean with changing noise"),
}

Method = StrEnum("Method", list(METHODS))  # type: ignore[misc]


def make_estimator(method: str) -> Any:
    name, _ = METHODS[method]
    if name is None:
        return None
    estimator = getattr(surefoot, name)()
    accepted = estimator.get_params()
    return estimator.set_params(**{key: SETTINGS[key] for key in SETTINGS if key in accepted})
