"""Intervals for sums of new rows.

Rows' errors do not cancel as independent ones would. They share the model's own error, and often a
group or a day. A total is drawn as the sum of the rows' own distributions, taken as independent,
plus one error whose variance is what they share, added up over all pairs of rows.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import as_frame_or_numbers
from surefoot.errors import InputError
from surefoot.folds.copies import row_codes
from surefoot.folds.groups import NOBODY
from surefoot.forecasts.forecast import interval_levels
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.places import Places
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Block, Target

SCORES = np.linspace(-3.7, 3.7, 75)  # a row's quantiles are kept at these normal scores
MASSES = np.diff(ndtr(np.concatenate([[-np.inf], (SCORES[1:] + SCORES[:-1]) / 2, [np.inf]])))
N_DRAWS, MOST_DRAWN_ROWS, MOST_TOTALS = 2000, 128, 100_000
N_NEIGHBOURS = 12
ASSUMED = 0.5  # What rests on a censored target's assumed tail is this far off, in all rows alike.
# The sides of squares on a map, in distances to a sample. Tuned on the benchmarks' main maps.
SQUARES = (1, 2, 4)


class _Pairs:
    """For each total, the sum of the values' products over pairs of its rows in the same cell."""

    def __init__(self) -> None:
        self.parts: list[pd.DataFrame] = []

    def add(self, totals: Ints, cells: Floats, values: Floats, own: Floats | None = None) -> None:
        """`own` is what of a value's square is the row's product with itself."""
        keys = pd.util.hash_pandas_object(pd.DataFrame(cells + 0.0).assign(_=0), index=False)
        part = pd.DataFrame({"sum": values, "own": values**2 if own is None else own})
        self.parts.append(part.groupby([totals, keys.to_numpy()]).sum())
        if sum(map(len, self.parts)) > 2 * len(self.parts[0]):
            self.parts = [pd.concat(self.parts).groupby(level=[0, 1]).sum()]

    def __call__(self) -> Floats:
        cells = pd.concat(self.parts).groupby(level=[0, 1]).sum()
        return np.asarray((cells["sum"] ** 2 - cells["own"]).groupby(level=0).sum())


class _Draws:
    """Draws of totals, from random numbers that are the same for each."""

    def __init__(self) -> None:
        even = np.tile(ndtri((np.arange(N_DRAWS) + 0.5) / N_DRAWS), (MOST_DRAWN_ROWS + 2, 1))
        scores = np.random.default_rng(0).permuted(even, axis=1)
        self.rest, self.shared = scores[:2]
        places = np.interp(scores[2:], SCORES, np.arange(len(SCORES)))
        self.fractions = places % 1
        self.cells = places.astype(np.int64) + len(SCORES) * np.arange(MOST_DRAWN_ROWS)[:, None]

    def of_own_errors(self, quantiles: Floats, n_rows: int, variance: float) -> Floats:
        """The `quantiles` are of a sample of the rows. A sum of more rows is nearer to normal."""
        offsets = (quantiles - (quantiles @ MASSES)[:, None]).ravel()
        cells, fractions = self.cells[: len(quantiles)], self.fractions[: len(quantiles)]
        drawn = (offsets[cells] + fractions * np.diff(offsets)[cells]).sum(axis=0)
        if len(quantiles) == n_rows:
            return np.asarray(drawn)
        kept = (len(quantiles) / n_rows) ** (1 / 6)  # Its cube is the share of the skew that stays.
        drawn = kept * drawn / (drawn.std() or 1) + np.sqrt(1 - kept**2) * self.rest
        return np.asarray(np.sqrt(variance) * drawn)

    def of_shared_error(self, variance: float, skew: float) -> Floats:
        """A gamma law, as Wilson & Hilferty (1931) approximate it."""
        skew = float(np.copysign(np.clip(abs(skew), 1e-3, 2), skew))
        cubes = np.maximum(1 + skew * self.shared / 6 - skew**2 / 36, 0) ** 3
        return np.asarray(np.sqrt(variance) * (cubes - 1) * 2 / skew)


