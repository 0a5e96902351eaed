"""Student's t distribution round a mean."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

from surefoot.arrays import Floats
from surefoot.forecasts.distribution import Distribution

EDGE = 1e-15  # levels 0 and 1 are moved in by this much, so that quantiles are finite


@dataclass
class Student(Distribution):
    """`freedom` may refuse: an exact fit has a mean, and nothing else."""

    means: Callable[[], Floats]
    scales: Callable[[], Floats]
    freedom: Callable[[], int]

    def mean(self) -> Floats:
        return self.means()

    def quantiles(self, levels: Floats) -> Floats:
        t = stats.t.ppf(np.clip(levels, EDGE, 1 - EDGE), self.freedom())
        return np.asarray(self.means()[:, None] + t * self.scales()[:, None])

    def cdf(self, values: Floats) -> Floats:
        offsets, scales = values - self.means()[:, None], self.scales()[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.where(scales > 0, stats.t.cdf(offsets / scales, self.freedom()), offsets >= 0)
