"""Many columns that are mostly zero, such as a molecule's bits: the nearest Tanimoto similarity."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from surefoot.arrays import Floats, Ints
from surefoot.sparsity.reference import Reference
from surefoot.stored import stored

FEWEST_BITS, MOSTLY, MOST_CELLS = 48, 0.7, 4_000_000


@stored("fingerprints")
@dataclass
class Fingerprints:
    """Two rows are as similar as the share of their nonzero `columns` that both have."""

    reference: Reference
    columns: Ints

    @classmethod
    def find(cls, reference: Reference) -> list["Fingerprints"]:
        rows = reference.rows
        zeros, is_flag = (rows == 0).mean(axis=0), ((rows == 0) | (rows == 1)).all(axis=0)
        columns = np.flatnonzero(reference.is_number & (is_flag | (zeros > MOSTLY)))
        return [cls(reference, columns)] * bool(np.sum(zeros[columns] < 1) >= FEWEST_BITS)

    def __post_init__(self) -> None:
        self.bits = sparse.csr_array(self._bits(self.reference.rows))
        self.sizes = self.bits.sum(axis=1)

    def _bits(self, rows: Floats) -> Floats:
        return np.asarray(np.abs(rows[:, self.columns]) > 0, np.float32)

    def similarities(self, rows: Floats, skip: Ints) -> Floats:
        found, step = np.empty(len(rows)), MOST_CELLS // len(self.sizes) + 1
        for at in range(0, len(rows), step):
            bits = self._bits(rows[at : at + step])
            both = self.bits @ bits.T
            either = self.sizes[:, None] + bits.sum(axis=1) - both
            each = np.divide(both, either, out=np.ones_like(both), where=either > 0)
            others = self.reference.groups[:, None] != skip[at : at + step]
            found[at : at + step] = each.max(axis=0, where=others, initial=0)
        return found

    def statistic(self, rows: Floats, skip: Ints) -> Floats:
        return 1 - self.similarities(rows, skip)

    def relevance(self, shares: Floats) -> float:
        return float(shares[self.columns].sum())
