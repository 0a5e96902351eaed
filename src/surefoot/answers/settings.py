"""The supported rows that meet a specification, with a chance that allows for the search.

Of many rows, a search picks the one whose error happens to be kindest. So it is rehearsed on errors
drawn from a Gaussian process, and the luck that it has there is taken off every row's chance.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from surefoot.answers.proposals import nearby, proposals
from surefoot.answers.suggestions import covariance_of_means, task_of
from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.cells import CATEGORY, TEXT, collected
from surefoot.columns.encoding import Columns
from surefoot.columns.training import blanked
from surefoot.errors import InputError
from surefoot.estimator import row_labels
from surefoot.folds.copies import row_codes
from surefoot.forecasts.forecast import Forecast
from surefoot.learners.gaussian_process import factor_levels, on_all_rows
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.new_rows import NewRows
from surefoot.targets.target import Target
from surefoot.wording import short

N_ROUNDS, N_REFINED, N_NEARBY = 3, 12, 600
MOST_REHEARSED, N_REHEARSALS = 400, 300
LEAST_MISS, GREATEST_MARGIN = 1e-4, 8
APART = 0.1  # of a column's range: how much two of the settings must differ


class Limit(NamedTuple):
    """Target `k` must be at least this `value` if `sign` is 1, and at most if it is -1."""

    k: int
    sign: int
    value: float

    def checkable(self, target: Target) -> "Limit":
        """Where a censored target was never observed, nothing shows whether a limit is kept."""
        inner, outer = target.known_range[:: self.sign]
        if self.sign * (self.value - outer) > 0:
            raise InputError(
                f"{target.name} is censored, and nothing was observed beyond {short(outer)}. So "
                f"the data cannot show that any setting reaches {short(self.value)}."
            )
        return self._replace(value=self.sign * max(self.sign * self.value, self.sign * inner))

    def margins(self, target: Target, forecast: Forecast) -> Floats:
        """Each row's chance, as a z. Past the end of its curve, a normal law tells rows apart."""
        misses = (forecast.chance_below if self.sign > 0 else forecast.chance_above)(self.value)
        found = -ndtri(np.clip(misses, LEAST_MISS, 1 - LEAST_MISS))
        low, middle, high = forecast.quantiles([ndtr(-1), 0.5, ndtr(1)]).T
        far = 2 * self.sign * (middle - self.value) / np.maximum(high - low, 1e-100)
        found = np.where(misses > LEAST_MISS, found, np.clip(far, found, GREATEST_MARGIN))
        room = self.sign * (target.bounds[self.sign > 0] - self.value)
        if room < target.calibration.outcomes.step:
            found = np.minimum(found, ndtri(self._shown(target, forecast.mean())))
        return np.asarray(found)

    def _shown(self, target: Target, means: Floats) -> Floats:
        """The chance that left-out rows which looked no better have shown, with one more miss.

        A target that must sit on its bound, as a pass or a count of zero does, has no margin. Only
        the number of passes then speaks for a row.
        """
        record = target.left_out
        order = np.argsort(self.sign * record.means)
        passes = np.cumsum(np.append(0, self.sign * (record.y[order] - self.value) >= 0))
        ends = np.searchsorted(self.sign * record.means[order], self.sign * means, "right")
        sizes = np.unique(np.geomspace(1, len(order), 60).round().astype(np.int64))
        starts = np.maximum(ends[:, None] - sizes, 0)
        shares = (passes[ends, None] - passes[starts]) / (ends[:, None] - starts + 1)
        return np.asarray(np.maximum(shares.max(axis=1), LEAST_MISS))


def limits_of(at_least: Any, at_most: Any, names: list[str]) -> list[Limit]:
    found = []
    for sign, word, given in ((1, "at_least", at_least), (-1, "at_most", at_most)):
        if not isinstance(given, Mapping | None) and len(names) > 1:
            raise InputError(f"Say which target it is for, as in {word}={{{names[0]!r}: {given}}}.")
        by_name = given if isinstance(given, Mapping | None) else {names[0]: given}
        for name, value in (by_name or {}).items():
            if name not in names:
                raise InputError(f"{name!r} is not among the targets {names}.")
            if not isinstance(value, int | float | np.number) or not np.isfinite(value):
                raise InputError(f"{word} must be a number, and not {value!r}.")
            found.append(Limit(names.index(name), sign, float(value)))
    if not found:
        raise InputError("Give a specification: at_least, at_most or both.")
    for low in found:
        if any(
            high.k == low.k and low.sign > high.sign and low.value > high.value for high in found
        ):
            raise InputError(f"For {names[low.k]}, at_least is more than at_most.")
    return found


