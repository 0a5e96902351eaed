"""Results row by row: the intervals, and how often they cover as rows get lonelier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike
from scipy.stats import binomtest

from surefoot.arrays import Bools, Floats, Table
from surefoot.columns.response import as_response
from surefoot.errors import InputError
from surefoot.evaluation.stress import P_VALUE_BANDS
from surefoot.plots.band import intervals_of
from surefoot.plots.style import BLUE, FLAGGED, LEGEND, RED, Display, name_of, plain
from surefoot.scores import covered


def result_columns(results: pd.DataFrame, *names: str) -> Floats:
    if missing := [name for name in names if name not in getattr(results, "columns", ())]:
        raise InputError(f"The results lack {', '.join(missing)}. Give the table from assess.")
    return np.column_stack([np.asarray(results[name], np.float64) for name in names])


def _truth(y: ArrayLike, n: int) -> Floats:
    """Known responses, with NaN for the others."""
    values = pd.Series(np.ravel(y)).to_numpy(np.float64, na_value=np.nan)
    as_response(np.nan_to_num(values), n)
    return values


@dataclass(eq=False, repr=False)
class IntervalsDisplay(Display):
    """Each row's interval, in order of prediction, with the flagged rows marked."""

    predictions: Floats
    intervals: Floats
    flagged: Bools
    y: Floats | None
    target: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        y: ArrayLike | None = None,
        *,
        coverage: float = 0.9,
        ax: Axes | None = None,
    ) -> Self:
        """`y`, if given, is drawn too. It may have missing values."""
        intervals, _, flagged = intervals_of(estimator, X, coverage)
        results = pd.DataFrame(intervals, columns=["lower", "upper"]).assign(
            prediction=np.ravel(estimator.predict(X)), flagged=False if flagged is None else flagged
        )
        return cls.from_predictions(results, y, ax=ax)

    @classmethod
    def from_predictions(
        cls, results: pd.DataFrame, y: ArrayLike | None = None, *, ax: Axes | None = None
    ) -> Self:
        """`results` is a table from `assess`."""
        values = result_columns(results, "prediction", "lower", "upper", "flagged")
        truth = None if y is None else _truth(y, len(values))
        target = "prediction" if y is None else name_of(y)
        return cls(values[:, 0], values[:, 1:3], values[:, 3] > 0, truth, target).plot(ax)

    def _draw(self, ax: Axes) -> None:
        order = np.argsort(self.predictions, kind="stable")
        means, ends, flagged = self.predictions[order], self.intervals[order], self.flagged[order]
        x, size = np.arange(1, len(order) + 1), float(np.clip(60 / max(len(order), 1), 0.5, 1.5))
        colours = np.where(flagged, RED, BLUE).tolist()
        ax.vlines(x, ends[:, 0], ends[:, 1], colours, linewidth=1.4 * size, alpha=0.45)
        if not flagged.all():
            ax.scatter(x[~flagged], means[~flagged], 12 * size, BLUE, lw=0, label="prediction")
        if flagged.any():
            style = {**FLAGGED, "s": 26 * size}
            ax.scatter(x[flagged], means[flagged], label="prediction, flagged", **style)
        if self.y is not None and not np.isnan(self.y).all():
            ax.scatter(x, self.y[order], 26 * size, "black", marker="_", lw=1.1, label="actual")
        ax.set(xlabel="rows, in order of prediction", ylabel=plain(self.target))
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        ax.legend(loc="upper left", **LEGEND)


@dataclass(eq=False, repr=False)
class CoverageDisplay(Display):
    """How often the intervals held, by sparsity p-value, with 95% Wilson limits.

    `table` has the `rows` and the `coverage` of each band, as `stress_test(...).by_p_value` has.
    """

    table: pd.DataFrame
    coverage: float

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        y: ArrayLike,
        *,
        coverage: float = 0.9,
        ax: Axes | None = None,
    ) -> Self:
        """For a `SurefootRegressor`, and rows that it was not fitted on."""
        intervals, p_values, _ = intervals_of(estimator, X, coverage)
        if p_values is None:
            raise InputError("This plot needs p-values. Use SurefootRegressor or from_predictions.")
        results = pd.DataFrame(intervals, columns=["lower", "upper"]).assign(p_value=p_values)
        return cls.from_predictions(results, y, coverage=coverage, ax=ax)

    @classmethod
    def from_predictions(
        cls, results: pd.DataFrame, y: ArrayLike, *, coverage: float = 0.9, ax: Axes | None = None
    ) -> Self:
        """`results` has lower, upper and p_value. Rows with a missing value in `y` are left out."""
        counts = count_covered(results, y)
        if not counts.any():
            raise InputError("No row has a known response, so there is no coverage to draw.")
        return cls(coverage_table(counts), coverage).plot(ax)

    def _draw(self, ax: Axes) -> None:
        rows, coverages = self.table["rows"].to_numpy(), self.table["coverage"].to_numpy()
        limits = [
            binomtest(round(share * n), int(n)).proportion_ci(method="wilson")
            for share, n in zip(coverages, rows, strict=True)
        ]
        x = np.arange(len(rows))
        ax.errorbar(
            x, coverages, np.abs(np.transpose(limits) - coverages), fmt="o", color=BLUE, capsize=4
        )
        ax.axhline(
            self.coverage, color="black", ls="--", lw=1, label=f"{100 * self.coverage:g}% aim"
        )
        bands = [f"{name}\n(n = {n:,})" for name, n in zip(self.table.index, rows, strict=True)]
        ax.set_xticks(x, bands, fontsize="small")
        ax.set(xlabel="sparsity p-value (more unusual rows to the left)", ylabel="coverage")
        ax.set(xlim=(-0.5, len(x) - 0.5), ylim=(min(ax.get_ylim()[0], self.coverage - 0.2), 1.02))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.legend(loc="lower right", **LEGEND)


def count_covered(results: pd.DataFrame, y: ArrayLike) -> Floats:
    """For each band of p-values, the rows with a known `y` and those covered, `(2, bands)`."""
    values = result_columns(results, "lower", "upper", "p_value")
    truth = _truth(y, len(values))
    values, truth = values[~np.isnan(truth)], truth[~np.isnan(truth)]
    bands = np.digitize(values[:, 2], list(P_VALUE_BANDS.values()))
    hits = covered(truth, values[:, :2]) if len(truth) else None
    return np.array([np.bincount(bands, w, len(P_VALUE_BANDS)) for w in (None, hits)], np.float64)


def coverage_table(counts: Floats) -> pd.DataFrame:
    """The table of `CoverageDisplay`, from one or the sum of several `count_covered`."""
    rows, hits = counts
    columns = {"rows": rows.astype(int), "coverage": hits / np.maximum(rows, 1)}
    return pd.DataFrame(columns, list(P_VALUE_BANDS))[rows > 0]
