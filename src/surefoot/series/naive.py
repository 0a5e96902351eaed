"""The seasonal naive forecast, which any other must beat."""

import numpy as np
import pandas as pd

from surefoot.arrays import Floats
from surefoot.primitives.lookup import labels_of
from surefoot.series.panel import Panel


def seasonal_naive(panel: Panel, past: Floats, y: Floats, new: Floats) -> Floats:
    """The series' latest value in the same phase of the season, or else its latest of all."""
    order = np.argsort(past[:, panel.time], kind="stable")
    found = np.full(len(new), np.nan)
    for season in (panel.frequency.season, 1):
        keys = [
            [labels_of(own, panel.keys), panel.periods(own) % season] for own in (past[order], new)
        ]
        latest = pd.Series(y[order]).groupby(keys[0]).last()
        found = np.where(np.isnan(found), latest.reindex(pd.MultiIndex.from_arrays(keys[1])), found)
    return found
