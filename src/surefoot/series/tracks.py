"""Each series' level, damped trend, drift and season, and how far off its forecasts will be.

Many settings of exponential smoothing are averaged by their likelihood. With half of the slope as
its drift, one is the Theta method (Assimakopoulos & Nikolopoulos 2000; Hyndman & Billah 2003).
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.damped_trends import DAMPING, smooth_series
from surefoot.series.seasons import filled, moving_means, seasons_of, slopes_of
from surefoot.stored import stored

# These were tuned on series of the M3 and Tourism competitions.
GAINS, TREND_SHARES, DRIFT_SHARES = (
    (0.02, 0.07, 0.15, 0.3, 0.5, 0.75, 1),
    (0, 0.05, 0.2),
    (0, 0.5, 1),
)
TEMPER = 0.5  # of the log likelihood, as no setting is the true one
BORROWED = 3  # periods' worth of the other series' noise and slope

SETTINGS = np.array([(a, a * b, c) for a, b, c in product(GAINS, TREND_SHARES, DRIFT_SHARES)])


class Ahead(NamedTuple):
    """`noise` is the standard deviation one period ahead. `growths` are variances over that one."""

    values: Floats
    noise: Floats
    growths: Floats


def _borrowing(own: Floats, counts: Floats, is_positive: Bools) -> Floats:
    """Drawn towards the median of the series of the same kind."""
    found = own.copy()
    for kind in (is_positive, ~is_positive):
        others = kind & (counts > 0)
        usual = np.median(own[others]) if others.any() else 0.0
        found[kind] = (counts * own + BORROWED * usual)[kind] / (counts[kind] + BORROWED)
    return found


def _weights(losses: Floats, counts: Ints, is_robust: Bools) -> Floats:
    """Of each setting for each series. The prior is what the other series favour."""
    powers = TEMPER * (counts - 1) * np.where(is_robust, 1, 0.5)
    logs = -powers[:, None] * np.log(losses + 1e-9).round(8)
    logs -= np.outer(~is_robust, SETTINGS[:, 2])  # A few counts by chance would make a drift.
    likelihoods = np.exp(logs - logs.max(axis=1, keepdims=True))
    alone = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    found = alone * (alone.sum(axis=0) - alone + 5 / len(SETTINGS))
    return np.asarray(found / found.sum(axis=1, keepdims=True))


@stored("tracks")
@dataclass(frozen=True)
class Tracks:
    """`levels` and `trends` are those after each period, up to the series' `ends`.

    The season and the noise of a series that `is_positive` are in proportion to its level, and are
    given as logarithms. `gains` are those of the level and of the trend.
    """

    is_positive: Bools
    ends: Ints
    counts: Ints
    levels: Floats
    trends: Floats
    drifts: Floats
    seasons: Floats
    gains: Floats
    noise: Floats

    @classmethod
    def learn(cls, values: Floats, is_positive: Bools, ends: Ints, season: int) -> "Tracks":
        """`values` are `(n_series, n_periods)`, with NaN where there is none."""
        n, n_periods = values.shape
        bent = np.log(values, out=values.copy(), where=is_positive[:, None])
        seasons = np.zeros((n, season))
        for kind in (is_positive, ~is_positive):
            seasons[kind] = seasons_of(bent[kind], ends[kind], season)
        phases = (ends[:, None] + np.arange(1 - n_periods, 1)) % season
        bent -= np.take_along_axis(seasons, phases, axis=1)
        values = np.exp(bent, out=bent, where=is_positive[:, None])
        units = np.where(is_positive[:, None], filled(moving_means(values, 9, 0.01)), 1.0)
        counts, sizes = np.count_nonzero(~np.isnan(values), axis=1), units.mean(axis=1)
        slopes = sizes * _borrowing(slopes_of(values) / sizes, (counts**2 - 1) / 8, is_positive)

        states, losses = np.zeros((2, n, n_periods)), np.zeros((2, n, len(SETTINGS)))
        smooth_series(values, units, is_positive, slopes, SETTINGS, 0 * losses[0], states, losses)
        weights = _weights(losses[0], counts, is_positive)
        smooth_series(values, units, is_positive, slopes, SETTINGS, weights, states, losses)
        states[:, np.logical_and.accumulate(np.isnan(values), axis=1)] = np.nan
        recent = (weights * losses[1]).sum(axis=1)
        noise = np.where(is_positive, np.sqrt(np.pi / 2) * recent, np.sqrt(recent))
        noise = _borrowing(noise, counts - 1.0, is_positive)
        drifts, gains = slopes * (weights @ SETTINGS[:, 2]), weights @ SETTINGS[:, :2]
        return cls(is_positive, ends, counts, states[0], states[1], drifts, seasons, gains, noise)

    def horizons(self, series: Ints, periods: Ints) -> Ints:
        """A period within a series is forecast from the one before it."""
        return np.maximum(periods - self.ends[series], 1)

    def __call__(self, series: Ints, periods: Ints) -> Ahead:
        """A value is NaN if no earlier one is kept."""
        h = 1.0 * self.horizons(series, periods)
        origins = np.minimum(periods - self.ends[series] - 1, 0) + self.levels.shape[1] - 1
        levels = np.where(origins < 0, np.nan, self.levels[series, np.maximum(origins, 0)])
        reach = DAMPING / (1 - DAMPING)
        damped = reach * (1 - DAMPING**h)
        values = levels + damped * self.trends[series, np.maximum(origins, 0)]
        values += h * self.drifts[series]
        seasons = self.seasons[series, periods % self.seasons.shape[1]]
        in_proportion = values * np.exp(seasons * self.is_positive[series])
        values = np.where(self.is_positive[series], in_proportion, values + seasons)

        # An error j periods back has the effect `lasting - fading * DAMPING**j`.
        gains, trend_gains = self.gains[series].T
        lasting, fading = gains + reach * trend_gains, reach * trend_gains
        growths = 1 + (h - 1) * lasting**2 - 2 * lasting * fading * reach * (1 - DAMPING ** (h - 1))
        growths += fading**2 * DAMPING**2 * (1 - DAMPING ** (2 * h - 2)) / (1 - DAMPING**2)
        growths += (gains * h) ** 2 / self.counts[series]  # The drift is an estimate.
        return Ahead(values, self.noise[series], growths)
