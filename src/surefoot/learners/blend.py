"""The default model: smooth trends and other parts, each with a weight."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from surefoot.arrays import Floats, Table
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import blanked
from surefoot.columns.transform import Transform
from surefoot.learners.following import Following
from surefoot.learners.learner import Disagreement, Prediction
from surefoot.learners.offsets import Offsets
from surefoot.learners.part import Base, Part
from surefoot.learners.plain_line import PlainLine
from surefoot.learners.trend import Trend
from surefoot.primitives.basis import CURVE, LINE, SURFACE, LinearBasis
from surefoot.primitives.expansion import KernelExpansion
from surefoot.stored import stored
from surefoot.terms import DIRECT, Term, Terms

SMOOTH = ("lines", "curves", "surface", "plain line")
PLAIN = SMOOTH.index("plain line")
STEEPEST = 1.25  # times the trend's change: the most that the plain line can make of it
# Tuned on the tails of tables drawn by lot: how soon a change fades, for each unit of error.
FADING = 2.0


def _faded(changes: Floats, rate: float) -> Floats:
    """A small change stays as it is. Beyond `1 / rate`, it grows only as a logarithm."""
    rate += 1e-9
    return np.asarray(np.arcsinh(rate * changes) / rate)


class Mixture(NamedTuple):
    """The weights of the `parts`, which are for all rows or for each, and of three `guesses`.

    Beyond the range of a column, the blend may stop at its value on the edge, go on with the trend,
    or do whatever between those two is nearest to the plain line. After the last time, a share of
    the series' pace is `followed`. The less that is, the sooner it fades.

    `error` and `line_error` are the left-out root mean squared errors of the blend and of its plain
    line. The smaller the first, the farther a trend is followed. The larger the second beside it,
    the less the line's opinion counts.

    The methods take the result of `Blend.each_part`.
    """

    parts: Floats
    guesses: Floats
    followed: float
    error: float = 0.0
    line_error: float = 1.0

    def _summed(self, columns: Floats) -> Floats:
        return np.asarray((self.parts[..., None] * columns).sum(axis=1).T)

    def each_guess(self, columns: Floats) -> Floats:
        """The centres that each would give, `(n, 3)`."""
        values, changes, onward = self._summed(columns)
        to_line = columns[:, PLAIN, :2].sum(axis=1) - values
        between = np.clip(to_line, *np.sort([0 * changes, STEEPEST * changes], axis=0))
        values = values + self.followed * _faded(onward, 12 * (1 - self.followed))
        guessed = np.column_stack([0 * changes, changes, between])
        return np.asarray(values[:, None] + _faded(guessed, FADING * self.error))

    def centres(self, columns: Floats) -> Floats:
        return np.asarray(self.each_guess(columns) @ self.guesses)

    def disagreement(self, columns: Floats) -> Disagreement:
        values, changes, _ = self._summed(columns)
        apart = columns[..., :2].sum(axis=2) - (values + changes)[:, None]
        among_parts = np.sqrt((self.parts * apart**2).sum(axis=1))
        credit = min(self.error / (self.line_error + 1e-9), 1)
        with_line = credit * _faded(np.abs(apart[:, PLAIN]), FADING * self.line_error)
        return Disagreement(among_parts, with_line, _faded(np.abs(changes), FADING * self.error))


@stored("blend")
@dataclass(frozen=True)
class Blend:
    """`weights` are those of the `SMOOTH` fits and then of the `parts`, which may be None.

    Beyond the training range, from `low` to `high`, a part stays at its value on the edge or at the
    end of its reach. A spline's last slope is too noisy to follow, so the trend goes on from there
    by the surface's mean slope over the outermost standard deviation. The fields from `guesses` to
    `line_error` are as in `Mixture`.

    `usual_variances` is the mean of `log_variances` over left-out rows.
    """

    coordinates: Coordinates
    transform: Transform
    basis: LinearBasis
    kernel: KernelExpansion
    line: PlainLine
    offsets: Offsets
    parts: dict[str, Part | Following | None]
    low: Floats
    high: Floats
    weights: Floats
    guesses: Floats
    followed: float
    error: float
    line_error: float
    usual_variances: Floats

    thread_safe = True

    @property
    def weights_by_name(self) -> dict[str, float]:
        return dict(zip([*SMOOTH, *self.parts], self.weights.tolist(), strict=True))

    def own_table(self, X: Table) -> None:
        return None

    def _near(self, rows: Floats, reach: float) -> Floats:
        return np.clip(rows, self.low - reach, self.high + reach)

    def _used(self, weights: Floats) -> dict[int, Part]:
        numbered = enumerate(self.parts.values(), len(SMOOTH))
        return {k: part for k, part in numbered if isinstance(part, Part) and weights[..., k].any()}

    @property
    def _following(self) -> dict[int, Following]:
        numbered = enumerate(self.parts.values(), len(SMOOTH))
        return {k: part for k, part in numbered if isinstance(part, Following)}

    def _base(self, encoded: Floats, edge: Floats) -> Base:
        shared = self.offsets(edge)
        fits = Trend(self.basis, self.kernel)(edge) + shared.totals[:, None]
        return Base(fits, shared.totals, shared.features, shared.in_time, encoded)

    def moved_on(self, encoded: Floats, y: Floats) -> "Blend":
        """With these rows in its series."""
        if not self._following:
            return self
        base, z = self._base(encoded, self._near(self.coordinates(encoded), 0)), self.transform(y)
        parts = {
            name: part.moved_on(z, base) if isinstance(part, Following) else part
            for name, part in self.parts.items()
        }
        return replace(self, parts=parts)

    def each_part(self, encoded: Floats, rows: Floats, weights: Floats) -> tuple[Floats, Terms]:
        """Each part's value, and its changes beyond its reach and in time, `(n, parts, 3)`.

        Also the terms for the scale. `rows` are the `encoded` ones in the coordinates. A part
        without weight is not worked out.
        """
        trend = Trend(self.basis, self.kernel)
        edge = self._near(rows, 0)
        base = self._base(encoded, edge)

        beyond = np.nan_to_num(blanked(rows - edge, [self.offsets.time]))
        distances = np.abs(beyond).max(axis=1)
        slopes = np.zeros(len(rows))
        if (out := distances > 0).any():
            inner = self._near(edge[out] - beyond[out] / distances[out, None], 0)
            slopes[out] = (base.fits[:, SURFACE] - base.offsets)[out] - trend(inner)[:, SURFACE]

        values = base.fits[:, [LINE, CURVE, SURFACE, *[LINE] * (1 + len(self.parts))]]
        reaches = np.zeros(values.shape[1])
        pooled = self.coordinates.pooled(rows)
        for k, part in self._used(weights).items():
            values[:, k] = part(self._near(pooled, part.reach), base)
            reaches[k] = part.reach
        changes = slopes[:, None] * np.maximum(distances[:, None] - reaches, 0)
        derived = self.coordinates.derived(encoded)
        at_edge, at_row = self.transform(self.line(derived)).T
        values[:, PLAIN] = at_edge
        stranded = self._stranded(derived)
        changes[:, PLAIN] = (at_row - at_edge) * (1 - stranded)
        terms = {"below a logarithm": Term(stranded, 3.0, DIRECT)}
        in_time = np.arange(values.shape[1]) != PLAIN
        onward = np.outer(self.offsets.onward(rows), in_time)
        for k, following in self._following.items():
            values[:, k], overruling, own = following.answer(base)
            values += np.outer(overruling, in_time) * (values[:, [k]] - values)
            onward *= np.outer(1 - overruling, np.arange(values.shape[1]) != k)
            # The pace of all the series cannot carry a steady one farther than it ever goes.
            reach = 2 * np.sqrt(own["series noise"].values * own["series horizon"].values)[:, None]
            onward = np.clip(onward, -reach, reach)
            terms |= own
        return np.dstack([values, changes, onward]), terms

    def log_variances(self, rows: Floats, weights: Floats) -> Floats:
        """Over the noise's: of each part that knows its own, and last of the offsets."""
        found = np.zeros((len(rows), len(self.weights) + 1))
        for k, part in self._used(weights).items():
            if part.levels is not None:
                found[:, k] = np.log(part.variances(self._near(rows, part.reach)))
        found[:, -1] = np.log(self.offsets(rows).variances)
        return found

    def _stranded(self, derived: Floats) -> Floats:
        """The plain line finds a product by logarithms. Past zero, its share has no answer."""
        below = self.line.axes.below_floors(derived)
        return np.asarray(below * self.weights[PLAIN] ** 2)

    def _weights_for(self, rows: Floats) -> Floats:
        """Between the levels of a design, no left-out row could judge the parts."""
        weights = np.tile(self.weights, (len(rows), 1))
        for k, part in self._used(np.ones(len(self.weights))).items():
            if part.levels is not None:
                shares = part.levels.between(rows)
                weights *= 1 - shares[:, None]
                weights[:, k] += shares
        return weights

    def predict(self, rows: Floats, table: Table | None) -> Prediction:
        placed = self.coordinates(rows)
        weights = self._weights_for(placed)
        # What a straight line earned on the levels of a design, it keeps between them.
        mixed = weights * (1 - self.weights[PLAIN]) / (1 - weights[:, [PLAIN]] + 1e-300)
        mixed[:, PLAIN] = self.weights[PLAIN]

        def variances() -> Floats:
            """A part that takes over adds only its variance beyond the usual."""
            logs = self.log_variances(placed, weights)
            taken_over = (weights - self.weights) * (logs - self.usual_variances)[:, :-1]
            return np.asarray(np.exp(logs @ np.append(self.weights, 1) + taken_over.sum(axis=1)))

        mixture = Mixture(mixed, self.guesses, self.followed, self.error, self.line_error)
        columns, terms = self.each_part(rows, placed, mixed)
        return Prediction(
            mixture.centres(columns),
            variances=variances,
            terms=terms,
            disagreement=mixture.disagreement(columns),
        )
