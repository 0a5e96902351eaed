"""What the targets say of a column or a spelling that the file alone leaves in doubt."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from surefoot.arrays import Floats, Ints
from surefoot.columns.encoding import Columns
from surefoot.columns.training import TrainingTable
from surefoot.lazy import lazy
from surefoot.learners.word_ridge import score_texts

BY_CHANCE = 0.0003  # for each of a few tests
LEAST_SHARE = 0.05  # of the variance, for a column to count as predicting
MOST_ROWS, MOST_CELLS = 20_000, 2_000_000


def _normal_scores(table: pd.DataFrame) -> Floats:
    return np.asarray(ndtri((table.rank() / (table.count() + 1)).to_numpy(np.float64)))


def _standard_scores(table: pd.DataFrame) -> Floats:
    return np.asarray(((table - table.mean()) / table.std()).to_numpy(np.float64))


def _analysis_of_variance(values: Floats, labels: Ints) -> tuple[float, float]:
    """The p-value, and the share of the variance that the labels explain beyond chance."""
    known = np.isfinite(values)
    values, labels = values[known], pd.factorize(labels[known])[0]
    between, within = labels.max(initial=0), len(labels) - labels.max(initial=0) - 1
    if min(between, within) < 1 or values.std() < 1e-6:
        return 1.0, 0.0
    means = (np.bincount(labels, values) / np.bincount(labels))[labels]
    left = np.sum((values - means) ** 2) / within + 1e-12
    ratio = np.sum((means - values.mean()) ** 2) / between / left
    return float(fdtrc(between, within, ratio)), float(1 - left / values.var(ddof=1))


@dataclass
class Evidence:
    """`columns` are the numbers and the dates among the predictors."""

    targets: pd.DataFrame
    columns: dict[str, np.ndarray]

    @lazy
    def rows(self) -> Ints:
        """Those that are looked at."""
        n = len(self.targets)
        most = int(np.clip(MOST_CELLS / (1 + len(self.columns)), 500, MOST_ROWS))
        return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))

    @lazy
    def _table(self) -> pd.DataFrame:
        return pd.DataFrame({name: own[self.rows] for name, own in self.columns.items()}, self.rows)

    @lazy
    def _dates(self) -> pd.DataFrame:
        return self._table.select_dtypes("datetime")

    def _left_by(self, table: pd.DataFrame) -> Iterator[Floats]:
        """What a linear fit to the best of these columns leaves of each target, on two scales."""
        for scores in (_standard_scores, _normal_scores):
            X = np.nan_to_num(scores(table), posinf=0, neginf=0)
            for y in scores(self.targets.iloc[self.rows]).T:
                known = np.isfinite(y)
                best = np.argsort(-np.abs(y[known] @ X[known]))[: min(known.sum() // 10, 30)]
                yield y - X[:, best] @ np.linalg.lstsq(X[known][:, best], y[known])[0]

    @lazy
    def _residuals(self) -> list[Floats]:
        """A serial number follows any trend in time, so the dates are always allowed for."""
        return [*self._left_by(self._dates), *self._left_by(self._table)]

    def predicts(self, column: pd.Series) -> bool:
        """Whether a column that is not among the `columns` tells the targets apart.

        One that acts only together with another shows in the sizes of the residuals.
        """
        column = column.iloc[self.rows]
        if column.dtype.kind in "fM":
            ranks = column.rank(pct=True)
            if any((ranks - own.rank(pct=True)).std() < 0.04 for _, own in self._dates.items()):
                return False
            column = np.ceil(ranks * np.clip(len(column) // 8, 2, 10))
        labels = pd.factorize(column)[0]
        each = [*self._residuals, *(pd.Series(np.abs(own)).rank() for own in self._residuals)]
        found = (_analysis_of_variance(np.asarray(own), labels) for own in each)
        return any(p < BY_CHANCE and share > LEAST_SHARE for p, share in found)

    def words_predict(self, texts: pd.Series) -> bool:
        """Whether the words of a column that is not among the `columns` foretell a target."""
        table = self._table.set_axis(range(1, self._table.shape[1] + 1), axis=1)
        table.insert(0, 0, texts.iloc[self.rows].to_numpy())
        columns, rows = Columns.learn(table, texts=[0])
        for y in self.targets.iloc[self.rows].to_numpy().T:
            known = TrainingTable.of(columns, rows, y, None).take(np.flatnonzero(~np.isnan(y)))
            scores = score_texts(known, known.rows, np.arange(len(known)))[1][:, 0]
            if len(known) > 2 and np.nanvar(scores) > LEAST_SHARE / 2:
                return True
        return False

    def differ(self, places: Ints, labels: Ints, n_tests: int) -> bool:
        """Whether the targets differ by the `labels` of these `places` among the `rows`."""
        found = (_analysis_of_variance(own[places], labels)[0] for own in self._residuals)
        return any(p * n_tests < BY_CHANCE for p in found)
