"""One target, fitted and calibrated."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import _safe_indexing

from surefoot.arrays import Bools, Floats, Ints
from surefoot.calibration.calibration import Calibrated, Calibration
from surefoot.calibration.cases import Cases, Describer
from surefoot.calibration.dependence import Dependence
from surefoot.calibration.drift import Drift
from surefoot.calibration.record import Record
from surefoot.columns.cells import DATE
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.encoding import Columns
from surefoot.columns.marks import AT_LEAST, AT_MOST, EXACT, even_shares
from surefoot.columns.training import TrainingRows
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.forecast import Forecast, values_needed
from surefoot.lazy import lazy
from surefoot.learners.exposure import Exposed
from surefoot.learners.learner import Prediction, Predictor
from surefoot.notes import Note
from surefoot.regressors.base import check_enough_rows
from surefoot.roles.column_roles import ColumnRoles
from surefoot.roles.time import FEWEST_PERIODS
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.support import Support
from surefoot.stored import stored
from surefoot.targets.censored import Censored, assumed_tail
from surefoot.targets.new_rows import NewRows
from surefoot.targets.reading import Read, Reader


@stored("target")
@dataclass(frozen=True)
class Target:
    """`given` has a value for each training row, or NaN. Those at `slips` were left out.

    `examples` are the positions of some rows that stand for all. Another package's estimator also
    needs those as the user gave them, in `example_table`. Given their weights, the training
    rows say as much as `n_effective` equal ones.
    """

    name: str
    given: Floats
    slips: Ints
    roles: ColumnRoles
    reader: Reader
    coordinates: Coordinates
    support: Support
    importances: Floats
    predictor: Predictor
    calibration: Calibration
    record: Record
    by_block: Record | None
    examples: Ints
    n_effective: float
    example_table: Any = None
    drift: Drift | None = None
    censored: Censored = field(default_factory=Censored.none)
    kept_dependence: Dependence | None = None  # if the rows that would show it are not kept

    @lazy
    def y(self) -> Floats:
        """The targets that count."""
        y = self.given.copy() if len(self.slips) or len(self.censored.marks) else self.given
        y[self.censored.positions] = self.censored.drawn
        y[self.slips] = np.nan
        return y

    @lazy
    def known_range(self) -> Floats:
        return self.censored.known_range(np.where(np.isnan(self.y), np.nan, self.given))

    @lazy
    def describer(self) -> Describer:
        return Describer(self.coordinates, self.roles, self.support, self.importances)

    @property
    def inner(self) -> Predictor:
        """The predictor, or with an exposure that of the rate."""
        return self.predictor.rate if isinstance(self.predictor, Exposed) else self.predictor

    @property
    def left_out(self) -> Record:
        """The errors to quote. A clustered sample's neighbours would flatter its own."""
        return self.by_block or self.record

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.calibration.outcomes.limits.tolist()
        return low, high

    def dependence(self, table: Floats, columns: Columns) -> Dependence:
        """`table` has the encoded training rows."""
        if self.kept_dependence is not None:
            return self.kept_dependence
        ranked = np.argsort(-self.importances, kind="stable").tolist()
        categories = [j for j in ranked if columns.n_categories[j] > 1]
        dates = [j for j in ranked if columns.kinds[j] == DATE]
        imputed = float(np.nanmean(np.abs(self.y - self.given)))
        return Dependence.learn(self.record, table, categories, dates, self.roles, imputed)

    @lazy
    def _n_known(self) -> int:
        return int(np.isfinite(self.y).sum())

    @lazy
    def _n_left_out(self) -> int:
        return len(np.unique(self.record.rows))

    def blocks(self, new: NewRows) -> list["Block"]:
        table, read = self.predictor.own_table(new.X), self.reader(new)
        return map_blocks(lambda at: Block(self, new, read, table, at), len(new), 2048, None)

    def forecast(self, new: NewRows, n_jobs: int | None) -> "TargetForecast":
        n_jobs = n_jobs if self.predictor.thread_safe else None
        return TargetForecast(self, self.blocks(new), n_jobs)

    def check_coverage(self, coverage: float) -> None:
        n_rows = self._n_known
        if self.roles.time is not None and n_rows >= FEWEST_PERIODS and coverage <= 0.9:
            return  # A short series cannot be made longer, so its errors' tail is extrapolated.
        check_enough_rows(n_rows, coverage)
        if (n := self._n_left_out) < values_needed(coverage):
            raise InputError(
                f"A coverage of {100 * coverage:g}% needs {values_needed(coverage):,} calibration "
                f"rows, and {n:,} of the training rows could be left out as such. Ask for less."
            )


class Fitted(NamedTuple):
    """All that a fit learns, and an update changes."""

    training: TrainingRows
    targets: list[Target]
    test: SparsityTest
    notes: list[Note]


