"""The calibrated regressor."""

import numbers
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, _safe_indexing
from sklearn.utils.validation import check_is_fitted

from surefoot.answers.suggestions import suggestions
from surefoot.arrays import Floats, Ints, Table
from surefoot.calibration.calibrate import calibrate
from surefoot.calibration.calibration import Calibration
from surefoot.calibration.record import Record
from surefoot.calibration.rehearsal import Rehearsal
from surefoot.columns.bounds import Bounds
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import ColumnRoles, TrainingTable, blanked
from surefoot.columns.transform import without_wild_values
from surefoot.engine.threads import map_blocks, serial_blas
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing, seed_from, whole_number
from surefoot.folds.copies import Distinct
from surefoot.folds.fold import Fold
from surefoot.folds.plan import Plan
from surefoot.folds.splitter import given_folds
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.forecast import Forecast, values_needed
from surefoot.forecasts.outcomes import Grid, Outcomes
from surefoot.foreign import takes_weights
from surefoot.importance import importances
from surefoot.learners.blend import Blend
from surefoot.learners.blending import BlendLearner
from surefoot.learners.exposure import Exposed
from surefoot.learners.groundwork import Groundwork
from surefoot.learners.learner import Predictor
from surefoot.learners.part import Source, Task
from surefoot.learners.wrapped import Wrapped
from surefoot.learners.wrapping import WrappedLearner
from surefoot.regressors.base import IntervalRegressor, check_enough_rows
from surefoot.relevance import relevance
from surefoot.sparsity.batch import BatchVerdict
from surefoot.sparsity.estimator import SparsityTest, Tested
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import leading_columns
from surefoot.sparsity.support import Support
from surefoot.sparsity.times import Period
from surefoot.stored import stored
from surefoot.wording import count