class Totals:
    """Give `add` the new rows, in as many blocks as need be, and then ask for the `table`."""

    def __init__(self, target: Target, test: SparsityTest) -> None:
        self.target, self.test, reference = target, test, test.reference_
        ranked = np.argsort(-target.importances, kind="stable").tolist()
        self.categories = [j for j in ranked if reference.n_categories[j] > 1]
        self.dependence = target.dependence(reference.table, test.columns_)
        self.moved: list[_Pairs] = []  # by the error of each level that updates have set
        self.twins = row_codes(test.evidence_.distance.reference.rows)
        self.tied, self.near = [_Pairs() for _ in self.dependence.ties], _Pairs()
        self.alike = {j: _Pairs() for j in self.categories[:4]}
        self.places, self.around = Places.find(reference.sample), _Pairs()
        self.numbers, self.groups = dict[Any, int](), dict[Any, int]()
        self.sums = pd.DataFrame()
        self.kept: list[Floats] = []  # rows of a total's number, a lot, and quantiles
        self.rng, self.knows_groups = np.random.default_rng(0), True

    def add(self, new: NewRows, labels: pd.DataFrame, groups: pd.Series | None) -> None:
        """A row's `labels` name its total."""
        self.knows_groups &= groups is not None
        totals = numbered(_combined(labels), self.numbers)
        if len(self.numbers) > MOST_TOTALS:
            raise InputError(
                f"There are more than {MOST_TOTALS:,} totals. Group the rows more coarsely."
            )
        codes = 0 * totals if groups is None else numbered(groups, self.groups)
        for block in self.target.blocks(new) if len(new) else ():
            self._add(block, totals[block.at], codes[block.at])

    def _add(self, block: Block, totals: Ints, groups: Ints) -> None:
        rows, reference, served = block.rows, self.test.reference_, block.served()
        quantiles = served.curves.quantiles(ndtr(SCORES))
        offsets = quantiles - (quantiles @ MASSES)[:, None]
        # A loading is the covariance with the normal score, which is all that a skewed row shares.
        deviations, loadings = np.sqrt(offsets**2 @ MASSES), offsets @ (MASSES * SCORES)
        # A trend passes a limit for all rows or for none.
        remoteness = np.maximum(
            served.sizes.remote / served.sizes.whole, block.pressed().any(axis=1)
        )
        remote = remoteness - np.sqrt(self.target.record.remote_shares).mean()
        lowest, highest = self.target.calibration.outcomes.limits_for(served.draft.trends).T
        unseen = np.abs(quantiles - np.clip(quantiles, *self.target.known_range)) @ MASSES
        sums = {
            "rows": 1,
            "flagged": block.flagged,
            "prediction": served.means,
            "mean": served.curves.mean(),
            "lowest": lowest,
            "highest": highest,
            "deviations": deviations,
            "variances": deviations**2,
            "skews": (offsets / (deviations[:, None] + 1e-300)) ** 3 @ MASSES * deviations,
            "loadings squared": loadings**2,
            "remote": remote * loadings,
            "remote squared": (remote * loadings) ** 2,
            "remoteness": remote,
            "assumed": unseen + self.dependence.imputed * deviations / 2,
        }
        if (drift := self.target.drift) is not None:
            errors = [*drift.errors(rows, block.fitted().means, block.cases.exposures)]
            self.moved = self.moved or [_Pairs() for _ in errors]
            for pairs, (cells, own) in zip(self.moved, errors, strict=True):
                pairs.add(totals, cells, own)
        self.sums = pd.concat([self.sums, pd.DataFrame(sums, totals)]).groupby(level=0).sum()
        for tie, pairs in zip(self.dependence.ties, self.tied, strict=True):
            pairs.add(totals, tie.cells(rows, groups), loadings)
        for j, pairs in self.alike.items():
            known = pd.Series(reference.rows[:, j]).value_counts(dropna=False)
            counts = known.reindex(rows[:, j], fill_value=0).to_numpy()
            pairs.add(totals, rows[:, [j]], deviations / np.sqrt(counts + N_NEIGHBOURS))
        # Rows whose predictions rest on the same training rows inherit the same noise from them.
        near = self.twins[self.test.evidence_.distance.nearest(reference.hide(rows), N_NEIGHBOURS)]
        k = near.shape[1]
        parts = deviations[:, None] / k / np.sqrt(np.bincount(self.twins)[near])
        own = parts**2 * (near[:, :, None] == near[:, None]).sum(axis=2)
        self.near.add(totals.repeat(k), 1.0 * near.reshape(-1, 1), parts.ravel(), own.ravel())
        for places in self.places:
            self._add_around(places, rows, totals, loadings * remoteness)
        self.kept.append(np.column_stack([totals, self.rng.random(len(rows)), quantiles]))
        if sum(map(len, self.kept)) > 2 * len(self.kept[0]):
            self.kept = [self._sample()]

    def _add_around(self, places: Places, rows: Floats, totals: Ints, loadings: Floats) -> None:
        """On a map, errors are alike over a few times the distance to the nearest sample."""
        distances = np.hypot(places.distances(rows, np.full(len(rows), NOBODY)), places.spacing)
        points = places.location.points(rows)
        shares = np.sqrt(1 / len(SQUARES)) * loadings * ~np.isnan(points[:, 0])
        for times in SQUARES:
            sides = 2 ** np.rint(np.log2(times * distances))[:, None]
            self.around.add(totals, np.hstack([sides, points // sides]), shares)

    def _sample(self) -> Floats:
        """A few random rows of each total, in order of the totals."""
        kept = np.vstack(self.kept)
        kept = kept[np.lexsort((kept[:, 1], kept[:, 0]))]
        return kept[
            np.arange(len(kept)) - np.searchsorted(kept[:, 0], kept[:, 0]) < MOST_DRAWN_ROWS
        ]

    def _shared(self) -> Floats:
        """For each total, the sum of the covariances of all pairs of its rows."""
        sums, dependence = self.sums, self.dependence
        every = (sums["deviations"] ** 2 - sums["variances"]) / self.target.n_effective
        # Some training rows are near to many, which alone gives scattered rows about `every`.
        near = self.near() * len(self.twins) / self.target.n_effective - every
        shared = np.max([every, near, *(pairs() for pairs in self.alike.values())], axis=0)
        shared += dependence.lean**2 * every * self.target.n_effective
        # Any batch has some remote rows. Only those beyond chance are taken to miss together.
        usual, n = np.sqrt(self.target.record.remote_shares), sums["rows"]
        chance = 4 * usual.var() * (n + n**2 / len(usual))
        beyond = np.maximum(1 - chance / (np.maximum(sums["remoteness"], 0) ** 2 + 1e-300), 0)
        together = np.maximum(sums["remote"], 0) ** 2 - sums["remote squared"]
        shared += beyond * np.maximum(together, 0)
        shared += (ASSUMED * sums["assumed"]) ** 2
        shared += self.around() if self.places else 0
        shared += sum(pairs() for pairs in self.moved)
        for tie, share, pairs in zip(dependence.ties, dependence.shares, self.tied, strict=True):
            found = pairs()
            if tie.grouped and not self.knows_groups:  # They are taken to be as large as before.
                found = np.minimum(found, (dependence.group_size - 1) * sums["loadings squared"])
            shared += share * found
        return np.asarray(shared)

    def _ends(self, levels: Floats) -> Floats:
        kept, draws, ends = self._sample(), _Draws(), []
        samples = np.split(kept[:, 2:], np.flatnonzero(np.diff(kept[:, 0])) + 1)
        for quantiles, shared, sums in zip(
            samples, self._shared(), self.sums.to_dict("records"), strict=True
        ):
            most = sums["deviations"] ** 2 - sums["variances"]  # if the rows moved as one
            shared = np.clip(shared, 0, max(most, 0))
            # A mean that was learnt from skewed rows has a skewed error, as has a common cause.
            skewness = 2 / np.sqrt(self.target.n_effective) + np.sqrt(shared / (most + 1e-300))
            skew = skewness * sums["skews"] / (sums["deviations"] + 1e-300)
            drawn = draws.of_own_errors(quantiles, sums["rows"], sums["variances"])
            drawn += draws.of_shared_error(shared, skew)
            ends.append(sums["mean"] + np.quantile(drawn, levels))
        return np.array(ends)

    def table(self, coverage: float) -> pd.DataFrame:
        levels = interval_levels(coverage)
        self.target.check_coverage(coverage)
        if not self.numbers:
            raise InputError("A total needs at least one row, and there are none.")
        outcomes, n_rows = self.target.calibration.outcomes, self.sums["rows"].to_numpy()
        ends, counts = self._ends(levels), n_rows[:, None]
        if (grid := outcomes.grid) is not None:
            first = grid.origin * (counts - 1) / grid.divisor
            ends = first + grid.value(grid.place(ends - first))
        lower, upper = np.clip(ends.T, *self.sums[["lowest", "highest"]].to_numpy().T) + 0.0
        found = {
            "prediction": self.sums["prediction"].to_numpy(),
            "lower": lower,
            "upper": upper,
            "rows": n_rows,
            "flagged": self.sums["flagged"].to_numpy(np.int64),
        }
        table = pd.DataFrame(found, pd.Index([*self.numbers]))
        each = map(table.index.get_level_values, reversed(range(table.index.nlevels)))
        return table.iloc[np.lexsort([pd.factorize(own, True, False)[0] for own in each])]


def _combined(labels: pd.DataFrame) -> pd.Series:
    """One label for each row."""
    if labels.shape[1] == 1:
        return labels.iloc[:, 0]
    cells = labels.astype(object).where(labels.notna(), None)
    return pd.Series([*cells.itertuples(index=False, name=None)], dtype=object)


def total_labels(new: NewRows, by: Any) -> pd.DataFrame:
    """A list is taken for names if each of them names a different column."""
    if by is None:
        return pd.Series(["total"] * len(new)).to_frame(None)
    names = [by]
    if isinstance(by, list | tuple) and by and all(isinstance(name, str) for name in by):
        known = set(pd.DataFrame(as_frame_or_numbers(new.X)).columns)
        if len(set(by)) == len(by) and (known >= set(by) or len(by) != len(new)):
            names = list(by)
    each = [row_values(new, name, "by").reset_index(drop=True) for name in names]
    return pd.concat(each, axis=1).set_axis(pd.Index([own.name for own in each], object), axis=1)


def row_values(new: NewRows, given: Any, what: str) -> pd.Series:
    """A column of the new rows by its name, or else `given`, which has a value for each row."""
    if np.ndim(given) == 0:
        table = pd.DataFrame(as_frame_or_numbers(new.X))
        if list(table.columns).count(given) != 1:
            raise InputError(f"{what}={given!r} must name one column of the new rows.")
        return table[given]
    if np.ndim(given) != 1 or len(given) != len(new):
        raise InputError(
            f"{what} must be a column's name, or a label for each of the {len(new):,} rows."
        )
    return given if isinstance(given, pd.Series) else pd.Series(list(given))


def numbered(labels: pd.Series, numbers: dict[Any, int]) -> Ints:
    """A number for each label, missing ones included. `numbers` gains those that are new."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    found = [numbers.setdefault(None if pd.isna(x) is True else x, len(numbers)) for x in distinct]
    return np.array(found, np.int64)[codes]
