"""The calibrated regressor."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.calibration.blend import PARTS, Blend, combine
from surefoot.calibration.folds import divide, plan_folds
from surefoot.calibration.later import find_time, flag_times, without_time
from surefoot.calibration.learners import BlendLearner, Learner
from surefoot.calibration.rehearsal import Rehearsal
from surefoot.calibration.wrapped import Wrapped, WrappedLearner
from surefoot.columns.cells import BOOLEAN, NUMBER
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.response import as_groups, as_response
from surefoot.engine.threads import map_blocks, serial_blas
from surefoot.errors import InputError
from surefoot.estimator import row_labels, seed_from
from surefoot.regressors.base import (
    IntervalRegressor,
    check_enough_rows,
    interval_levels,
    values_needed,
)
from surefoot.relevance import relevance
from surefoot.sparsity.batch import BatchVerdict
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.single import SingleColumns

N_LEADING = 3


class SurefootRegressor(IntervalRegressor):
    """Predictions with intervals that widen away from the data, and a flag for unsupported rows.

    Fitting leaves rows out at random, which calibrates the intervals of ordinary rows, and as
    holes and tails, which shows how errors grow with distance on this table.

    Parameters
    ----------
    estimator : regressor or None
        None blends smooth trends with trees. Any scikit-learn regressor or pipeline will do; it
        is refitted up to 24 times. A `FrozenEstimator` is only calibrated, on rows it has not seen.
    sparsity_test : SparsityTest or None
    time_column : str, int or None
        The date or number that orders the rows, if the new rows come later. Intervals are then
        calibrated on later rows predicted from earlier ones, and being a little later is no flag.
    allow_negative : bool
        By default, a response that is never negative in training gets no negative result.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads. They never change a result.

    Attributes
    ----------
    sparsity_test_ : SparsityTest
    feature_importances_ : array `(p,)`
        How much each predictor matters for the response, as shares.
    left_out_rows_, left_out_predictions_, left_out_response_ : arrays
        The positions of the calibration rows, their means from fits without them, and their `y`.
    notes_ : list of str
        What a reader of the results should know.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.uniform(1, 120, 300).round()})
    >>> model = SurefootRegressor().fit(X, 20 + X["age"] / 4 + rng.normal(size=300))
    >>> table = model.assess(pd.DataFrame({"age": [28, 365]}))
    >>> table["reason"].tolist()
    ['', 'age = 365 is above the training range (1 to 120)']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        sparsity_test: SparsityTest | None = None,
        time_column: str | int | None = None,
        allow_negative: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.sparsity_test = sparsity_test
        self.time_column = time_column
        self.allow_negative = allow_negative
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Table, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit and calibrate on `X`, `(n, p)`, and `y`, `(n,)`.

        With `groups`, such as subjects or sites, new rows are taken to come from new groups.
        """
        self._check_settings()
        encoded = self._learn_columns(X)
        n, n_categories = len(encoded), self.columns_.n_categories
        response, owners = as_response(y, n), as_groups(groups, n)
        if n < 3:
            raise InputError(f"Calibration needs at least 3 training rows, and got {n} sample(s).")
        time = None if self.time_column is None else find_time(self.columns_, self.time_column)
        seed, self.time_, self.n_train_ = seed_from(self.random_state), time, n
        self.coordinates_ = Coordinates.learn(encoded, n_categories)
        rows, places = self.coordinates_(encoded), self.coordinates_.for_distances(encoded)
        self.feature_importances_ = shares = relevance(encoded, n_categories, response, self.n_jobs)
        studied, held_back = divide(owners, time is not None, seed)
        single = SingleColumns.learn(rows[studied], n_categories, shares, owners[studied])

        learner: Learner
        if self.estimator is not None:
            plain = set(self.columns_.kinds) <= {NUMBER, BOOLEAN} and not np.isnan(encoded).any()
            learner = WrappedLearner(
                self.estimator, self._own_columns(X), encoded, n_categories, response, plain
            )
        with serial_blas():
            if self.estimator is None:
                learner = BlendLearner(rows, n_categories, shares, response, studied, seed)
            leading = single.continuous(shares)[:N_LEADING]
            folds = plan_folds(rows, studied, owners, leading, time, seed)
            self.calibration_, held, predictions = Rehearsal(
                learner, folds, rows, places, n_categories, shares, leading, response, seed,
                self.n_jobs,
            ).run(held_back)  # fmt: skip
            self.model_: Blend | Wrapped = learner.finish(self.n_jobs)

        self.y_ = response
        self.floor_ = 0.0 if response.min() >= 0 and not self.allow_negative else None
        self.left_out_rows_, self.left_out_response_ = held, response[held]
        self.left_out_predictions_ = self._floored(predictions)
        test = (
            SparsityTest(n_jobs=self.n_jobs) if self.sparsity_test is None else self.sparsity_test
        )
        self.sparsity_test_ = clone(test).fit(self._tested(X), response, groups)
        self.period_ = None if time is None else np.nanquantile(encoded[:, time], [0, 1])
        self.notes_ = [*self._notes(), *self.sparsity_test_.notes_]
        return self

    def _check_settings(self) -> None:
        estimator = self.estimator
        if estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, "fit")):
            raise InputError(
                f"estimator must be None or a regressor, such as KNNRegressor(), not {estimator!r}."
            )
        if not isinstance(self.sparsity_test, SparsityTest | None):
            raise InputError(
                f"sparsity_test must be None or a SparsityTest(), not {self.sparsity_test!r}."
            )

    def _notes(self) -> list[str]:
        notes = []
        if self.floor_ is not None:
            notes.append(
                "The target is never negative in training, so no bound is either "
                "(allow_negative=True lifts that)."
            )
        if isinstance(self.estimator, FrozenEstimator):
            notes.append(
                "A fitted model cannot rehearse holes, so it gets only the least widening."
            )
        if isinstance(self.model_, Wrapped) and self.model_.space is not None:
            notes.append(
                f"{type(self.estimator).__name__} could not read the table, so it was given "
                "categories as indicator columns, dates as days, and gaps as the column's mean."
            )
        return notes

    @property
    def estimator_(self) -> Any:
        """The estimator that was given, fitted on all the rows."""
        if not isinstance(self.model_, Wrapped):
            raise AttributeError("The default model has blend_weights_ and no estimator_.")
        return self.model_.estimator

    @property
    def blend_weights_(self) -> dict[str, float]:
        """The weight of each part of the default model."""
        if not isinstance(self.model_, Blend):
            raise AttributeError("Only the default model is a blend.")
        return dict(zip(PARTS, self.calibration_.weights.tolist(), strict=False))

    def _own_columns(self, X: Table) -> Table:
        """The training columns of `X`, in its own kind of frame if it has no others."""
        table = self.columns_.select(X)
        return (
            X
            if hasattr(X, "shape")
            and hasattr(X, "columns")
            and [*map(str, X.columns)] == self.columns_.names
            else table
        )

    def _tested(self, X: Table) -> Table:
        """`X` as `sparsity_test_` takes it, which is with the time column blanked."""
        return X if self.time_ is None else without_time(self.columns_, self.time_, X)

    def _floored(self, results: Floats) -> Floats:
        return results if self.floor_ is None else np.maximum(results, self.floor_)

    def _encode(self, X: Table) -> Floats:
        """All that any answer needs of a row: its mean, its centre and its spread, `(n, 3)`."""
        encoded, model, calibration = super()._encode(X), self.model_, self.calibration_
        if isinstance(model, Wrapped):
            numeric = np.isin(self.columns_.kinds, [NUMBER, BOOLEAN])
            new_gaps = np.isnan(encoded) & numeric & ~calibration.support.had_gaps
            medians = self.coordinates_.tamer.medians
            given = model.predict_new(self._own_columns(X), encoded, new_gaps, medians)
        ends = np.array([self.y_.min(), self.y_.max()])
        credible = ends + np.ptp(ends) * np.array([-1, 1])

        def describe(block: slice) -> Floats:
            rows = self.coordinates_(encoded[block])
            if isinstance(model, Wrapped):
                centres = calibration.transform(given[block])
            else:
                centres = combine(model.parts(rows), calibration.weights)
            places = self.coordinates_.for_distances(encoded[block])
            centres, noise, scales = calibration.locate(
                rows, places, centres, credible, self.floor_
            )
            means = calibration.means(centres, noise) if isinstance(model, Blend) else given[block]
            return np.column_stack([means, centres, scales])

        with serial_blas():
            return np.vstack(map_blocks(describe, len(encoded), self._block_rows(), self.n_jobs))

    def _means(self, rows: Floats) -> Floats:
        return self._floored(rows[:, 0])

    def _quantiles(self, rows: Floats, levels: Floats) -> Floats:
        return self._floored(self.calibration_.quantiles(rows[:, 1], rows[:, 2], levels))

    def _cdf(self, rows: Floats, values: Floats) -> Floats:
        cdf = self.calibration_.cdf(rows[:, 1], rows[:, 2], values)
        return cdf if self.floor_ is None else cdf * (values >= self.floor_)

    def _check_coverage(self, coverage: float) -> None:
        check_enough_rows(self.n_train_, coverage)
        if (n := len(self.calibration_.errors)) < values_needed(coverage):
            raise InputError(
                f"A coverage of {100 * coverage:g}% needs {values_needed(coverage):,} calibration "
                f"rows, and {n:,} of the training rows could be left out as such. Ask for less."
            )

    def explain(self, X: Table) -> pd.DataFrame:
        """`SparsityTest.explain` for these rows, allowing for the time column."""
        check_is_fitted(self)
        test = self.sparsity_test_
        table = test.explain(self._tested(X))
        if self.time_ is not None and self.period_ is not None:
            x, least = self.columns_.encode(X)[:, self.time_], test.evidence_.least_p_value
            had_gaps = self.calibration_.support.had_gaps[self.time_]
            table = flag_times(table, self.columns_, self.time_, x, self.period_, had_gaps, least)
        return table.assign(flagged=table["p_value"] < test.alpha).set_axis(
            row_labels(X, len(table))
        )

    def check_blocks(self, blocks: Iterable[Table]) -> BatchVerdict:
        """`SparsityTest.check_blocks`, allowing for the time column."""
        check_is_fitted(self)
        if self.time_ is None:
            return self.sparsity_test_.check_blocks(blocks)
        return self.sparsity_test_.verdict(
            (self._tested(X), self.explain(X)["p_value"].to_numpy()) for X in blocks
        )

    def assess(self, X: Table, coverage: float = 0.9) -> pd.DataFrame:
        """A table of prediction, lower, upper, p_value, flagged and reason, indexed as `X` is."""
        levels, rows = interval_levels(coverage), self._encode(X)
        self._check_coverage(coverage)
        lower, upper = self._quantiles(rows, levels).T
        table = self.explain(X).assign(prediction=self._means(rows), lower=lower, upper=upper)
        return table[["prediction", "lower", "upper", "p_value", "flagged", "reason"]]
