"""A mean plus a scaled error, whose shape is that of some residuals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats
from surefoot.engine.sample_quantiles import sample_quantiles
from surefoot.forecasts.distribution import Distribution


@dataclass
class Scaled(Distribution):
    """`mean + scale * z`, where `z` is like the sorted `residuals`."""

    means: Callable[[], Floats]
    scales: Callable[[], Floats]
    residuals: Floats

    def mean(self) -> Floats:
        return self.means()

    def quantiles(self, levels: Floats) -> Floats:
        errors = sample_quantiles(self.residuals[None], levels, "weibull")
        return self.means()[:, None] + self.scales()[:, None] * errors

    def cdf(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            errors = (values - self.means()[:, None]) / self.scales()[:, None]
        return np.searchsorted(self.residuals, errors, side="right") / len(self.residuals)
