"""One division of the rows, and dealing whole groups out at random."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Bools, Ints

HELD_OUT = -1


class Fold(NamedTuple):
    kind: str
    train: Ints
    held: Ints


def shuffle_groups(groups: Ints, rng: np.random.Generator) -> Ints:
    """The place of each row's group in a random order. Its remainder deals the groups out."""
    codes = (np.cumsum(np.bincount(groups) > 0) - 1)[groups]
    return np.asarray(rng.permutation(codes.max() + 1)[codes])


def dealt_folds(kind: str, numbers: Ints) -> Iterator[Fold]:
    """A fold for each of the rows' fold numbers."""
    for number in np.unique(numbers):
        yield Fold(kind, np.flatnonzero(numbers != number), np.flatnonzero(numbers == number))


def hold_out_then_deal(groups: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold number, or `HELD_OUT` for a fifth of the groups."""
    places = shuffle_groups(groups, rng)
    return np.where(places < round((places.max() + 1) / 5), HELD_OUT, places % n_folds)


def apart(kind: str, train: Bools, held: Bools, groups: Ints, side: Bools) -> Iterator[Fold]:
    """The fold with no group on both sides, if anything is left of it.

    Where most groups reach into the held rows, the groups are first divided by `side`.
    """
    clear = train & ~np.isin(groups, groups[held])
    if 2 * clear.sum() < train.sum():
        clear, held = train & ~side, held & side
    if held.any() and clear.sum() >= 2:
        yield Fold(kind, np.flatnonzero(clear), np.flatnonzero(held))
