"""The rows that the intervals were calibrated on, as fits without them saw them."""

from dataclasses import dataclass

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored


@stored("record")
@dataclass(frozen=True)
class Record:
    """One entry for each time that a row was left out, in the order of the user's table.

    `rows` are positions in that table, through which a row's cells, such as its time, are found.
    `centres` and `spreads` are on the transformed scale. What a model file did not keep is -1 or
    NaN.
    """

    rows: Ints
    folds: Ints
    groups: Ints
    y: Floats
    means: Floats
    centres: Floats
    spreads: Floats
