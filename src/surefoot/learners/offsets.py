"""What sets of rows share beyond the smooth fits: a many-valued category, or a series in time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.primitives.lookup import Lookup
from surefoot.stored import stored


class Shared(NamedTuple):
    """Rows' total offsets; what trees may see of them; their variances over that of the noise.

    `in_time` is the part of the totals that moves.
    """

    totals: Floats
    in_time: Floats
    features: Floats
    variances: Floats


def steps_at(progress: Floats, n_steps: int) -> Ints:
    return np.asarray(np.rint(progress * (n_steps - 1)), np.int64)


@stored("offsets")
@dataclass(frozen=True)
class Offsets:
    """A `fixed` lookup gives an offset, its number of rows, and its variance over the noise's.

    A `moving` one gives a level for each of some even steps from `first` to `last`, which are the
    ends of the column `time`. Over that period all rows also `rise` in a line. `pace` is how much
    they have lately risen in such a period.
    """

    fixed: list[Lookup]
    moving: list[Lookup]
    time: int | None = None
    first: float = 0.0
    last: float = 0.0
    rise: float = 0.0
    pace: float = 0.0

    def _periods(self, rows: Floats) -> Floats:
        """A missing time counts as the last."""
        if self.time is None:
            return np.zeros(len(rows))
        periods = (rows[:, self.time] - self.first) / (self.last - self.first or 1)
        return np.nan_to_num(periods, nan=1)

    def progress(self, rows: Floats) -> Floats:
        return np.clip(self._periods(rows), 0, 1)

    def onward(self, rows: Floats) -> Floats:
        """The change after the last time, if the pace holds."""
        return self.pace * np.maximum(self._periods(rows) - 1, 0)

    def __call__(self, rows: Floats) -> Shared:
        progress = self.progress(rows)
        totals, in_time = np.zeros(len(rows)), self.rise * (progress - 0.5)
        variances = np.ones(len(rows))
        features: list[Floats] = [np.empty((len(rows), 0))]
        for lookup in self.fixed:
            found = lookup(rows)
            totals += found[:, 0]
            features.append(found[:, :2].round(6))
            variances += found[:, 2]
        for lookup in self.moving:
            steps = steps_at(progress, lookup.values.shape[1])
            in_time += lookup.values[lookup.places(rows), steps]
        return Shared(totals + in_time, in_time, np.hstack(features), variances)
