"""What is known of a row that bears on the size of its error. The scale learns how much."""

from typing import NamedTuple

from surefoot.arrays import Floats

# A factor's coefficient is the share of a usual row's variance that is in proportion to its value.
# What a doubt adds beyond the usual counts as the model's own error, and not as noise.
FACTORS = NOISE, DOUBT = "noise", "doubt"
# A distance's coefficient is the error that each unit of it adds: in average errors, in standard
# deviations of the target, or in average errors for each multiple of its usual value.
AVERAGE_ERRORS, TARGET_DEVIATIONS, RELATIVE = "average errors", "target deviations", "relative"


class Term(NamedTuple):
    """A value for each row, and the coefficient that is `expected` before any error is seen."""

    values: Floats
    expected: float
    kind: str


Terms = dict[str, Term]
