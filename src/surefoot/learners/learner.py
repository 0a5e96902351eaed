"""What the calibration asks of whatever predicts."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from surefoot.arrays import Floats, Table
from surefoot.columns.transform import Transform
from surefoot.terms import Terms


class Disagreement(NamedTuple):
    """How far a blend's parts lie from it, how far its plain line does, and its trend's change."""

    among_parts: Floats
    with_line: Floats
    beyond_range: Floats


class Prediction(NamedTuple):
    """`centres`, `quantiles` and any `disagreement` are on the scale of the predictor's transform.

    `means` is None unless the predictor has means of its own, in the target's units. `quantiles`
    is None unless it has quantiles of its own, and gives them at `curves.LEVELS`. `variances` is
    None unless it knows how unsure it is, and gives each row's variance over that of the noise.
    `terms` are any more that bear on the size of its errors.
    """

    centres: Floats
    means: Floats | None = None
    quantiles: Callable[[], Floats] | None = None
    variances: Callable[[], Floats] | None = None
    terms: Terms | None = None
    disagreement: Disagreement | None = None


@runtime_checkable
class Predictor(Protocol):
    """A fitted model. It needs nothing else, and never changes."""

    @property
    def transform(self) -> Transform: ...

    @property
    def thread_safe(self) -> bool: ...

    def own_table(self, X: Table) -> Table | None:
        """What `predict` needs of the user's table as it came, if anything."""

    def predict(self, rows: Floats, table: Table | None) -> Prediction: ...


class Learnt(NamedTuple):
    """The fit to all the rows, and for each fold of the plan a prediction made without it."""

    predictor: Predictor
    left_out: list[Prediction]
