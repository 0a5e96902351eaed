"""What a report keeps of the new rows as they stream past. Its size does not grow with them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surefoot.arrays import Ints
from surefoot.evaluation.stress import P_VALUE_BANDS
from surefoot.files.new_rows import Block
from surefoot.files.text import as_text
from surefoot.plots.results import count_covered

MOST_LISTED, MOST_DRAWN = 300, 600


@dataclass
class Kept:
    """Some rows. Their results are apart from their predictors, whose names could be anything."""

    X: pd.DataFrame
    results: pd.DataFrame

    def __len__(self) -> int:
        return len(self.X)

    def take(self, places: Ints) -> "Kept":
        return Kept(self.X.iloc[places], self.results.iloc[places])

    def least(self, by: str, n: int) -> "Kept":
        return self.take(np.argsort(self.results[by].to_numpy(), kind="stable")[:n])


def _merge(old: Kept | None, new: Kept, by: str, n: int) -> Kept:
    new = new.least(by, n)
    if old is None:
        return new
    X, results = (
        pd.concat(pair, ignore_index=True) for pair in ([old.X, new.X], [old.results, new.results])
    )
    return Kept(X, results).least(by, n)


class Digest:
    """Counts over all rows, a uniform `sample` to draw, and the `loneliest` flagged rows to list.

    `model` has `explain`. `identifier` is the name and position of a column that names the rows.
    """

    def __init__(self, model: Any, identifier: tuple[str, int] | None) -> None:
        self.model, self.identifier = model, identifier
        self.n_rows = self.n_flagged = 0
        self.causes: Counter[tuple[str, str]] = Counter()
        self.covered = np.zeros((2, len(P_VALUE_BANDS)))
        self.sample: Kept | None = None
        self.loneliest: Kept | None = None
        self._rng = np.random.default_rng(0)

    def add(self, block: Block, results: pd.DataFrame) -> None:
        if block.y is not None and "lower" in results:
            self.covered += count_covered(results, block.y)
        results = results.assign(
            row=block.cells.rows,
            actual=np.nan if block.y is None else block.y,
            lot=self._rng.random(len(results)),
        )
        rows, places = Kept(block.X, results), np.flatnonzero(results["flagged"])
        self.n_rows, self.n_flagged = self.n_rows + len(rows), self.n_flagged + len(places)
        self.sample = _merge(self.sample, rows, "lot", MOST_DRAWN)
        if not len(places):
            return
        flagged = rows.take(places)
        found = self.model.explain(flagged.X)
        self._count_causes(found)
        flagged.results = flagged.results.assign(
            columns=found["columns"].to_numpy(), nearest_rows=found["nearest_rows"].to_numpy()
        )
        if self.identifier is not None:
            names = as_text(block.cells.columns[self.identifier[1]]).take(places)
            flagged.results["name"] = names.to_pylist()
        self.loneliest = _merge(self.loneliest, flagged, "p_value", MOST_LISTED)

    def _count_causes(self, found: pd.DataFrame) -> None:
        """A row counts once, under the first thing wrong with it and the first column blamed."""
        for kind, columns in zip(found["kind"], found["columns"], strict=True):
            self.causes[kind, columns[0]] += 1
