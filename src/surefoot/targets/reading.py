"""New rows as one target's predictor reads them: texts as scores, and spellings by stand-ins."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import label
from surefoot.columns.encoding import UNSEEN
from surefoot.columns.spellings import FEWEST_CATEGORIES, Spellings
from surefoot.columns.words import Words
from surefoot.lazy import lazy
from surefoot.primitives.word_weights import WordWeights
from surefoot.stored import stored
from surefoot.targets.new_rows import NewRows
from surefoot.wording import clipped, short


class Read(NamedTuple):
    """`doubts` has, for some columns, how little each cell can be relied on, from 0 to 1."""

    rows: Floats
    doubts: dict[int, Floats]
    remarks: dict[int, list[str]]


def _doubt_limits(new: NewRows, j: int, read: Read) -> None:
    """A cell such as <20 could be any of the values that training had under 20."""
    x, marks, known = new.rows[:, j], new.limited[j], np.sort(new.test.reference_.table[:, j])
    known = known[~np.isnan(known)]
    below, through = (np.searchsorted(known, x, side) for side in ("left", "right"))
    shares = np.where(marks < 0, below, len(known) - through) / max(len(known), 1)
    read.doubts[j] = np.minimum(2 * shares, 1) * (marks != 0)
    for i in np.flatnonzero(read.doubts[j] > 0.02).tolist():
        text = f"{new.test.columns_.names[j]} is only a limit, and is read as {short(x[i])}"
        read.remarks.setdefault(i, []).append(text)


@stored("reader")
@dataclass(frozen=True)
class Reader:
    """The predictor knows `n_categories` of each column. If it `borrows`, it takes stand-ins."""

    words: list[WordWeights]
    n_categories: Ints
    borrows: bool

    @lazy
    def _spellings(self) -> dict[int, Spellings]:
        """Filled in as they are needed."""
        return {}

    def scored(self, rows: Floats, table: pd.DataFrame) -> Floats:
        """A copy of the encoded `rows` of a `table`, with scores for their texts."""
        rows = rows.copy()
        for weights in self.words:
            j = weights.column
            scores = weights(Words.of(table.iloc[:, j].astype("string")))
            rows[:, j] = np.where(np.isnan(rows[:, j]), np.nan, scores)
        return rows

    def _borrow(self, new: NewRows, j: int, read: Read) -> None:
        columns, unseen = new.test.columns_, np.flatnonzero(read.rows[:, j] == UNSEEN)
        if j not in self._spellings:
            self._spellings[j] = Spellings(columns.categories[j][: self.n_categories[j]])
        cells = new.table.iloc[unseen, j]
        for value, places in pd.Series(unseen).groupby(cells.to_numpy(), sort=False):
            if (found := self._spellings[j].stand_in(label(value))) is None:
                continue
            read.rows[places, j] = found.code
            read.doubts.setdefault(j, np.zeros(len(new)))[places] = found.doubt
            known = clipped(columns.categories[j][found.code])
            for i in places:
                read.remarks.setdefault(i, []).append(f"{columns.names[j]} is read as {known!r}")

    def __call__(self, new: NewRows) -> Read:
        rows = self.scored(new.rows, new.table) if self.words else new.rows.copy()
        known, graded = self.n_categories, new.test.columns_.ordered
        # A category that came with an update is still unseen to the predictor.
        rows[(known > 0) & (rows >= known)] = UNSEEN
        rows[:, graded] = np.where(rows[:, graded] == UNSEEN, np.nan, rows[:, graded])
        doubts = {own.column: own.doubts(new.rows) for own in new.test.wordings_}
        read = Read(rows, doubts, {})
        for j in new.limited:
            _doubt_limits(new, j, read)
        if self.borrows:
            has_new = (known >= FEWEST_CATEGORIES) & (rows == UNSEEN).any(axis=0)
            for j in np.flatnonzero(has_new).tolist():
                self._borrow(new, j, read)
        return read
