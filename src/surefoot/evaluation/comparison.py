"""Which method suits a table: the pipeline of Huang & Deng (2021)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from surefoot.arrays import Bools, Floats, Ints, Table
from surefoot.columns.cells import as_frame_or_numbers
from surefoot.columns.encoding import Columns
from surefoot.columns.response import as_groups, as_response
from surefoot.errors import InputError
from surefoot.estimator import one_of, seed_from, share
from surefoot.evaluation.candidates import named_candidates
from surefoot.folds.copies import with_copies_joined
from surefoot.folds.fold import HELD_OUT, hold_out_then_deal
from surefoot.foreign import fitted_copy, innermost
from surefoot.scores import covered, interval_scores

SCORES = ("squared_error", "interval_score", "coverage", "width")
COLUMNS = [name + ending for name in SCORES for ending in ("", "_se")]
N_FOLDS = 10


@dataclass(repr=False)
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    table : DataFrame
        A row for each candidate, best first: four cross-validated scores, their standard errors
        (`_se`), and a `note` that says why any is missing.
    winner : the name of the first row
    held_out : Series
        The winner's scores on the fifth that played no part in choosing it.
    model : the winner, fitted to the other four fifths
    folds : array `(n,)`
        Each row's fold, or -1 if it was held out.
    """

    table: pd.DataFrame
    winner: Any
    held_out: pd.Series
    model: Any
    folds: Ints
    coverage: float

    def __repr__(self) -> str:
        scores = pd.concat([self.table[COLUMNS], self.held_out.to_frame("held out").T])
        cells = {
            name: [
                "-" if np.isnan(value) else f"{_short(value, 4)} ({_short(error, 2)})"
                for value, error in zip(scores[name], scores[f"{name}_se"], strict=True)
            ]
            for name in SCORES
        }
        *lines, last = pd.DataFrame(cells, scores.index).to_string().splitlines()
        n_held = np.count_nonzero(self.folds == HELD_OUT)
        return "\n".join(
            [
                f"Cross-validation on {len(self.folds) - n_held:,} rows, with "
                f"{100 * self.coverage:g}% intervals. Standard errors are in brackets.",
                *lines,
                f"\nThe best is {self.winner}. On {n_held:,} rows that did not help to choose it:",
                last,
                *(f"{name}: {note}" for name, note in self.table["note"].items() if note),
            ]
        )


def _short(value: float, digits: int) -> str:
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 1e3 <= rounded < 1e7 else f"{rounded:.4g}"


def _folds(groups: Ints, random_state: Any) -> Ints:
    n_groups = int(groups.max(initial=-1)) + 1
    if n_groups < 10:
        raise InputError(f"A comparison needs at least 10 rows or groups, not {n_groups}.")
    return hold_out_then_deal(groups, N_FOLDS, np.random.default_rng(seed_from(random_state)))


def _summary(scores: Floats, groups: Ints) -> pd.Series:
    """Means over rows, with standard errors that treat each group as one observation."""
    means, codes = scores.mean(axis=0), np.unique(groups, return_inverse=True)[1]
    totals = np.array([np.bincount(codes, column) for column in (scores - means).T])
    errors = totals.std(axis=1, ddof=1) * np.sqrt(totals.shape[1]) / len(scores)
    return pd.Series(np.column_stack([means, errors]).ravel(), COLUMNS)


def _reason(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def compare(
    X: Table,
    y: ArrayLike,
    candidates: Any = None,
    *,
    coverage: float = 0.9,
    rank_by: str = "squared_error",
    groups: ArrayLike | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Comparison:
    """Hold out a fifth, rank candidates by 10-fold cross-validation on the rest, test the best.

    `X` is `(n, p)` and `y` is `(n,)`. `candidates` is a list of regressors or a dict of them by
    name; None means all our methods. `rank_by` is "squared_error" or "interval_score". Rows of
    one of the `groups` stay together, as copies of a row do. `progress` is told of each fit.

    >>> from surefoot import LinearRegressor
    >>> x = np.random.default_rng(0).normal(size=(100, 1))
    >>> models = {"line": LinearRegressor(), "curve": LinearRegressor("x0 + I(x0^2)")}
    >>> compare(x, np.cos(x[:, 0]), models).winner
    'curve'
    """
    coverage = share(coverage, "coverage")
    one_of(rank_by, "rank_by", SCORES[:2])
    table, models = as_frame_or_numbers(X), named_candidates(candidates, n_jobs)
    response, codes = as_response(y, len(table)), as_groups(groups, len(table))
    codes = with_copies_joined(Columns.learn(table)[1], response, codes)
    folds = _folds(codes, random_state)
    kept = folds != HELD_OUT

    def trial(candidate: Any, train: Bools, test: Bools) -> tuple[Any, Floats, str]:
        """The fitted model, the scores of each test row, and why it has no intervals."""
        given = None if groups is None else codes[train]
        model = fitted_copy(candidate, table[train], response[train], given)
        truth, scores = response[test], np.full((test.sum(), len(SCORES)), np.nan)
        scores[:, 0] = (truth - np.ravel(model.predict(table[test]))) ** 2
        if not np.isfinite(scores[:, 0]).all():
            raise InputError("It predicts NaN or infinity.")
        inner, rows = innermost(model, table[test])
        try:
            ends = np.asarray(inner.predict_interval(rows, coverage=coverage))
        except InputError as error:
            return model, scores, f"No intervals. {error}"
        scores[:, 1], scores[:, 2] = interval_scores(truth, ends, coverage), covered(truth, ends)
        scores[:, 3] = ends[:, 1] - ends[:, 0]
        return model, scores, ""

    summaries, notes = [], []
    for name, candidate in models.items():
        scores, note = np.full((len(table), len(SCORES)), np.nan), ""
        try:
            for number, fold in enumerate(np.unique(folds[kept])):
                if progress is not None:
                    progress(f"{name}, fold {number + 1}")
                test = folds == fold
                _, scores[test], lacking = trial(candidate, kept & ~test, test)
                note = note or lacking
        except Exception as error:  # the user's own regressor can raise anything
            note = f"Could not run. {_reason(error)}"
        summaries.append(_summary(scores[kept], codes[kept]))
        notes.append(note)
    names = pd.Index(list(models), name="method", tupleize_cols=False)
    ranked = pd.DataFrame(summaries, names).assign(note=notes).sort_values(rank_by, kind="stable")
    if ranked[rank_by].isna().all():
        reasons = " ".join(f"{name}: {note}" for name, note in ranked["note"].items())
        raise InputError(f"No candidate can be ranked on this table. {reasons}")
    model, scores, _ = trial(models[ranked.index[0]], kept, ~kept)
    held_out = _summary(scores, codes[~kept])
    return Comparison(ranked, ranked.index[0], held_out, model, folds, coverage)
