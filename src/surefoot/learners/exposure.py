"""A target that grows in proportion to a column: a predictor of the rate, times that column."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Table
from surefoot.columns.training import TrainingTable, blanked
from surefoot.columns.transform import Transform
from surefoot.folds.plan import Plan
from surefoot.learners.learner import Learnt, Prediction, Predictor
from surefoot.stored import stored


@stored("exposed")
@dataclass
class Exposed:
    """A rate is held above `least_rate`, and `factor` makes up for what that adds to the total."""

    rate: Predictor
    column: int
    transform: Transform
    least_rate: float
    factor: float

    @classmethod
    def learn(
        cls, rates: Learnt, table: TrainingTable, plan: Plan, column: int, low: float
    ) -> Learnt:
        """`low` is the target's lower bound. Above it, no rate is taken to be quite 0."""
        least = -np.inf
        is_fitted_mean = rates.left_out[0].means is None
        if low >= 0:
            least = is_fitted_mean * 0.02 * float(np.mean(table.y) / np.mean(table.exposures))
        model = cls(rates.predictor, column, Transform.identity(table.y), least, 1.0)
        exposures = [table.exposures[fold.held] for fold in plan.folds]
        if low >= 0 and is_fitted_mean:
            held = plan.held(plan.ordinary)
            means = np.hstack(
                [model._means(rates.left_out[i], exposures[i]) for i in plan.ordinary]
            )
            if (total := table.weights[held] @ means) > 0:
                model = replace(model, factor=float(table.weights[held] @ table.y[held] / total))
        return Learnt(model, list(map(model._times, rates.left_out, exposures)))

    @property
    def thread_safe(self) -> bool:
        return self.rate.thread_safe

    def own_table(self, X: Table) -> Table | None:
        return self.rate.own_table(X)

    def _means(self, rate: Prediction, exposures: Floats) -> Floats:
        rates = self.rate.transform.undo(rate.centres) if rate.means is None else rate.means
        return np.maximum(rates, self.least_rate) * self.factor * exposures

    def _times(self, rate: Prediction, exposures: Floats) -> Prediction:
        def quantiles() -> Floats:
            assert rate.quantiles is not None
            return self.transform(self.rate.transform.undo(rate.quantiles()) * exposures[:, None])

        means = self._means(rate, exposures)
        own = quantiles if rate.quantiles else None
        return rate._replace(centres=self.transform(means), means=means, quantiles=own)

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        rate = self.rate.predict(blanked(rows, [self.column]), table)
        return self._times(rate, rows[:, self.column])
