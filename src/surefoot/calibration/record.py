"""The rows that the intervals were calibrated on, as fits without them saw them."""

from dataclasses import dataclass

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored


@stored("record")
@dataclass(frozen=True)
class Record:
    """One entry for each time that a row was left out, in the order of the user's table.

    `rows` are positions in that table. `ranks` is where each target fell in its distribution, and
    `remote_shares` how much of that distribution's variance was due to its distance from the data.
    """

    rows: Ints
    folds: Ints
    groups: Ints
    y: Floats
    means: Floats
    ranks: Floats
    remote_shares: Floats