class Goal(NamedTuple):
    """To make a column or a target, at `place` among those, small. For large, `sign` is -1."""

    is_target: bool
    place: int
    sign: int

    @classmethod
    def of(cls, least: Any, most: Any, columns: Columns, targets: list[str]) -> "Goal | None":
        if least is not None and most is not None:
            raise InputError("Give minimise or maximise, and not both.")
        if (name := most if least is None else least) is None:
            return None
        sign = -1 if least is None else 1
        if name in targets:
            return cls(True, targets.index(name), sign)
        if columns.kinds[j := columns.find(name)] in (CATEGORY, TEXT):
            raise InputError(f"{name!r} holds no numbers, so it has no least or greatest value.")
        return cls(False, j, sign)


class Fixed:
    """Columns that are held at given values."""

    def __init__(self, columns: Columns, values: Mapping[str, Any]) -> None:
        self.columns = columns
        self.values = {columns.find(name): value for name, value in values.items()}
        for j, value in self.values.items():
            if columns.kinds[j] == CATEGORY and columns.encode_column(j, pd.Series([value])) < 0:
                raise InputError(f"{columns.names[j]!r} was never {value!r} in training.")

    def set(self, table: pd.DataFrame) -> pd.DataFrame:
        for j, value in self.values.items():
            table.isetitem(j, pd.Series([value]).repeat(len(table)).array)
        return table

    def among(self, candidates: Table) -> pd.DataFrame:
        """Those that have the values."""
        rows = self.columns.encode(candidates := collected(candidates))
        kept = np.ones(len(rows), np.bool_)
        for j, value in self.values.items():
            kept &= rows[:, j] == self.columns.encode_column(j, pd.Series([value]))
        table = pd.DataFrame(self.columns.select(candidates))
        return table.set_axis(row_labels(candidates, len(rows)))[kept]


class _Errors:
    """How the errors of one target's predictions go together."""

    def __init__(self, target: Target, columns: Columns) -> None:
        task = task_of(target, columns)
        self.coordinates, self.hidden = task.coordinates, [target.roles.exposure, *columns.texts]
        self.process, self.levels = on_all_rows(task), factor_levels(task)

    def _placed(self, rows: Floats) -> Floats:
        return np.clip(blanked(self.coordinates(rows), self.hidden), -1e6, 1e6)

    def shares(self, rows: Floats) -> Floats:
        """The standard deviation of the model's own error, over that of a new outcome's."""
        placed = self._placed(rows)
        variances = self.process.variances(placed) + self.levels.variances(placed)
        return np.asarray(np.sqrt(np.maximum(1 - self.process.covariance.noise / variances, 0)))

    def draws(self, rows: Floats, rng: np.random.Generator) -> Floats:
        """`(N_REHEARSALS, n)`, each with variance 1."""
        placed = self._placed(rows)
        variances, axes = np.linalg.eigh(
            covariance_of_means(self.process, self.levels.deviations(placed), placed)
        )
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        root /= np.linalg.norm(root, axis=0) + 1e-300
        return np.asarray(rng.normal(size=(N_REHEARSALS, len(rows))) @ root)


class Tried(NamedTuple):
    """Supported rows, at `places` among all. `margins` are each limit's chance, as a z."""

    places: Ints
    rows: Floats
    costs: Floats
    margins: Floats
    shares: Floats


def _all_met(margins: Floats) -> Floats:
    """At least this, however the targets go together."""
    return np.asarray(np.maximum(1 - ndtr(-margins).sum(axis=-1), 0))


