"""Each series' own season. Values are `(n_series, n_periods)`, with NaN where there is none."""

import numpy as np
import pandas as pd
from scipy.ndimage import convolve1d

from surefoot.arrays import Bools, Floats, Ints

# These were tuned on series of the M3 and Tourism competitions.
MEMORY = 0.8  # the weight of a cycle, over that of the next
CAUTION = 1.4  # times its noise: a pattern that is no stronger than this is dropped


def moving_means(values: Floats, length: int, least: Floats | float) -> Floats:
    """Over so many periods, centred. There is none where under a share `least` has a value."""
    kernel = np.convolve(np.ones(length), [1.0] if length % 2 else [0.5, 0.5])
    known = ~np.isnan(values)
    sums = convolve1d(np.where(known, values, 0), kernel, mode="constant")
    counts = convolve1d(1.0 * known, kernel, mode="constant")
    return np.where(counts > least * length, sums / (counts + 1e-300), np.nan)


def slopes_of(values: Floats) -> Floats:
    """Of each series' least-squares line."""
    known, periods = ~np.isnan(values), np.arange(values.shape[1])
    middles = known @ periods / np.maximum(known.sum(axis=1), 1)
    apart = known * (periods - middles[:, None])
    return np.asarray(np.nansum(apart * values, axis=1) / ((apart**2).sum(axis=1) + 1e-9))


def filled(values: Floats) -> Floats:
    """With the last value before each gap, or else the first after it."""
    return np.ascontiguousarray(pd.DataFrame(values.T).ffill().bfill().to_numpy().T)


def _trends(values: Floats, length: int) -> Floats:
    """Means over whole cycles, which go on in a straight line at the ends."""
    known = ~np.isnan(values)
    usual = known.sum(axis=1) / (values.shape[1] - known.argmax(axis=1))
    means = moving_means(values, length, 0.97 * usual[:, None] ** 2)
    lines = np.outer(slopes_of(means), np.arange(values.shape[1]))
    return np.asarray(lines + filled(means - lines))


def _by_cycle(values: Floats, ends: Ints, length: int) -> Floats:
    """As `(n_series, n_cycles, length)`."""
    n, n_periods = values.shape
    n_cycles = -(-n_periods // length)
    padded = np.full((n, n_cycles * length), np.nan)
    padded[:, -n_periods:] = values
    places = (np.arange(length) - ends[:, None] - 1) % length
    return np.take_along_axis(padded.reshape(n, n_cycles, length), places[:, None], axis=2)


def _shared(own: Floats, seen: Bools, repeats: Bools) -> Floats:
    """The pattern that the series have in common, as strongly as each of them shows it."""
    counted = seen & repeats[:, None]
    n = counted.sum(axis=0)
    if n.max() < 3:
        return np.zeros(own.shape)
    means = (own * counted).sum(axis=0) / np.maximum(n, 1)
    variances = (((own - means) * counted) ** 2).sum(axis=0) / np.maximum(n * (n - 1), 1)
    shared = means * np.clip(1 - 2 * variances.mean() / (np.mean(means**2) + 1e-300), 0, 1)
    loadings = (own * seen) @ shared / (seen @ shared**2 + 1e-300)
    return np.outer(np.where(seen.any(axis=1), np.clip(loadings, 0, 3), 1), shared)


def seasons_of(values: Floats, ends: Ints, length: int) -> Floats:
    """What each phase adds, `(n_series, length)`. `ends` are the numbers of the last periods.

    A series keeps its own pattern as far as that repeats beyond its noise. For the rest it has the
    pattern that all the series share.
    """
    if length == 1 or not len(values):
        return np.zeros((len(values), length))
    cycles = _by_cycle(values - _trends(values, length), ends, length)
    known = ~np.isnan(cycles)
    counts = known.sum(axis=1)
    means = np.nansum(cycles, axis=1) / np.maximum(counts, 1)
    errors = np.nan_to_num(cycles - means[:, None])
    freedom = np.maximum(counts - 1, 0).sum(axis=1)
    noise = (errors**2).sum(axis=(1, 2)) / np.maximum(freedom - 1, 1)
    limits = 2 * np.sqrt(noise)[:, None, None]
    weights = known * MEMORY ** np.arange(cycles.shape[1])[::-1, None]
    weights /= weights.sum(axis=1, keepdims=True) + 1e-300
    own = means + (weights * np.clip(errors, -limits, limits)).sum(axis=1)

    repeats = 2 * freedom >= np.count_nonzero(counts, axis=1) + 2
    shared = _shared(own, counts > 0, repeats)
    apart = np.where(counts > 0, own - shared, 0)
    by_chance = CAUTION * noise * (weights**2).sum(axis=(1, 2))
    kept = repeats * np.clip(1 - by_chance / ((apart**2).sum(axis=1) + 1e-300), 0, 1)
    return np.asarray(shared + kept[:, None] * apart)
