"""All the folds of one calibration."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.folds.fold import Fold, dealt_folds, shuffle_groups
from surefoot.folds.groups import group_sizes
from surefoot.folds.places import loneliest_first
from surefoot.folds.regions import LATER, RANDOM, rehearsal_holes

BASELINE, PLACE = "baseline", "place"
# A larger table has its holes cut from a sample. Holes are held against a few random folds of the
# same rows, unless the ordinary folds are such.
MOST_REHEARSED, SAMPLE_ROWS, N_BASELINE = 6000, 4000, 3
# Random folds are added until they hold this many rows and groups.
ENOUGH_ROWS, ENOUGH_GROUPS = 8000, 200
MOST_PARTS, N_PLACE_FOLDS = 10, 12
MOST_TRAINED = 2_000_000  # rows of a fold. A fit to more errs less, so its intervals hold as well


def _enough_folds(places: Ints, n_folds: int) -> list[Fold]:
    """The first few folds. In a very large table, each is smaller than a fifth."""
    n_groups = int(places.max()) + 1
    n_folds = max(n_folds, min(len(places) // (2 * ENOUGH_ROWS), n_groups // ENOUGH_GROUPS))
    folds: list[Fold] = []
    for fold in dealt_folds(RANDOM, places % n_folds):
        folds.append(fold)
        n_held = sum(len(fold.held) for fold in folds)
        if n_held >= ENOUGH_ROWS and len(folds) * n_groups >= ENOUGH_GROUPS * n_folds:
            break
    return folds


def _thinned(folds: list[Fold], groups: Ints, rng: np.random.Generator) -> list[Fold]:
    """The folds, holding no more rows of a large group, or of all, than calibration has use for."""
    held = rng.permutation(np.unique(np.hstack([fold.held for fold in folds])))
    turns = pd.Series(held).groupby(groups[held]).cumcount().to_numpy()
    kept = held[np.argsort(turns, kind="stable")[: 4 * ENOUGH_ROWS]]
    folds = [fold._replace(held=fold.held[np.isin(fold.held, kept)]) for fold in folds]
    return [fold for fold in folds if len(fold.held)]


@dataclass(frozen=True)
class Plan:
    """`parts` divides the rows into a few sets of whole groups.

    Whatever is learnt from left-out errors is learnt once without each part, and judged on that
    part. Otherwise it would flatter the very errors that calibrate it.
    """

    folds: list[Fold]
    parts: Ints
    sample: Ints  # the rows that holes are cut from

    @classmethod
    def draw(
        cls,
        points: Callable[[Ints], Floats],
        groups: Ints,
        given: list[Fold] | int | None,
        rng: np.random.Generator,
        blocks: Ints | None,
    ) -> "Plan":
        """Holes are cut in the columns that `points` gives for some rows.

        Any `blocks` are left out too. `given` is the ordinary folds, or their number.
        """
        n, places = len(groups), shuffle_groups(groups, rng)
        if not isinstance(given, list):
            # A fold's model has fewer rows than the final one, which a small table feels the most.
            given = _enough_folds(places, given or (10 if places.max() < 599 else 5))
        folds = _thinned(given, groups, rng)
        parts = (shuffle_groups(groups, rng) % 5).astype(np.int8)
        if len(folds) >= 4:
            for number, fold in enumerate(folds):
                parts[fold.held] = number % MOST_PARTS

        sample, inside = np.arange(n), list[Fold]()
        if n > MOST_REHEARSED:
            drawn: Ints = rng.permutation(n)
            if blocks is not None:
                drawn = loneliest_first(drawn, group_sizes(blocks))
            sample = np.sort(drawn[:SAMPLE_ROWS])
        if n > MOST_REHEARSED or folds[0].kind != RANDOM:
            dealt = dealt_folds(BASELINE, shuffle_groups(groups[sample], rng) % 5)
            inside += [fold for fold in islice(dealt, N_BASELINE) if len(fold.train) >= 2]
        inside += rehearsal_holes(np.nan_to_num(points(sample)), groups[sample], rng)
        if blocks is not None:
            dealt = dealt_folds(PLACE, shuffle_groups(blocks[sample], rng) % N_PLACE_FOLDS)
            inside += [fold for fold in dealt if len(fold.train) >= 2]
        folds += [Fold(kind, sample[train], sample[held]) for kind, train, held in inside]
        plan = cls(folds, parts, sample)
        folds[:] = [fold._replace(train=plan.at_most(fold.train, MOST_TRAINED)) for fold in folds]
        return plan

    def at_most(self, rows: Ints, most: int) -> Ints:
        """Some of the rows, the `sample` first. A smaller choice lies within a larger one."""
        if len(rows) <= most:
            return rows
        lots = np.random.default_rng(0).random(len(self.parts))
        lots[self.sample] -= 1
        return np.sort(rows[np.argpartition(lots[rows], most)[:most]])

    def numbers(self, *kinds: str) -> list[int]:
        """The places in `folds` of those of these kinds."""
        return [i for i, fold in enumerate(self.folds) if fold.kind in kinds]

    @property
    def ordinary(self) -> list[int]:
        """The folds whose held rows stand for new ones."""
        return self.numbers(RANDOM, LATER)

    def held(self, numbers: list[int]) -> Ints:
        return np.hstack([self.folds[i].held for i in numbers])
