"""What is known of a row that bears on the size of its error. The scale learns how much."""

from typing import NamedTuple

from surefoot.arrays import Floats

# A factor's coefficient is the share of a usual row's variance that is in proportion to its value.
# What a doubt or a drift adds beyond the usual counts as the model's own error, and not as noise.
# Only a drift can add without limit.
FACTORS = NOISE, DOUBT, DRIFT = "noise", "doubt", "drift"
# A distance's coefficient is the error that each unit of it adds. That is in average errors, less
# where the predictors explain little; in standard deviations of the predictions; on the target's
# own scale; or in average errors for each multiple of the distance's usual value.
AVERAGE_ERRORS, EXPLAINED, DIRECT, RELATIVE = "average errors", "explained", "direct", "relative"


class Term(NamedTuple):
    """A value for each row, and the coefficient that is `expected` before any error is seen."""

    values: Floats
    expected: float
    kind: str


Terms = dict[str, Term]
