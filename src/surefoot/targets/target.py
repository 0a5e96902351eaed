"""One target, fitted and calibrated."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from surefoot.arrays import Floats, Ints
from surefoot.calibration.calibration import Calibration
from surefoot.calibration.drift import Drift
from surefoot.calibration.record import BlockErrors, Record
from surefoot.columns.encoding import UNSEEN
from surefoot.columns.training import ColumnRoles, blanked
from surefoot.engine.threads import map_blocks
from surefoot.errors import InputError
from surefoot.forecasts.curves import Curves
from surefoot.forecasts.forecast import Forecast, values_needed
from surefoot.learners.exposure import Exposed
from surefoot.learners.learner import Predictor
from surefoot.regressors.base import check_enough_rows
from surefoot.stored import stored
from surefoot.targets.new_rows import NewRows


@stored("target")
@dataclass(frozen=True)
class Target:
    """`y` has a value for each row of the training table, or NaN.

    `examples` are the positions of some rows that stand for all. Another package's estimator also
    needs those as the user gave them, in `example_table`.
    """

    name: str
    y: Floats
    roles: ColumnRoles
    importances: Floats
    predictor: Predictor
    calibration: Calibration
    record: Record
    by_block: BlockErrors | None
    examples: Ints
    example_table: Any = None
    drift: Drift | None = None

    @property
    def inner(self) -> Predictor:
        """The predictor, or with an exposure that of the rate."""
        return self.predictor.rate if isinstance(self.predictor, Exposed) else self.predictor

    @property
    def left_out(self) -> Record | BlockErrors:
        """The errors to quote. A clustered sample's neighbours would flatter its own."""
        return self.by_block or self.record

    @property
    def bounds(self) -> tuple[float, float]:
        return self.calibration.outcomes.low, self.calibration.outcomes.high

    def as_fitted(self, rows: Floats) -> Floats:
        """A category that came with an update is still unseen to the predictor."""
        known = self.calibration.locator.coordinates.n_categories[: rows.shape[1]]
        later = (known > 0) & (rows >= known)
        return np.where(later, UNSEEN, rows) if later.any() else rows

    def curves(self, new: NewRows) -> list[tuple[slice, Curves]]:
        """The distributions, block by block."""
        rows, own = self.as_fitted(new.rows), self.predictor.own_table(new.X)
        predictors = blanked(rows, [self.roles.exposure])

        def block(at: slice) -> tuple[slice, Curves]:
            table = None if own is None else _safe_indexing(own, np.arange(at.start, at.stop))
            exposures = None if new.exposures is None else new.exposures[at]
            found = self.calibration.distribution(
                predictors[at],
                exposures,
                partial(self.predictor.predict, rows[at], table),
                partial(new.tested, at.start, at.stop),
            )
            return at, found if self.drift is None else self.drift(found, new.rows[at], exposures)

        n_rows = min(2048, 2**21 // len(self.calibration.quantiles.levels))
        return map_blocks(block, len(rows), n_rows, None)

    def forecast(self, new: NewRows, n_jobs: int | None) -> Forecast:
        n_jobs = n_jobs if self.predictor.thread_safe else None
        return Forecast([*self.curves(new)], self.check_coverage, n_jobs)

    def check_coverage(self, coverage: float) -> None:
        check_enough_rows(int(np.isfinite(self.y).sum()), coverage)
        if (n := len(np.unique(self.record.rows))) < values_needed(coverage):
            raise InputError(
                f"A coverage of {100 * coverage:g}% needs {values_needed(coverage):,} calibration "
                f"rows, and {n:,} of the training rows could be left out as such. Ask for less."
            )
