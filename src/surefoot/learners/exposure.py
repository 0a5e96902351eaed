"""A target that grows in proportion to a column: a predictor of the rate, times that column."""

from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Table
from surefoot.columns.training import TrainingTable, blanked
from surefoot.columns.transform import Transform, without_wild_values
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
    def learn(cls, rates: Learnt, table: TrainingTable, plan: Plan, low: float) -> Learnt:
        """`low` is the target's lower bound."""
        assert table.exposures is not None and table.roles.exposure is not None
        transform = Transform.identity(without_wild_values(table.y))
        least = 0.0 if low >= 0 else -np.inf
        model = cls(rates.predictor, table.roles.exposure, transform, least, 1.0)
        exposures = [table.exposures[fold.held] for fold in plan.folds]
        if low >= 0 and rates.left_out[0].means is None:
            random = plan.ordinary
            held = plan.held(random)
            means = np.hstack([model._means(rates.left_out[i], exposures[i]) for i in random])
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
        return Prediction(self.transform(means), means, own, rate.variances)

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        rate = self.rate.predict(blanked(rows, [self.column]), table)
        return self._times(rate, rows[:, self.column])
