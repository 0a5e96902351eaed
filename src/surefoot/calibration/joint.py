"""The coverage that each of several targets needs, for all of their intervals to hold together."""

from functools import reduce

import numpy as np

from surefoot.calibration.record import Record
from surefoot.forecasts.forecast import values_needed


def joint_coverage(records: list[Record], coverage: float) -> float:
    """A conformal quantile of each left-out row's most extreme rank.

    Bonferroni's level is enough however the targets go together, so no more is ever asked.
    """
    needed = enough = 1 - (1 - coverage) / len(records)
    rows = reduce(np.intersect1d, [record.rows for record in records])
    if len(rows) >= values_needed(coverage):
        ranks = np.array([record.ranks[np.searchsorted(record.rows, rows)] for record in records])
        needed = float(np.quantile(np.abs(2 * ranks - 1).max(axis=0), coverage, method="weibull"))
    # It is shown to readers, so the chance of a miss keeps two digits.
    return 1 - float(f"{1 - np.clip(needed, coverage, enough):.2g}")
