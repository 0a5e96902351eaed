"""What a report knows of the training rows, which may be only what a saved model holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from surefoot.arrays import Floats
from surefoot.model import SurefootRegressor
from surefoot.report import alarms, answer
from surefoot.report.digest import Digest
from surefoot.report.page import Page
from surefoot.report.points import Point
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.new_rows import prefixes
from surefoot.wording import clipped


@dataclass
class Trained:
    """`y` has each target's values by its name. `label` is what the training rows' labels are."""

    model: SurefootRegressor | SparsityTest
    y: dict[str, Floats]
    label: str

    @classmethod
    def of(
        cls, model: SurefootRegressor | SparsityTest, y: dict[str, Floats], label: str
    ) -> "Trained":
        """A regressor has its own targets."""
        if isinstance(model, SurefootRegressor):
            y = {target.name: target.given for target in model.targets_}
        return cls(model, y, label)

    def digest(self) -> Digest:
        """An empty one, for this model's new rows."""
        panel = (
            self.model.targets_[0].roles.panel
            if isinstance(self.model, SurefootRegressor)
            else None
        )
        naming = [self.test.columns_.names[j] for j in ([*panel.keys, panel.time] if panel else ())]
        return Digest(self.test, prefixes([*self.y]), naming)

    def noted(self, page: Page, notes: Sequence[str]) -> Page:
        """The test's own say that flags are impossible or unreliable, and come before any flag."""
        at = sum(1 for _ in takewhile(lambda point: point.warning, page.points))
        page.points[at:at] = [Point("", note, warning=True) for note in self.test.notes_]
        page.notes += [note for note in notes if note not in self.test.notes_]
        return page

    @property
    def test(self) -> SparsityTest:
        return self.model if isinstance(self.model, SparsityTest) else self.model.sparsity_test_

    def points(self) -> Iterator[Point]:
        """How well the model predicts, if there is one, and from which columns."""
        names = self.test.columns_.names
        if isinstance(self.model, SparsityTest):
            yield from answer.predictors(names, self.test.relevance_, answer.RELATED)
            return
        for target in self.model.targets_:
            if not (point := alarms.accuracy_of(target)).warning:
                yield point
            of = f" for {clipped(target.name)}" * (len(self.y) > 1)
            yield from answer.predictors(
                names, target.importances, f"The predictors that matter most{of}:"
            )
