"""The calibrated regressor."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from surefoot.answers.audit import Audit, Audited, audit
from surefoot.answers.comparables import Comparables
from surefoot.answers.contributions import Contributions
from surefoot.answers.future import future_rows
from surefoot.answers.settings import LEAST_MISS, Fixed, Goal, Search, limits_of, nothing_meets
from surefoot.answers.suggestions import suggestions
from surefoot.answers.totals import Totals, row_values, total_labels
from surefoot.answers.what_if import as_cells, as_table, values_along, varied
from surefoot.arrays import Floats, Ints, Table
from surefoot.calibration.joint import joint_coverage
from surefoot.calibration.record import Record
from surefoot.columns.bounds import Bounds
from surefoot.columns.cells import DATE, collected
from surefoot.columns.location import Location
from surefoot.columns.public_holidays import Holidays
from surefoot.columns.response import as_groups, as_sample_weight
from surefoot.columns.responses import Labels, Responses, as_labels
from surefoot.columns.training import TrainingRows, identifies
from surefoot.engine.threads import serial_blas
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing, row_labels, seed_from, share, whole_number
from surefoot.forecasts.forecast import Forecast
from surefoot.forecasts.several import Forecasts
from surefoot.foreign import takes_weights
from surefoot.learners.blend import Blend
from surefoot.learners.wrapped import Wrapped
from surefoot.notes import WARNING, Note, NoteWarning
from surefoot.progress import shown_progress
from surefoot.regressors.base import IntervalRegressor
from surefoot.roles.column_roles import ColumnRoles
from surefoot.sparsity.batch import BatchVerdict
from surefoot.sparsity.estimator import SparsityTest
from surefoot.stored import stored
from surefoot.targets.fitting import Fitting
from surefoot.targets.forgetting import Forgetting, without_rare_categories
from surefoot.targets.intake import take_in
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Fitted, Target
from surefoot.wording import free_prefix

WHAT_IF_VALUES = 60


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
        model follows each series. Being a little later is no flag.
    holidays : str or None
        A country whose public holidays the dates should carry, such as "DE", or a part of one,
        such as "DE-BY".
    exposure_column : str, int or None
        A column that the target grows in proportion to, such as years at risk.
    location_columns : pair or None
        Two coordinates, if the rows are places on a map. They share one scale, and clustered
        samples are left out in blocks, so that the intervals hold between the clusters too.
    lonlat : bool or None
        Whether those are longitude and latitude, to be measured on the sphere. By default their
        names tell.
    text_columns : list or None
        The columns of free text, whose words are used. By default they are found: most of their
        cells hold several words, and many occur only once.
    bounds : pair or None
        The lowest and the highest possible target. Either may be None for no limit. By default
        they are guessed from the data, and `notes_` says what was found. Given limits also keep
        any target that would otherwise be left out as a slip.
    allow_negative : bool
        Whether to read no lower limit from the data. Without it, a target that is never negative
        in training gets a negative result only where its trend runs through zero.
    cv : splitter, list of splits, int or None
        The folds that ordinary rows are calibrated on, or their number. By default they are random.
    keep_rows : bool
        Without them, the model can be handed to people who may not see the training data. It gives
        no comparables and takes no updates.
    verbose : bool
        Whether a fit shows its progress.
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
        A clustered sample on a map is left out with its whole block.
    target_names_ : list of str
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

    training_: TrainingRows
    targets_: list[Target]
    sparsity_test_: SparsityTest
    noted_: list[Note]

    def __init__(
        self,
        estimator: Any = None,
        *,
        sparsity_test: SparsityTest | None = None,
        time_column: str | int | None = None,
        holidays: str | None = None,
        exposure_column: str | int | None = None,
        location_columns: Sequence[str | int] | None = None,
        lonlat: bool | None = None,
        text_columns: Sequence[str | int] | None = None,
        bounds: tuple[float | None, float | None] | None = None,
        allow_negative: bool = False,
        cv: Any = None,
        keep_rows: bool = True,
        verbose: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.sparsity_test = sparsity_test
        self.time_column = time_column
        self.holidays = holidays
        self.exposure_column = exposure_column
        self.location_columns = location_columns
        self.lonlat = lonlat
        self.text_columns = text_columns
        self.bounds = bounds
        self.allow_negative = allow_negative
        self.cv = cv
        self.keep_rows = keep_rows
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        censored: ArrayLike | None = None,
    ) -> Self:
        """Fit and calibrate on `X`, `(n, p)`, and `y`, `(n,)`, or `(n, k)` for several targets.

        With `groups`, such as subjects or sites, new rows are taken to come from new groups.
        `sample_weight` is how much each row counts, in the fit and in the coverage.
        `censored` is 0 for an exact target, 1 or true for "at least `y`" and -1 for "at most `y`".
        """
        X, y = collected(X), collected(y)
        rows = self._learn_columns(X, False, time=self.time_column, texts=self.text_columns)
        if not self.keep_rows:
            self.columns_, rows = without_rare_categories(self.columns_, rows)
        responses = Responses.read(y, len(rows), censored=censored)
        self._check_settings(sample_weight is not None, len(responses.names))
        index = row_labels(X, len(rows))
        training = TrainingRows(
            rows=rows,
            weights=None if sample_weight is None else as_sample_weight(sample_weight, len(rows)),
            groups=None if groups is None else as_groups(groups, len(rows)),
            labels=as_labels(index),
            starts=[0],
            identified=[identifies(index)],
        )
        with shown_progress("Fitting", self.verbose) as progress:
            fitting = self._fitting(X, groups, training, progress)
            if not self.keep_rows:
                fitting = Forgetting(**vars(fitting), responses=responses)
            fitted = fitting.fit(responses)
        self._become(fitted, [])
        return self

    def _fitting(
        self, X: Table, groups: Any, training: TrainingRows, progress: Callable[[str], None]
    ) -> Fitting:
        columns, location = self.columns_, None
        if self.location_columns is not None:
            location = Location.learn(columns, training.rows, self.location_columns, self.lonlat)
        roles = ColumnRoles.find(columns, self.time_column, self.exposure_column, location)
        roles.check(columns, training.rows)
        return Fitting(
            X=X,
            groups=groups,
            columns=columns,
            training=training,
            roles=roles.with_series(columns, training.rows),
            holidays=self._holidays(training.rows),
            estimator=self.estimator,
            test=clone(self.sparsity_test or SparsityTest(n_jobs=self.n_jobs)),
            bounds=self._given_bounds,
            allow_negative=self.allow_negative,
            cv=self.cv,
            seed=seed_from(self.random_state),
            n_jobs=self.n_jobs,
            progress=progress,
        )

    def _holidays(self, rows: Floats) -> Holidays | None:
        if self.holidays is None:
            return None
        days = rows[:, np.array(self.columns_.kinds) == DATE].ravel()
        if self.estimator is not None or not len(days):
            raise InputError("holidays needs a column of dates, and the default model.")
        return Holidays.of(self.holidays, days)

    @property
    def _given_bounds(self) -> Bounds | None:
        return None if self.bounds is None else Bounds.given(self.bounds)

    @property
    def _fitted(self) -> Fitted:
        return Fitted(self.training_, self.targets_, self.sparsity_test_, self.noted_)

    def _become(self, fitted: Fitted, known: list[Note]) -> None:
        """Warnings that are not `known` already are given as Python's too."""
        self.training_, self.targets_, self.sparsity_test_, self.noted_ = fitted
        self.columns_ = fitted.test.columns_
        for note in fitted.notes:
            if note.severity == WARNING and note not in known:
                warnings.warn(str(note), NoteWarning, stacklevel=4)

    def _check_settings(self, weighted: bool, n_targets: int) -> None:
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
        if not self.keep_rows and estimator is not None:
            raise InputError(
                "Only the default model can do without its rows, as another may hold them itself."
            )
        if not self.keep_rows and hasattr(self.sparsity_test, "columns_"):
            raise InputError("A fitted sparsity_test holds its rows. Give one that is not fitted.")
        if not self.keep_rows and self.time_column is not None:
            raise InputError(
                "A model with a time column goes on from the latest values, and so needs its rows. "
                "Without that setting, the date is a predictor like any other."
            )
        if frozen and n_targets > 1:
            raise InputError("A frozen estimator can be calibrated for only one target.")
        if frozen and self.exposure_column is not None:
            raise InputError(
                "exposure_column fits the estimator to rates, and a frozen one cannot be refitted."
            )

    @all_or_nothing
    def update(
        self,
        X: Table,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        censored: ArrayLike | None = None,
    ) -> Self:
        """Take in newly known targets without fitting again.

        The level and the width follow them, and their rows count as support. A row without a
        target is passed over, as is one that the model already holds. An index that has a name, or
        holds text, tells which those are.
        """
        new = self.new_rows(X)
        new.test.check_has_rows("an update, which must tell new rows from old")
        responses = Responses.read(y, len(new), True, censored).matched(self.target_names_)
        codes = as_groups(groups, len(new), 1)
        self._become(take_in(self._fitted, new, responses, codes, self._given_bounds), self.noted_)
        return self

    @property
    def notes_(self) -> list[str]:
        return [*map(str, self.noted_), *self.sparsity_test_.notes_]

    @property
    def labels_(self) -> Labels:
        return self._with_rows("their labels", AttributeError).training_.labels

    @property
    def target_names_(self) -> list[str]:
        return [target.name for target in self.targets_]

    def for_target(self, name: str) -> Self:
        """The model of one of several targets. It shares the sparsity test."""
        check_is_fitted(self)
        if name not in self.target_names_:
            raise InputError(f"{name!r} is not among the targets {self.target_names_}.")
        model = copy(self)
        model.targets_ = [self.targets_[self.target_names_.index(name)]]
        model.noted_ = [note for note in self.noted_ if note.target in (None, name)]
        return model

    def _with_rows(self, what: str, error: type[Exception] = InputError) -> Self:
        check_is_fitted(self)
        self.sparsity_test_.check_has_rows(what, error)
        return self

    def _only(self, error: type[Exception] = AttributeError) -> Target:
        if len(self.targets_) > 1:
            raise error(f"This is for one target, as in for_target({self.target_names_[0]!r}).")
        return self.targets_[0]

    @property
    def y_(self) -> Floats:
        found = [
            target.given for target in self._with_rows("their targets", AttributeError).targets_
        ]
        return np.column_stack(found) if len(found) > 1 else found[0]

    @property
    def feature_importances_(self) -> Floats:
        shares, folding = np.mean([t.importances for t in self.targets_], 0), self.columns_.folding
        return np.asarray(shares if folding is None else folding.unfold(shares))

    @property
    def estimator_(self) -> Any:
        """The estimator that was given, fitted on all the rows."""
        if not isinstance(inner := self._only().inner, Wrapped):
            raise AttributeError("The default model has blend_weights_ and no estimator_.")
        return inner.estimator

    @property
    def blend_weights_(self) -> dict[str, float]:
        """The weight of each part of the default model."""
        if not isinstance(inner := self._only().inner, Blend):
            raise AttributeError("Only the default model is a blend.")
        return inner.weights_by_name

    @property
    def bounds_(self) -> tuple[float, float]:
        return self._only().bounds

    @property
    def _left_out(self) -> Record:
        return self._with_rows("their errors", AttributeError)._only().left_out

    @property
    def left_out_rows_(self) -> Ints:
        return self._left_out.rows

    @property
    def left_out_predictions_(self) -> Floats:
        return self._left_out.means

    @property
    def left_out_response_(self) -> Floats:
        return self._left_out.y

    def new_rows(self, X: "Table | NewRows") -> NewRows:
        """`X`, encoded. Methods take the result in its place, and then share their work."""
        check_is_fitted(self)
        if isinstance(X, NewRows):
            return X
        return NewRows.of(collected(X), self.sparsity_test_, self.targets_[0].roles)

    def future(self, n: int) -> pd.DataFrame:
        """The next `n` periods of every series, as new rows.

        A predictor that changes within a series, such as a price, is left missing. Fill it in.
        """
        check_is_fitted(self)
        rows = self.training_.rows[self.sparsity_test_.reference_.used]
        roles = self.targets_[0].roles
        return self.columns_.decode(future_rows(rows, roles, self.columns_, whole_number(n, "n")))

    def forecast(self, X: Table) -> Forecast:
        """Each row's whole distribution."""
        new = self.new_rows(X)
        each = {target.name: target.forecast(new, self.n_jobs) for target in self.targets_}
        if len(each) == 1:
            return each[self.targets_[0].name]
        return Forecasts(each, partial(joint_coverage, [t.record for t in self.targets_]))

    def predict_interval(self, X: Table, coverage: float = 0.9, joint: bool = False) -> Floats:
        """The lower and upper ends of central intervals: `(n, 2)`, or `(n, k, 2)` for `k` targets.

        With `joint`, all of a row's intervals hold together that often.
        """
        return self.forecast(X).interval(coverage, joint)

    def assess(self, X: Table, coverage: float = 0.9, joint: bool = False) -> pd.DataFrame:
        """A table of prediction, lower, upper, p_value, flagged and reason, indexed as `X` is.

        With several targets, the first three come for each, as `fat_prediction` and so on.
        """
        new = self.new_rows(X)
        with serial_blas():
            new = new.tested_at_once(self.n_jobs)
            return new.assessment(self.forecast(new), self.target_names_, coverage, joint)

    def explain(self, X: Table) -> pd.DataFrame:
        """`SparsityTest.explain` for these rows."""
        check_is_fitted(self)
        return self.sparsity_test_.explain(X)

    def check_blocks(self, blocks: Iterable[Table]) -> BatchVerdict:
        """`SparsityTest.check_blocks` for these rows."""
        check_is_fitted(self)
        return self.sparsity_test_.check_blocks(blocks)

    def _for_each(self, answer: Callable[[Target], pd.DataFrame]) -> pd.DataFrame:
        """Several targets' tables, one below another under their names."""
        found = {target.name: answer(target) for target in self.targets_}
        return pd.concat(found, names=["target"]) if len(found) > 1 else found.popitem()[1]

    def predict_total(
        self, X: Table, by: Any = None, coverage: float = 0.9, groups: Any = None
    ) -> pd.DataFrame:
        """The sum of the rows' targets: prediction, lower, upper, rows and how many are flagged.

        `by` is a column's name or a label for each row, and gives a total for each label. So is
        `groups`, for a model that was fitted with groups. A list of names as `by` gives a total
        for each combination of those columns.
        """
        new = self.new_rows(X).tested_at_once(self.n_jobs)
        labels = total_labels(new, by)
        own = None if groups is None else row_values(new, groups, "groups")

        def total(target: Target) -> pd.DataFrame:
            (totals := Totals(target, self.sparsity_test_)).add(new, labels, own)
            return totals.table(coverage).rename_axis([*labels])

        return self._for_each(total)

    def contributions(self, X: Table) -> pd.DataFrame:
        """A `baseline`, and what each predictor adds to it. A row sums to its prediction."""
        new, test = self.new_rows(X), self.sparsity_test_
        return self._for_each(lambda target: Contributions.of(target, test, self.n_jobs).table(new))

    def comparables(self, X: Table, n: int = 3) -> pd.DataFrame:
        """The `n` most similar training rows for each row, under that row's label.

        Each has its `rank`, its `label` in the training table, its `distance`, targets and values.
        """
        check_is_fitted(self)
        return Comparables(self.targets_, self.sparsity_test_, self.training_.labels).table(X, n)

    def audit(
        self,
        X: Table,
        y: ArrayLike,
        coverage: float = 0.9,
        groups: Any = None,
        censored: ArrayLike | None = None,
    ) -> Audit | dict[str, Audit]:
        """How the intervals did on rows that the model has not seen.

        Several targets give an audit for each, by name.
        """
        new = self.new_rows(X).tested_at_once(self.n_jobs)
        responses = Responses.read(y, len(new), True, censored).matched(self.target_names_)
        codes = as_groups(
            None if groups is None else row_values(new, groups, "groups"), len(new), 1
        )
        found, flagged = {}, new.tested(0, len(new)).p_values < new.test.alpha
        for target, own, marks in zip(
            self.targets_, responses.values.T, responses.marks.T, strict=True
        ):
            forecast = target.forecast(new, self.n_jobs)
            lower, upper = forecast.interval(coverage).T
            own = forecast.completed(own, marks)
            seen = Audited(new.rows, own, forecast.mean(), lower, upper, flagged, codes, marks != 0)
            found[target.name] = audit(target, new.test, seen, coverage, len(self.targets_))
        return found if len(found) > 1 else found.popitem()[1]

    def what_if(
        self, row: Table, column: str | int, values: Any = None, coverage: float = 0.9
    ) -> pd.DataFrame:
        """`assess` of one row for each of some `values` of a column, which the table starts with.

        By default they run a little past the training range, to show where the support ends.
        """
        if len(new := self.new_rows(as_table(row))) != 1:
            raise InputError(f"what_if takes one row, and there are {len(new):,}.")
        columns, j = self.columns_, self.columns_.find(column)
        if values is None:
            along = values_along(columns, j, new.test.rows_[:, j], WHAT_IF_VALUES)
            values = as_cells(columns, j, along)
        cells = pd.Series(values).reset_index(drop=True).rename(columns.names[j])
        found = self.assess(varied(new.table, np.zeros(len(cells), np.int64), j, cells), coverage)
        return pd.concat([cells, found.add_prefix(free_prefix([*found], [cells.name]))], axis=1)

    def find_settings(
        self,
        at_least: float | Mapping[str, float] | None = None,
        at_most: float | Mapping[str, float] | None = None,
        chance: float = 0.95,
        minimise: str | None = None,
        maximise: str | None = None,
        fixed: Mapping[str, Any] | None = None,
        candidates: Table | None = None,
        n: int = 5,
    ) -> pd.DataFrame:
        """Up to `n` supported rows whose outcome keeps within limits, with at least this `chance`.

        For several targets, the limits are dictionaries by name. The rows come in order of the
        predictor or the target to `minimise` or `maximise`, or else of their chance, which allows
        for the search. They have the `fixed` values, and are chosen from any `candidates`. If none
        is likely enough, the table is empty, and a warning says so.
        """
        columns, names = self._with_rows("settings").columns_, self.target_names_
        limits, goal = (
            limits_of(at_least, at_most, names),
            Goal.of(minimise, maximise, columns, names),
        )
        chance, n, held = share(chance, "chance"), whole_number(n, "n"), Fixed(columns, fixed or {})
        with serial_blas():
            search = Search(self.targets_, self.sparsity_test_, self.new_rows, limits, goal, chance)
            table, chances, best = (
                search.anywhere(held.set, n)
                if candidates is None
                else search.among(held.among(candidates), n)
            )
        if table.empty:
            warnings.warn(nothing_meets(chance, best), NoteWarning, stacklevel=2)
        found = self.assess(table).iloc[:, :-3].assign(chance=np.minimum(chances, 1 - LEAST_MISS))
        found = found.add_prefix(free_prefix([*found], columns.names))
        return pd.concat([table.set_axis(columns.names, axis=1), found], axis=1)

    def summary(self) -> Any:
        """What was fitted, in words. Print it, or let a notebook show it."""
        check_is_fitted(self)
        # Reports build on this class.
        return import_module("surefoot.report.summary").summary(self)

    def report(self, X: Table, y: ArrayLike | None = None, coverage: float = 0.9) -> Any:
        """The command's report on these rows. A notebook shows it, and `save(path)` writes it."""
        return import_module("surefoot.report.predictions").report(self, X, y, coverage)

    def suggest(self, candidates: Table | None = None, n: int = 5) -> pd.DataFrame:
        """The `n` rows whose measurement would shrink the uncertainty most, the best first.

        They are chosen from `candidates`, and keep their labels, or else are proposed inside the
        range of the data. `gain` is the share of the uncertainty that each removes, given those
        before it, and `reason` says why it helps.
        """
        target = self._with_rows("suggestions")._only(InputError)
        return suggestions(self.sparsity_test_, target, candidates, whole_number(n, "n"))
