"""One factor of a formula as columns of numbers: a value, or indicators of categories."""

from dataclasses import dataclass, field

import numpy as np

from surefoot.arrays import Bools, Floats
from surefoot.columns.cells import CATEGORY
from surefoot.columns.encoding import Columns
from surefoot.columns.formula import Tree, evaluate, spell
from surefoot.columns.limits import LARGEST_NUMBER
from surefoot.errors import InputError
from surefoot.stored import stored


def _place(columns: Columns, name: str) -> int:
    if name not in columns.names:
        listed = ", ".join(map(repr, columns.names[:20]))
        raise InputError(f"The formula names {name!r}, but the columns are {listed}.")
    return columns.names.index(name)


def _numbers(tree: Tree, columns: Columns, rows: Floats) -> Floats:
    if tree[0] == "name":
        return np.ascontiguousarray(rows[:, _place(columns, tree[1])])
    missing: Bools = np.zeros(len(rows), np.bool_)

    def column(name: str) -> Floats:
        j = _place(columns, name)
        if columns.kinds[j] == CATEGORY:
            raise InputError(f"{spell(tree)} needs numbers, but {name!r} holds categories.")
        missing[np.isnan(rows[:, j])] = True
        return rows[:, j]

    with np.errstate(all="ignore"):
        values = evaluate(tree, column) + np.zeros(len(rows))
    if (bad := ~missing & ~(np.abs(values) <= LARGEST_NUMBER)).any():
        raise InputError(f"{spell(tree)} is undefined or infinite in {bad.sum():,} of the rows.")
    return np.asarray(values)


@stored("factor")
@dataclass
class Factor:
    """A missing number counts as its mean. An unseen category is the average of the seen ones.

    `levels` is empty for a number. In it, NaN stands for a missing value and infinity for rare
    categories.
    """

    tree: Tree
    means: Floats
    has_missing: bool
    levels: list[float] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    first_rare: float = np.inf

    @classmethod
    def learn(
        cls, tree: Tree, columns: Columns, rows: Floats, weights: Floats, most_levels: float
    ) -> "Factor":
        inner = tree[1] if tree[0] == "C" else tree
        values = _numbers(inner, columns, rows)
        j = _place(columns, inner[1]) if inner[0] == "name" else None
        is_text = j is not None and columns.kinds[j] == CATEGORY
        if tree[0] != "C" and not is_text:
            known = ~np.isnan(values)
            if has_missing := not known.all():
                values, weights = values[known], weights[known]
            # Measured from one of the values, so that a constant column centres to exact zeros.
            mean = values[0] + (values - values[0]) @ weights / weights.sum() if len(values) else 0
            return cls(tree, np.array([mean], np.float64), has_missing)
        first_rare = most_levels if is_text else np.inf
        levels, codes = np.unique(np.where(values >= first_rare, np.inf, values), False, True)
        frequencies = np.bincount(codes, weights) / weights.sum()
        labels = []
        for level in levels:
            if not np.isfinite(level):
                labels.append("missing" if np.isnan(level) else "rare")
            else:
                labels.append(columns.categories[j or 0][int(level)] if is_text else f"{level:g}")
        order = list(range(len(levels)))
        if is_text:  # as in R, the baseline is the first in the alphabet
            order.sort(key=lambda k: (not np.isfinite(levels[k]), labels[k]))
        labels = [labels[k] for k in order]
        return cls(tree, frequencies[order], False, levels[order].tolist(), labels, first_rare)

    def values(self, columns: Columns, rows: Floats) -> Floats:
        """Indicators `(levels, n)`; for a number, its values, and any that are missing."""
        values = _numbers(self.tree[1] if self.tree[0] == "C" else self.tree, columns, rows)
        missing = np.isnan(values)
        if not self.levels:
            filled = np.where(missing, self.means[0], values) if missing.any() else values
            return np.stack([filled, missing]) if self.has_missing else filled[None]
        levels = np.array(self.levels)[:, None]
        matches = np.where(values >= self.first_rare, np.inf, values) == levels
        matches |= missing & np.isnan(levels)
        return np.where(matches.any(axis=0), matches, self.means[:, None])
