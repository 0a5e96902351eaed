"""What a report keeps of the new rows as they stream past. Its size does not grow with them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surefoot.arrays import Ints
from surefoot.evaluation.stress import P_VALUE_BANDS
from surefoot.files.new_rows import Block
from surefoot.lazy import lazy
from surefoot.plots.results import count_covered
from surefoot.sparsity.estimator import SparsityTest

MOST_LISTED, MOST_OTHERS, MOST_DRAWN = 2000, 5000, 600
MOST_IN_SERIES, MOST_NAMES = 20_000, 3
PLACE = "the place"
MOST_MAPPED, MOST_EXPLAINED = 100_000, 2000


def of_target(results: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """One target's results, under the names that a lone target's have."""
    found = {name: results[prefix + name] for name in ("prediction", "lower", "upper")}
    return pd.DataFrame(found).assign(p_value=results["p_value"], flagged=results["flagged"])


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
    """Counts over all rows, and a few of the rows.

    Those are a uniform `sample` to draw, the `loneliest` flagged rows and the first `others` to
    list, and the first rows of any `series`. There are samples of the `flagged` rows too, and with
    a location of those to be `mapped`. `prefixes` start the names of each target's results.
    `series_by` are the predictors that name a row of a series.
    """

    def __init__(
        self,
        test: SparsityTest,
        prefixes: list[str],
        series_by: list[str],
    ) -> None:
        self.test, self.prefixes, self.identifiers = test, prefixes, list[str]()
        self.series_by, self.n_rows, self.n_flagged = series_by, 0, 0
        self.located = [test.columns_.names[j] for j in test.reference_.located]
        self.covered = np.zeros((len(prefixes), 2, len(P_VALUE_BANDS)))
        self.sample: Kept | None = None
        self.loneliest: Kept | None = None
        self.flagged: Kept | None = None
        self.mapped: Kept | None = None
        self.others: Kept | None = None
        self.series: Kept | None = None
        self._rng = np.random.default_rng(0)

    def _rows(self, block: Block, results: pd.DataFrame, names: pd.DataFrame) -> Kept:
        """Our own columns start with a space, which no result's name does."""
        more = {" row": block.cells.rows, " lot": self._rng.random(len(results))}
        for k, prefix in enumerate(self.prefixes):
            y = np.nan + more[" lot"] if block.y is None else block.y[:, k]
            is_exact = block.y is None or block.marks is None or block.marks[:, k] == 0
            more[f" {prefix}actual"] = np.where(is_exact, y, np.nan)
            if f"{prefix}lower" in results:
                self.covered[k] += count_covered(of_target(results, prefix), y)
        self.identifiers = [*names]
        more |= {f" name {name}": own.to_numpy() for name, own in names.items()}
        return Kept(block.X, results.assign(**more))

    def add(self, block: Block, results: pd.DataFrame, names: pd.DataFrame) -> None:
        """`names` has the text of any columns that identify the rows."""
        rows, flags = self._rows(block, results, names), results["flagged"].to_numpy()
        self.n_rows, self.n_flagged = self.n_rows + len(rows), self.n_flagged + int(flags.sum())
        self.sample = _merge(self.sample, rows, " lot", MOST_DRAWN)
        if self.located:
            numbers = rows.results.select_dtypes(["number", "bool"])
            self.mapped = _merge(
                self.mapped, Kept(block.X[self.located], numbers), " lot", MOST_MAPPED
            )
        if not flags.all():
            self.others = _merge(
                self.others, rows.take(np.flatnonzero(~flags)), " row", MOST_OTHERS
            )
        if self.series_by:
            self.series = _merge(self.series, rows, " row", MOST_IN_SERIES)
        if flags.any():
            flagged = rows.take(np.flatnonzero(flags))
            self.flagged = _merge(self.flagged, flagged, " lot", MOST_EXPLAINED)
            self.loneliest = _merge(self.loneliest, flagged, "p_value", MOST_LISTED)

    @lazy
    def causes(self) -> Counter[tuple[str, str]]:
        """A row counts once, under the first thing wrong with it and the first column blamed.

        Of many flagged rows, the counts are estimated from a sample.
        """
        if self.flagged is None:
            return Counter()
        found = self.test.reasons(self.flagged.X)
        names = (PLACE if own[0] in self.located else own[0] for own in found["columns"])
        counts = Counter(zip(found["kind"], names, strict=True))
        return Counter({key: n * self.n_flagged // len(found) for key, n in counts.items()})
