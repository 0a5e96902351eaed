"""What a report knows of the training rows, which may be only what a saved model holds."""

from collections.abc import Iterator
from dataclasses import dataclass

from surefoot.arrays import Floats
from surefoot.model import SurefootRegressor
from surefoot.report import alarms, answer
from surefoot.report.points import Point
from surefoot.sparsity.estimator import SparsityTest
from surefoot.wording import clipped


@dataclass
class Trained:
    """`y` has each target's values by its name. `label` is what the training rows' labels are."""

    model: SurefootRegressor | SparsityTest
    y: dict[str, Floats]
    label: str

    @property
    def test(self) -> SparsityTest:
        return self.model if isinstance(self.model, SparsityTest) else self.model.sparsity_test_

    def points(self) -> Iterator[Point]:
        """How well the model predicts, if there is one, and from which columns."""
        names = self.test.columns_.names
        if isinstance(self.model, SparsityTest):
            yield from answer.predictors(names, self.test.relevance_, "")
            return
        for target in self.model.targets_:
            if not (point := alarms.accuracy_of(target)).warning:
                yield point
            of = f" for {clipped(target.name)}" * (len(self.y) > 1)
            yield from answer.predictors(names, target.importances, of)
