"""How much of their errors rows share, because they share a group, a category or a time."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from surefoot.arrays import Floats
from surefoot.calibration.record import Record
from surefoot.folds.copies import row_codes
from surefoot.folds.groups import group_sizes
from surefoot.folds.ties import Tie, shared_covariances
from surefoot.roles.column_roles import ColumnRoles
from surefoot.stored import stored

MOST_COLUMNS = 4


def _lean(record: Record) -> float:
    """How far, in standard deviations, the rows' mean error is from that of their groups.

    Each group counted once in the fit. A total counts rows, and large groups may be unlike small.
    """
    errors = record.y - record.means
    sizes = group_sizes(np.unique(record.groups, return_inverse=True)[1])
    return float((errors.mean() - np.average(errors, weights=1 / sizes)) / (errors.std() or 1))


@stored("dependence")
@dataclass(frozen=True)
class Dependence:
    """Each tie adds its share to the correlation of two rows' normal scores.

    `group_size` is how many rows share a typical row's group. `lean` is as in `_lean`. The draws
    for censored targets added `imputed` standard deviations to the mean.
    """

    ties: list[Tie]
    shares: Floats
    group_size: float
    lean: float
    imputed: float

    @classmethod
    def learn(
        cls,
        record: Record,
        table: Floats,
        categories: list[int],
        dates: list[int],
        roles: ColumnRoles,
        imputed: float,
    ) -> "Dependence":
        """`categories` and `dates` are columns, the most important first. `imputed` is a mean."""
        rows, categories = table[record.rows], categories[:MOST_COLUMNS]
        series = [(j,) for j in categories] + [tuple(categories)] * (len(categories) > 1)
        days = [(j,) for j in dates[:MOST_COLUMNS] if j not in roles.hidden]
        ties = [*map(Tie, series + days), Tie(grouped=True)]
        finest = series[-1] if series else ()
        own = [tie for role in roles for tie in role.ties(rows, record.folds, finest)]
        ties += own
        # A role's folds are periods. What rows share within one is not looked for across them.
        periods = record.folds * bool(own)
        once = np.unique(record.rows, return_index=True)[1]
        codes = [
            row_codes(np.column_stack([periods, tie.cells(rows, record.groups)])[once])
            for tie in ties
        ]
        scores = ndtri(np.clip(record.ranks[once], 0.001, 0.999))
        shares = shared_covariances(scores, codes) * [tie.factor for tie in ties]
        groups = np.unique(record.groups[once], return_inverse=True)[1]
        kept = np.flatnonzero(shares > 0)
        shares = shares[kept] / max(shares.sum(), 1)
        imputed /= float(np.std(record.y - record.means)) or 1
        size = float(group_sizes(groups).mean())
        return cls([ties[k] for k in kept], shares, size, _lean(record), imputed)
