"""Numbers that are tightly related, as a spectrum's channels are, and rows that break the relation.

This is the Q residual of chemometrics, with each direction weighed by how little it varies.
"""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.space import centres_and_spreads
from surefoot.lazy import lazy
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored

# Variances of standardised columns: a direction with less is tight, and none counts as below this.
TIGHT, ROUNDING = 0.01, 1e-5
MOST_AXES, MOST_CELLS, MOST_LOGGED, FEWEST_ROWS = 100, 2_000_000, 30, 15
N_FOLDS = 10


@stored("subspace")
@dataclass
class Subspace:
    """Principal `axes` with their `variances`. Every other direction has the variance `rest`."""

    centres: Floats
    spreads: Floats
    axes: Floats
    variances: Floats
    rest: float
    tight: float = TIGHT

    @classmethod
    def learn(cls, cells: Floats) -> "Subspace":
        """With few rows some directions are empty by chance, so only a third as many are kept."""
        centres, spreads = centres_and_spreads(cells)
        spreads = np.where(spreads > 0, spreads, 1)
        _, sizes, axes = np.linalg.svd((cells - centres) / spreads, full_matrices=False)
        variances = np.maximum(sizes**2 / len(cells), ROUNDING)
        k = min(len(cells) // 3, len(variances) - 1, MOST_AXES)
        return cls(centres, spreads, axes[:k].T.copy(), variances[:k], float(variances[k]))

    def _weighed(self, cells: Floats, weights: Floats, rest: float) -> tuple[Floats, Floats]:
        z = np.clip((cells - self.centres) / self.spreads, -1e50, 1e50)
        return z, rest * z + (z @ self.axes * (weights - rest)) @ self.axes.T

    def _tightness(self, variances: Floats) -> Floats:
        return 1 / (1 + (variances / self.tight) ** 2)

    def residuals(self, cells: Floats) -> Floats:
        """The part of each standardised row that lies in the tight directions."""
        return self._weighed(cells, self._tightness(self.variances), 1)[1]

    def misfits(self, cells: Floats) -> Floats:
        z, weighed = self._weighed(
            cells, self._tightness(self.variances) / self.variances, 1 / self.rest
        )
        return np.asarray(np.maximum(np.einsum("ij,ij->i", z, weighed), 0))

    @lazy
    def involvement(self) -> Floats:
        """How far each column takes part in the tight relations, from 0 to 1."""
        shares = 1 - self.axes**2 @ (1 - self._tightness(self.variances))
        return np.asarray(np.clip(4 * shares / shares.max(), 0, 1))


def _cells(rows: Floats, columns: Ints, logged: bool) -> Floats:
    return np.log(np.maximum(rows[:, columns], 1e-300)) if logged else rows[:, columns]


def _sample(reference: Reference, columns: Ints, logged: bool) -> tuple[Floats, Ints]:
    complete = np.flatnonzero(~np.isnan(reference.rows[:, columns]).any(axis=1))
    most = int(np.clip(MOST_CELLS // len(columns), 200, 3000))
    some = np.sort(np.random.default_rng(0).permutation(complete)[:most])
    return _cells(reference.rows[some], columns, logged), reference.groups[some]


@stored("relations")
@dataclass
class Relations:
    """Sums and other straight relations among `columns`, or if `logged` products and ratios."""

    reference: Reference
    columns: Ints
    logged: bool
    subspace: Subspace

    @classmethod
    def find(cls, reference: Reference) -> list["Relations"]:
        rows, found = reference.rows, list[Relations]()
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        usable = reference.is_number & ((low < rows) & (rows < high)).any(axis=0)
        usable &= np.isnan(rows).mean(axis=0) < 0.1
        for logged in (False, True):
            columns = np.flatnonzero(usable & (low > 0) if logged else usable)
            if len(columns) < 2 or (logged and len(columns) > MOST_LOGGED):
                continue
            cells, groups = _sample(reference, columns, logged)
            if len(cells) < FEWEST_ROWS or not np.ptp(groups):
                continue
            if (subspace := Subspace.learn(cells)).rest < TIGHT:
                found.append(cls(reference, columns, logged, subspace))
        return found

    @lazy
    def _folds(self) -> tuple[Ints, list[Subspace]]:
        """Each group's fold, or -1 if it is not in the sample, and the fit without each fold."""
        cells, groups = _sample(self.reference, self.columns, self.logged)
        labels, codes = np.unique(groups, return_inverse=True)
        # Dealt in the order of their contents, so that the order of the table changes nothing.
        z = (cells - self.subspace.centres) / self.subspace.spreads
        order = np.argsort(np.bincount(codes, z @ np.sqrt(2 + np.arange(z.shape[1]))).round(6))
        folds = np.full(self.reference.groups.max() + 1, -1)
        folds[labels[order]] = np.arange(len(labels)) % N_FOLDS
        return folds, [Subspace.learn(cells[folds[groups] != k]) for k in range(folds.max() + 1)]

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        """0 for a row with a missing value in these columns."""
        cells = _cells(rows, self.columns, self.logged)
        misfits = self.subspace.misfits(cells)
        if (skip >= 0).any():
            folds, fits = self._folds
            for k, fit in enumerate(fits):
                own = (skip >= 0) & (folds[skip] == k)
                misfits[own] = fit.misfits(cells[own])
        # An exact relation has no error to compare with, so a misfit below 1 counts for nothing.
        return np.asarray(np.log(np.maximum(np.nan_to_num(misfits), 1)))

    def blame(self, row: Floats) -> Floats:
        """Each of `columns`' squared residual."""
        return np.asarray(
            self.subspace.residuals(_cells(row[None], self.columns, self.logged))[0] ** 2
        )

    def is_known_at(self, rows: Floats) -> Bools:
        """A straight relation looks straight in logarithms too, but only within the range."""
        low, high = self._ranges
        cells = rows[:, self.columns]
        beyond = ((cells < low) | (cells > high)) & (self.subspace.involvement > 0.5)
        return np.asarray(~(beyond.any(axis=1) & self.logged))

    @lazy
    def _ranges(self) -> tuple[Floats, Floats]:
        cells = self.reference.rows[:, self.columns]
        return np.fmin.reduce(cells), np.fmax.reduce(cells)

    def relevance(self, shares: Floats) -> float:
        return float(shares[self.columns] @ self.subspace.involvement)