@stored("SurefootRegressor")
class SurefootRegressor(IntervalRegressor):
    """Predictions with intervals that widen away from the data, and a flag for unsupported rows.

    Fitting leaves rows out at random, which calibrates the intervals of ordinary rows, and as
    holes and tails, which shows how errors grow with distance on this table.

    Parameters
    ----------
    estimator : regressor or None
        None blends smooth trends, trees and a Gaussian process. Any scikit-learn regressor or
        pipeline will do; it is refitted up to 20 times. A `FrozenEstimator` is only calibrated,
        on rows it has not seen.
    sparsity_test : SparsityTest or None
    time_column : str, int or None
        The date or number that orders the rows, if the new rows come later. Intervals are then
        calibrated on later rows predicted from earlier ones, and grow with the horizon. The default
        model follows the level of each series. Being a little later is no flag.
    exposure_column : str, int or None
        A column that the target grows in proportion to, such as years at risk.
    bounds : pair or None
        The lowest and the highest possible target. Either may be None for no limit. By default
        they are read from the data, and `notes_` says what was found.
    allow_negative : bool
        Whether to read no lower limit from the data. Without it, a target that is never negative
        in training gets no negative result.
    cv : splitter, list of splits, int or None
        The folds that ordinary rows are calibrated on, or their number. By default they are random.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads. They never change a result.

    Attributes
    ----------
    sparsity_test_ : SparsityTest
    bounds_ : pair
        The limits in use. An open one is infinite.
    feature_importances_ : array `(p,)`
        How much the predictions change when each column is shuffled, as shares.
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

    roles_: ColumnRoles
    y_: Floats
    feature_importances_: Floats
    predictor_: Predictor
    calibration_: Calibration
    record_: Record
    sparsity_test_: SparsityTest
    notes_: list[str]

    def __init__(
        self,
        estimator: Any = None,
        *,
        sparsity_test: SparsityTest | None = None,
        time_column: str | int | None = None,
        exposure_column: str | int | None = None,
        bounds: tuple[float | None, float | None] | None = None,
        allow_negative: bool = False,
        cv: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.sparsity_test = sparsity_test
        self.time_column = time_column
        self.exposure_column = exposure_column
        self.bounds = bounds
        self.allow_negative = allow_negative
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Fit and calibrate on `X`, `(n, p)`, and `y`, `(n,)`.

        With `groups`, such as subjects or sites, new rows are taken to come from new groups.
        `sample_weight` is how much each row counts, in the fit and in the coverage.
        """
        self._check_settings(weighted=sample_weight is not None)
        encoded, seed = self._learn_columns(X), seed_from(self.random_state)
        self.roles_ = roles = ColumnRoles.find(
            self.columns_, self.time_column, self.exposure_column
        )
        given = TrainingTable.read(self.columns_, roles, encoded, y, groups, sample_weight)
        distinct = Distinct.of(given)
        table, self.y_ = distinct.table, given.y
        if len(table) < 3:
            raise InputError(
                f"Calibration needs at least 3 training rows, and got {len(table)} sample(s)."
            )
        bounds = self._bounds(given, table)

        coordinates = Coordinates.learn(table.rows, table.n_categories, self.columns_.kinds)
        rates, hidden = table.per_exposure(), [roles.exposure, roles.time]
        derived = coordinates.calendar(table.rows)
        relevant = relevance(derived, coordinates.n_categories, rates.y, self.n_jobs)
        found = relevant[: encoded.shape[1]] / relevant[: encoded.shape[1]].sum()
        reference = Reference(encoded, table.n_categories, distinct.groups, table.positions, hidden)
        support = Support.learn(reference, found, leading_columns(reference, found))
        points = coordinates(table.rows)[:, support.leading]
        times = None if roles.time is None else table.rows[:, roles.time]
        plan = Plan.draw(points, table.groups, times, self._folds(X, groups, distinct), seed)

        if self.estimator is None:
            with serial_blas():
                ground = Groundwork(
                    rates, Source(encoded, table.positions, coordinates), relevant, plan
                )
                learnt = BlendLearner(ground, seed, self.n_jobs).fit()
        else:
            wrapping = WrappedLearner(self.estimator, X, given.per_exposure(), distinct, groups)
            learnt = wrapping.fit(plan, self.n_jobs)
        if table.exposures is not None:
            learnt = Exposed.learn(learnt, table, plan, bounds.low)
        self.predictor_ = predictor = learnt.predictor

        with serial_blas():
            shares = importances(
                predictor, encoded, predictor.own_table(X), table.positions, found, roles.exposure
            )
            rehearsal = Rehearsal(table, plan, learnt, coordinates, support, seed, self.n_jobs)
            outcomes = Outcomes(bounds.low, bounds.high, Grid.find(table.y))
            self.calibration_, self.record_ = calibrate(
                rehearsal, outcomes, self.estimator is not None
            )
        folding = self.columns_.folding
        self.feature_importances_ = shares if folding is None else folding.unfold(shares)
        self.sparsity_test_ = self._fitted_test(reference, table, found)
        self.notes_ = [*bounds.notes, *self._notes(given, table), *self.sparsity_test_.notes_]
        return self

    def _check_settings(self, weighted: bool) -> None:
        estimator, frozen = self.estimator, isinstance(self.estimator, FrozenEstimator)
        if estimator is not None and (isinstance(estimator, type) or not hasattr(estimator, "fit")):
            raise InputError(
                f"estimator must be None or a regressor, such as KNNRegressor(), not {estimator!r}."
            )
        if not isinstance(self.sparsity_test, SparsityTest | None):
            raise InputError(
                f"sparsity_test must be None or a SparsityTest(), not {self.sparsity_test!r}."
            )
        if weighted and estimator is not None and not frozen and not takes_weights(estimator):
            raise InputError(f"{type(estimator).__name__} cannot be fitted with sample weights.")
        if frozen and self.exposure_column is not None:
            raise InputError(
                "exposure_column fits the estimator to rates, and a frozen one cannot be refitted."
            )

    def _bounds(self, given: TrainingTable, table: TrainingTable) -> Bounds:
        if self.bounds is not None:
            return Bounds.given(self.bounds, given.y, given.weights > 0)
        if table.exposures is not None:  # More exposure can pass any limit but zero.
            return Bounds.of_sign(table.y, self.allow_negative)
        return Bounds.read(table.y, self.allow_negative)

    def _folds(
        self, X: Table, groups: ArrayLike | None, distinct: Distinct
    ) -> list[Fold] | int | None:
        if self.cv is None:
            return None
        if isinstance(self.cv, numbers.Real):
            return whole_number(self.cv, "cv", least=2)
        return given_folds(self.cv, X, self.y_, groups, distinct.leaders)

    def _fitted_test(
        self, reference: Reference, table: TrainingTable, relevance: Floats
    ) -> SparsityTest:
        test, time = self.sparsity_test or SparsityTest(n_jobs=self.n_jobs), self.roles_.time
        period = None if time is None else Period.learn(time, table.rows)
        return clone(test).fit_encoded(self.columns_, reference, table.weights, relevance, period)

    def _notes(self, given: TrainingTable, table: TrainingTable) -> Iterator[str]:
        if n_copies := int(np.count_nonzero(given.weights)) - len(table):
            yield (
                f"The table has {count(n_copies, 'repeat')} of other rows. A row and its repeats "
                "count as one row of greater weight."
            )
        if isinstance(self.estimator, FrozenEstimator):
            yield "A fitted model cannot rehearse holes, so it gets only the least widening."
        if isinstance(self._inner, Wrapped) and self._inner.space is not None:
            yield (
                f"{type(self.estimator).__name__} could not read the table, so it was given "
                "categories as indicator columns, dates as days, and the column's mean for a "
                "missing value."
            )

    @property
    def _inner(self) -> Predictor:
        return self.predictor_.rate if isinstance(self.predictor_, Exposed) else self.predictor_

    @property
    def estimator_(self) -> Any:
        """The estimator that was given, fitted on all the rows."""
        if not isinstance(self._inner, Wrapped):
            raise AttributeError("The default model has blend_weights_ and no estimator_.")
        return self._inner.estimator

    @property
    def blend_weights_(self) -> dict[str, float]:
        """The weight of each part of the default model."""
        if not isinstance(self._inner, Blend):
            raise AttributeError("Only the default model is a blend.")
        return self._inner.weights_by_name

    @property
    def bounds_(self) -> tuple[float, float]:
        return self.calibration_.outcomes.low, self.calibration_.outcomes.high

    @property
    def left_out_rows_(self) -> Ints:
        return self.record_.rows

    @property
    def left_out_predictions_(self) -> Floats:
        return self.record_.means

    @property
    def left_out_response_(self) -> Floats:
        return self.record_.y

    def _check_coverage(self, coverage: float) -> None:
        check_enough_rows(len(self.y_), coverage)
        if (n := len(np.unique(self.record_.rows))) < values_needed(coverage):
            raise InputError(
                f"A coverage of {100 * coverage:g}% needs {values_needed(coverage):,} calibration "
                f"rows, and {n:,} of the training rows could be left out as such. Ask for less."
            )

    def _block_rows(self) -> int:
        return min(2048, 2**21 // len(self.calibration_.quantiles.levels))

    def _forecast_of(self, X: Table, rows: Floats, test: Callable[[slice], Tested]) -> Forecast:
        predictor, calibration = self.predictor_, self.calibration_
        exposures, own = self.roles_.exposures(self.columns_, rows), predictor.own_table(X)
        predictors = blanked(rows, [self.roles_.exposure])

        def distribution(at: slice) -> tuple[slice, Distribution]:
            table = None if own is None else _safe_indexing(own, np.arange(at.start, at.stop))
            return at, calibration.distribution(
                predictors[at],
                None if exposures is None else exposures[at],
                partial(predictor.predict, rows[at], table),
                partial(test, at),
            )

        blocks = map_blocks(distribution, len(rows), self._block_rows(), None)
        n_jobs = self.n_jobs if predictor.thread_safe else None
        return Forecast(blocks, copy(self)._check_coverage, n_jobs)

    def forecast(self, X: Table) -> Forecast:
        """Each row's whole distribution."""
        rows, test = self._encode(X), copy(self.sparsity_test_)
        return self._forecast_of(X, rows, lambda at: test.test_encoded(rows[at], None))

    def suggest(self, candidates: Table | None = None, n: int = 5) -> pd.DataFrame:
        """The `n` rows whose measurement would shrink the uncertainty most, the best first.

        They are chosen from `candidates`, and keep their labels, or else are proposed inside the
        range of the data. `gain` is the share of the uncertainty that each removes, given those
        before it, and `reason` says why it helps.
        """
        check_is_fitted(self)
        return suggestions(
            self.sparsity_test_, self._learnt_task(), candidates, whole_number(n, "n")
        )

    def _learnt_task(self) -> Task:
        reference = self.sparsity_test_.reference_
        y, exposure = self.y_[reference.used], self.roles_.exposure
        y = y if exposure is None else y / reference.table[reference.used, exposure]
        source = Source(reference.table, reference.used, self.calibration_.locator.coordinates)
        z = self._inner.transform.learnt(without_wild_values(y))
        return Task.plain(source, z, reference.groups, [exposure])

    def explain(self, X: Table) -> pd.DataFrame:
        """`SparsityTest.explain` for these rows."""
        check_is_fitted(self)
        return self.sparsity_test_.explain(X)

    def check_blocks(self, blocks: Iterable[Table]) -> BatchVerdict:
        """`SparsityTest.check_blocks` for these rows."""
        check_is_fitted(self)
        return self.sparsity_test_.check_blocks(blocks)

    def assess_with_forecast(
        self, X: Table, coverage: float = 0.9
    ) -> tuple[pd.DataFrame, Forecast]:
        """The results of `assess` and of `forecast`, for the work of one."""
        rows, test = self._encode(X), self.sparsity_test_
        tested = test.test_encoded(rows, self.n_jobs)
        forecast = self._forecast_of(X, rows, lambda at: Tested(*(part[at] for part in tested)))
        lower, upper = forecast.interval(coverage).T
        table = test.explain_tested(X, rows, tested, with_nearest=False)
        table = table.assign(prediction=forecast.mean(), lower=lower, upper=upper)
        return table[["prediction", "lower", "upper", "p_value", "flagged", "reason"]], forecast

    def assess(self, X: Table, coverage: float = 0.9) -> pd.DataFrame:
        """A table of prediction, lower, upper, p_value, flagged and reason, indexed as `X` is."""
        return self.assess_with_forecast(X, coverage)[0]
