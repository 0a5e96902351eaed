"""A very wide sparse table as a narrow dense one, as a chemist folds a fingerprint."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.stored import stored

MOST_UNFOLDED, N_KEPT, N_SUMS = 2048, 768, 256


@stored("folding")
@dataclass(frozen=True)
class Folding:
    """Column `j` is added into column `places[j]`. The fullest columns have a place alone."""

    places: Ints

    @classmethod
    def learn(cls, X: Table) -> "Folding | None":
        """None unless the table is sparse, too wide to be held whole, and mostly zero."""
        if not sparse.issparse(X) or X.shape[1] <= MOST_UNFOLDED:
            return None
        counts = (sparse.csr_array(X) != 0).sum(axis=0)
        if counts.mean() > X.shape[0] / 4:
            return None
        ranked, places = np.argsort(-counts, kind="stable"), np.empty(len(counts), np.int64)
        places[np.sort(ranked[:N_KEPT])] = np.arange(N_KEPT)
        places[ranked[N_KEPT:]] = N_KEPT + np.arange(len(counts) - N_KEPT) % N_SUMS
        return cls(places)

    @property
    def names(self) -> list[str]:
        members = np.split(
            np.argsort(self.places, kind="stable"), np.cumsum(np.bincount(self.places))[:-1]
        )
        return [
            " + ".join([*(f"x{j}" for j in own[:3]), *["..."] * (len(own) > 3)]) for own in members
        ]

    def __call__(self, X: Table) -> Floats:
        p = len(self.places)
        sums = sparse.csr_array((np.ones(p), (np.arange(p), self.places)))
        return np.asarray((sparse.csr_array(X) @ sums).toarray())

    def unfold(self, shares: Floats) -> Floats:
        """A sum's share is divided evenly among its columns."""
        return np.asarray((shares / np.bincount(self.places))[self.places])