@dataclass
class Search:
    """`new_rows` encodes a table for the model."""

    targets: list[Target]
    test: SparsityTest
    new_rows: Callable[[Table], NewRows]
    limits: list[Limit]
    goal: Goal | None
    chance: float

    def __post_init__(self) -> None:
        self.columns, self.known = self.test.columns_, self.test.rows_[self.test.reference_.used]
        self.limits = [own.checkable(self.targets[own.k]) for own in self.limits]
        self.errors = {own.k: _Errors(self.targets[own.k], self.columns) for own in self.limits}
        self.rng = np.random.default_rng(0)

    def _tried(self, table: Table) -> Tried:
        new = self.new_rows(table).tested_at_once(None)
        forecasts = [target.forecast(new, None) for target in self.targets]
        costs: Floats = np.zeros(len(new))
        if (goal := self.goal) is not None:
            values = forecasts[goal.place].mean() if goal.is_target else new.rows[:, goal.place]
            costs = goal.sign * values
        kept = np.flatnonzero(
            (new.tested(0, len(new)).p_values >= self.test.alpha) & ~np.isnan(costs)
        )
        margins = np.column_stack(
            [own.margins(self.targets[own.k], forecasts[own.k]) for own in self.limits]
        )
        shares = np.column_stack([self.errors[own.k].shares(new.rows) for own in self.limits])
        return Tried(kept, new.rows[kept], costs[kept], margins[kept], shares[kept])

    def _ranked(self, costs: Floats, chances: Floats) -> Ints:
        """Along the last axis: those likely enough by their cost, and then the rest by chance."""
        costs = np.where(chances >= self.chance, costs, np.inf)
        return np.lexsort((-chances.round(9), costs))

    def _chances(self, tried: Tried) -> Floats:
        """Less the luck that the rehearsed searches had."""
        if not len(tried.rows):
            return np.empty(0)
        some = self._ranked(tried.costs, _all_met(tried.margins + 2 * tried.shares))
        sure = np.flatnonzero(_all_met(tried.margins - tried.shares)[some] >= self.chance)
        some = some[: max(sure[0] + 1 if len(sure) else len(some), MOST_REHEARSED)]
        some = some[:: -(-len(some) // MOST_REHEARSED)]
        draws = {k: own.draws(tried.rows[some], self.rng) for k, own in self.errors.items()}
        luck = np.dstack([own.sign * draws[own.k] for own in self.limits])
        seeming = _all_met(tried.margins[some] + tried.shares[some] * luck)
        chosen = self._ranked(tried.costs[some], seeming)[:, 0]
        usual = np.maximum(luck[np.arange(N_REHEARSALS), chosen].mean(axis=0), 0)
        return _all_met(tried.margins - usual * tried.shares)

    def _apart(self, rows: Floats, ranked: Ints, n: int) -> Ints:
        """The first `n` that differ enough from those before."""
        ranges = np.fmax.reduce(self.known) - np.fmin.reduce(self.known)
        steps = np.where(self.columns.n_categories > 0, 0.5, APART * ranges)
        steps[self.columns.texts] = np.inf
        kept: list[int] = []
        while len(ranked) and len(kept) < n:
            kept.append(ranked[0])
            ranked = ranked[(np.abs(rows[ranked] - rows[ranked[0]]) > steps).any(axis=1)]
        return np.array(kept, np.int64)

    def among(self, candidates: pd.DataFrame, n: int) -> tuple[pd.DataFrame, Floats, float]:
        """The best `n` that are likely enough, their chances, and the greatest chance of any."""
        tried = self._tried(candidates)
        chances = self._chances(tried)
        ranked = self._ranked(tried.costs, chances)
        best = ranked[chances[ranked] >= self.chance][:n]
        return candidates.iloc[tried.places[best]], chances[best], float(chances.max(initial=-1))

    def anywhere(
        self, with_fixed: Callable[[pd.DataFrame], pd.DataFrame], n: int
    ) -> tuple[pd.DataFrame, Floats, float]:
        """`among` rows that fill the data's range, and then ever nearer to the best of those."""
        rows = proposals(self.known, self.columns.kinds, self.test.reference_.location)
        for turn in range(N_ROUNDS + 1):
            if (period := self.test.period_) is not None:  # The past cannot be run again.
                rows[:, period.column] = period.last
            rows = rows[np.unique(row_codes(rows), return_index=True)[1]]
            table = with_fixed(self.columns.decode(rows))
            tried = self._tried(table)
            chances = self._chances(tried)
            ranked = self._ranked(tried.costs, chances)
            if turn < N_ROUNDS and len(ranked):
                leading = rows[tried.places[self._apart(tried.rows, ranked, N_REFINED >> turn)]]
                more = nearby(leading, self.known, self.columns.kinds, N_NEARBY, 0.15 / 2**turn)
                rows = np.vstack([rows, more])
        best = self._apart(tried.rows, ranked[chances[ranked] >= self.chance], n)
        found = table.iloc[tried.places[best]].reset_index(drop=True)
        return found, chances[best], float(chances.max(initial=-1))


def nothing_meets(chance: float, best: float) -> str:
    found = "The data supports none of the settings that are allowed."
    if best >= 0:
        found = (
            f"No supported setting meets the specification with a chance of {chance:.0%}. The best "
            f"has {np.floor(100 * best):.0f}%."
        )
    return f"{found} More runs may help: suggest says where to make them."
