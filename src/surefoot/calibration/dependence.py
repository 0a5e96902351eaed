"""How much of their errors rows share, because they share a group, a category or a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri

from surefoot.arrays import Floats, Ints
from surefoot.calibration.quantiles import FEW_PERIODS
from surefoot.calibration.record import Record
from surefoot.folds.copies import row_codes
from surefoot.folds.groups import group_sizes

MOST_COLUMNS = 4
SPANS = (1 / 3, 1 / 10, 1 / 30)  # of a left-out period
# A few calm periods do not rule out a change of level. Tuned on the main dated tables.
LEAST_DRIFT = 0.05


class Tie(NamedTuple):
    """Rows are tied if they agree in `columns`, and in the group if `grouped`.

    With a `span`, the last column is the time, and they need only lie in one stretch that long.
    """

    columns: tuple[int, ...] = ()
    span: float = 0.0
    grouped: bool = False

    def cells(self, rows: Floats, groups: Ints) -> Floats:
        cells = rows[:, self.columns]
        if self.span:
            cells[:, -1] //= self.span
        return np.column_stack([cells, groups]) if self.grouped else cells


def _pairs(codes: Ints, values: Floats) -> float:
    """The sum of the values' products over pairs of different rows with one code."""
    return float(np.sum(np.bincount(codes, values) ** 2) - values @ values)


def shared_covariances(values: Floats, codes: list[Ints]) -> Floats:
    """What each kind of tie adds to the product of two rows' values (Haseman & Elston 1972)."""
    ones = np.ones(len(values))
    gram = np.array(
        [[_pairs(row_codes(np.column_stack([a, b])), ones) for a in codes] for b in codes]
    ).reshape(len(codes), len(codes))
    if not gram.any():
        return np.zeros(len(codes))
    sizes = np.sqrt(np.diag(gram)) + 1
    root = np.linalg.cholesky(gram / np.outer(sizes, sizes) + 1e-9 * np.eye(len(codes)))
    products = np.array([_pairs(own, values) for own in codes]) / sizes
    return np.asarray(nnls(root.T, np.linalg.solve(root, products))[0] / sizes)


@dataclass(frozen=True)
class Dependence:
    """Each tie adds its share to the correlation of two rows' normal scores.

    `group_size` is how many rows share a typical row's group.
    """

    ties: list[Tie]
    shares: Floats
    group_size: float

    @classmethod
    def learn(
        cls,
        record: Record,
        table: Floats,
        categories: list[int],
        dates: list[int],
        time: int | None,
    ) -> "Dependence":
        """`categories` and `dates` are columns, the most important first."""
        rows, categories = table[record.rows], categories[:MOST_COLUMNS]
        series = [(j,) for j in categories] + [tuple(categories)] * (len(categories) > 1)
        ties = [
            Tie(columns) for columns in series + [(j,) for j in dates[:MOST_COLUMNS] if j != time]
        ]
        ties += [Tie(grouped=True)]
        periods = np.zeros(len(rows))
        if time is not None:
            periods, times = record.folds.astype(np.float64), rows[:, time]
            length = np.nan_to_num(np.fmax.reduce(times) - np.fmin.reduce(times)) / len(
                set(periods)
            )
            ties = [Tie(), *ties] + [
                Tie((*columns, time), span * length)
                for columns in [(), *series[-1:]]
                for span in (*SPANS, 0)
                if length
            ]
        once = np.unique(record.rows, return_index=True)[1]
        codes = [
            row_codes(np.column_stack([periods, tie.cells(rows, record.groups)])[once])
            for tie in ties
        ]
        scores = ndtri(np.clip(record.ranks[once], 0.001, 0.999))
        shares = shared_covariances(scores, codes)
        if time is not None:  # The intervals allow for more drift than the periods showed.
            shares[0] = shares[0] * FEW_PERIODS**2 + LEAST_DRIFT
        groups = np.unique(record.groups[once], return_inverse=True)[1]
        kept = np.flatnonzero(shares > 0)
        shares = shares[kept] / max(shares.sum(), 1)
        return cls([ties[k] for k in kept], shares, float(group_sizes(groups).mean()))
