"""The rows that the intervals were calibrated on, as fits without them saw them."""

from dataclasses import dataclass

from surefoot.arrays import Floats, Ints
from surefoot.stored import stored


@stored("record")
@dataclass(frozen=True)
class Record:
    """One entry for each time that a row was left out, in the order of the user's table.

    `rows` are positions in that table, through which a row's cells, such as its time, are found.
    `ranks` and `remote_shares` are as in `Curves`. A fold that a model file did not keep is -1.
    """

    rows: Ints
    folds: Ints
    groups: Ints
    y: Floats
    means: Floats
    ranks: Floats
    remote_shares: Floats


@stored("block errors")
@dataclass(frozen=True)
class BlockErrors:
    """The same for clustered samples, each as a fit without its whole block saw it."""

    rows: Ints
    y: Floats
    means: Floats
