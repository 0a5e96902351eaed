"""A surge that came in one year only. It is no season, so the parts learn as if it had not been.

It may come again, so the calibration sees it as it was.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import binary_dilation, binary_opening

from surefoot.arrays import Floats
from surefoot.learners.ridge import Design
from surefoot.primitives.basis import LINE

FAR = 5.0  # in standard deviations of a part of the year, from one year to another
FEWEST_WEEKS = 4  # A shorter surge may be a holiday that moves.


def _errors(z: Floats, design: Design) -> Floats:
    """From a straight line in the design, which the largest errors do not pull."""
    every, drawn_in, errors = np.arange(len(z)), z, z
    for _ in range(4):
        ridge = design.ridge(drawn_in, LINE)
        errors = z - design.features @ design.solve([ridge], design.gram, every, drawn_in)[:, 0]
        limit = 2.5 * np.median(np.abs(errors))
        drawn_in = z - errors + np.clip(errors, -limit, limit)
    return errors


def surges(z: Floats, years: Floats, design: Design, asked: Floats) -> Floats:
    """What to take off the rows at the times `asked`.

    `years` are the times of `z`, and `design` has those and the user's columns.

    A part of the year is expected to be at the median of its years and of no effect at all. Of two
    years, that is the less remarkable one.
    """
    distinct, times = np.unique(years, return_inverse=True)
    n_parts = int(np.clip(round(1 / np.median(np.diff(distinct))), 1, 52))
    parts = np.floor(years * n_parts + 0.5).astype(np.int64)
    parts -= parts.min()
    if n_parts < 4 or not 1.2 * n_parts < parts.max() < 1e6:
        return np.zeros(len(asked))
    errors = pd.Series(_errors(z, design))
    n_years = parts.max() // n_parts + 1
    table = errors.groupby(parts).mean().reindex(range(n_years * n_parts)).to_numpy()
    table = table.reshape(n_years, n_parts)
    usual = np.nanmedian(np.vstack([table, np.zeros(n_parts)]), axis=0)
    changes = np.abs(np.diff(table, axis=0))
    if np.isnan(changes).all():
        return np.zeros(len(asked))
    deviation = np.nanmedian(changes) / 0.954  # of normal values, from their median difference
    is_far = np.abs(table - usual) > FAR * deviation + np.abs(usual) + 1e-6
    is_far &= np.count_nonzero(~np.isnan(table), axis=0) > 1
    found = binary_opening(is_far.ravel(), np.ones(-(-FEWEST_WEEKS * n_parts // 52)))
    found = binary_dilation(found) if n_parts > 12 else found
    # One that goes on to the last time may be the new level.
    found[: parts.max() + 1] &= ~np.logical_and.accumulate(found[parts.max() :: -1])[::-1]
    # What happened to a few series must not be taken off them all.
    at_each_time = (found[parts] * (errors - usual[parts % n_parts])).groupby(times)
    low, high = at_each_time.quantile(0.2, "lower"), at_each_time.quantile(0.8, "higher")
    return np.interp(asked, distinct, at_each_time.mean() * (low / high).between(0.2, 5))