class Block(Distribution):
    """The distributions of the new rows `at` a slice. `table` is the predictor's own, of them all.

    Each step is taken only if an answer needs it. The curves are too large to keep.
    """

    def __init__(self, target: Target, new: NewRows, read: Read, table: Any, at: slice) -> None:
        self.target = target
        self.new = new
        self.read = read
        self.table = table
        self.at = at
        self.rows = new.rows[at]
        self._means: Floats | None = None
        self._pressed: Bools | None = None

    @lazy
    def prediction(self) -> Prediction:
        table = self.table
        if table is not None:
            table = _safe_indexing(table, np.arange(self.at.start, self.at.stop))
        return self.target.predictor.predict(self.read.rows[self.at], table)

    @lazy
    def cases(self) -> Cases:
        target, test = self.target, self.new.test
        tested = self.new.tested(self.at.start, self.at.stop)
        nearest = tested.nearest if target.support.distance is test.evidence_.distance else None
        seen = test.reference_.hide(self.rows)
        unmet = test.evidence_.unknown_relevance(seen, tested.scores, target.importances)
        for j, doubts in self.read.doubts.items():
            unmet += 2 * doubts[self.at] * target.importances[j]
        return target.describer(self.read.rows[self.at], self.prediction, nearest, unmet)

    @property
    def flagged(self) -> Bools:
        return self.new.tested(self.at.start, self.at.stop).p_values < self.new.test.alpha

    def fitted(self) -> Calibrated:
        """Without what updates have changed."""
        return self.target.calibration(self.cases)

    def served(self) -> Calibrated:
        calibration, found = self.target.calibration, self.fitted()
        if (drift := self.target.drift) is not None:
            found = drift(calibration, found, self.rows, self.cases.exposures)
        self._means = found.means
        self._pressed = calibration.outcomes.pressed(found.draft.trends)
        return found

    def pressed(self) -> Bools:
        if self._pressed is None:
            self.served()
        assert self._pressed is not None
        return self._pressed

    def mean(self) -> Floats:
        if self._means is not None:
            return self._means
        own, calibration = self.prediction.means, self.target.calibration
        if own is not None and calibration.is_foreign and self.target.drift is None:
            return calibration.within_limits(own)
        return self.served().means

    def quantiles(self, levels: Floats) -> Floats:
        return self.served().curves.quantiles(levels)

    def interval(self, levels: Floats) -> Floats:
        """A flagged row's never claims to be certain."""
        curves = self.served().curves
        outcomes = self.target.calibration.outcomes
        return outcomes.with_some_width(curves, curves.quantiles(levels), self.flagged)

    def cdf(self, values: Floats) -> Floats:
        return self.served().curves.cdf(values)

    def sample(self, n_draws: int, rng: np.random.Generator) -> Floats:
        return self.served().curves.sample(n_draws, rng)


class TargetForecast(Forecast):
    def __init__(self, target: Target, blocks: list[Block], n_jobs: int | None) -> None:
        super().__init__([(block.at, block) for block in blocks], target.check_coverage, n_jobs)
        self._target, self._own_blocks = target, blocks

    def completed(self, y: Floats, marks: Ints) -> Floats:
        """The outcomes, with a draw from each row's own distribution in the place of a limit.

        Where that has nothing past the limit, the draw is the next number past it.
        """
        if not marks.any():
            return y
        limits = np.nan_to_num(y)
        below, through = self._cdf(np.column_stack([np.nextafter(limits, -np.inf), limits])).T
        first, last = np.where(marks == AT_LEAST, below, 0), np.where(marks == AT_MOST, through, 1)
        levels = first + even_shares(np.where(marks == EXACT, np.inf, self.mean())) * (last - first)
        drawn = self._gather(lambda rows, block: block.quantiles(levels[rows, None]))[:, 0]
        is_past_all = np.where(marks == AT_LEAST, through >= 1, below <= 0)
        drawn = np.where(is_past_all, np.nextafter(y, np.where(marks > 0, np.inf, -np.inf)), drawn)
        return np.where((marks == EXACT) | np.isnan(y), y, drawn)

    def _remarks(self, ends: Floats) -> dict[int, str]:
        found = {i: [*own] for i, own in self._own_blocks[0].read.remarks.items()}
        pressed = np.vstack([block.pressed() for block in self._own_blocks])
        for i, side in np.argwhere(pressed).tolist():
            found.setdefault(i, []).append(self._target.calibration.outcomes.reason(side))
        known = self._target.known_range
        for i, side in np.argwhere((ends[:, 0] - known) * [-1, 1] > 0).tolist():
            wholly = (ends[i, 0, 1 - side] - known[side]) * (2 * side - 1) >= 0
            found.setdefault(i, []).append(assumed_tail(side, known[side], wholly))
        return {i: "; ".join(texts) for i, texts in found.items()}
