"""From a row's centre and noise to its curve of quantiles, on the transformed scale.

A centre plus a scaled error gives every row one shape, which knows no zeros and no limits. The
targets of left-out rows with a similar centre do know them, but are blind to all else. The two are
mixed by their left-out loss, and so are any quantiles of the predictor's own.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from surefoot.arrays import Floats
from surefoot.calibration.cases import Cases
from surefoot.calibration.left_out import LeftOut
from surefoot.calibration.quantiles import conformal_quantiles, steady_quantiles
from surefoot.calibration.scale import Sizes
from surefoot.columns.blurring import blurred
from surefoot.forecasts.curves import LEVELS
from surefoot.stored import stored

JUDGED = np.searchsorted(LEVELS, [0.01, 0.05, 0.15, 0.3, 0.5, 0.68, 0.84, 0.945, 0.989])
MOST_JUDGED_ROWS = 5000


def _by_centre(centres: Floats, z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Some rising centres, and at each the quantiles of `z` in a triangular window of ranks."""
    n_windows = max(round(weights.sum() ** (1 / 3)), 2)
    order = np.argsort(centres, kind="stable")
    reached = np.cumsum(weights[order]) - weights[order] / 2
    places = np.interp(centres, centres[order], reached) / weights.sum() * (n_windows - 1)
    knots, curves = [], []
    for k in range(n_windows):
        own = weights * np.maximum(1 - np.abs(places - k), 0)
        if (inside := own > 0).any():
            own = own[inside] * (own.sum() / (own**2 / weights).sum())
            knots.append(np.average(centres[inside], weights=own))
            curves.append(conformal_quantiles(z[inside], own, LEVELS))
    return np.array(knots), np.array(curves)


@stored("shape")
@dataclass(frozen=True)
class Shape:
    """`errors` is the curve of standardised errors, and `curves` those of the targets at `knots`.

    `weights` are those of the latter and of the predictor's own quantiles. `extremes` are the
    least and the greatest target.
    """

    errors: Floats
    knots: Floats
    curves: Floats
    weights: Floats
    extremes: Floats

    def _scaled(self, centres: Floats, noise: Floats) -> Floats:
        """A quiet row's rarest errors must not take a noisy row far past any target."""
        curves = centres[:, None] + np.outer(noise, self.errors)
        low = np.minimum(self.extremes[0], centres - 4 * noise)
        high = np.maximum(self.extremes[1], centres + 4 * noise)
        inside = np.clip(curves, low[:, None], high[:, None])
        return np.asarray(
            inside + noise[:, None] / 4 * np.arcsinh(4 * (curves - inside) / noise[:, None])
        )

    def _similar(self, centres: Floats) -> Floats:
        """Beyond the last knot, its curve moves with the centre."""
        places = np.interp(centres, self.knots, np.arange(len(self.knots)))
        low, high = (self.curves[side(places).astype(np.int64)] for side in (np.floor, np.ceil))
        beyond = centres - np.clip(centres, self.knots[0], self.knots[-1])
        return np.asarray(low + (places % 1)[:, None] * (high - low) + beyond[:, None])

    def __call__(self, cases: Cases, noise: Floats, similar: Floats | None = None) -> Floats:
        """`(n, len(LEVELS))`. Left-out rows bring `similar` curves that were made without them."""
        found = (1 - self.weights.sum()) * self._scaled(cases.centres, noise)
        if self.weights[0]:
            found += self.weights[0] * (
                self._similar(cases.centres) if similar is None else similar
            )
        if self.weights[1]:
            found += self.weights[1] * cases.quantiles
        return np.asarray(found)


def _least_loss(each: list[Floats], known: LeftOut, undo: Callable[[Floats], Floats]) -> Floats:
    """The mixture with the least pinball loss, plus half a standard error for luck."""
    some = slice(None, None, -(-len(known.y) // MOST_JUDGED_ROWS))
    judged = np.array([curves[some, JUDGED] for curves in each])
    y, weights, levels = known.y[some], known.weights[some], LEVELS[JUDGED]
    fifths = [own[::-1] for own in product(range(6), repeat=len(each)) if sum(own) == 5]
    mixtures = np.array(fifths) / 5

    def losses(mixture: Floats) -> Floats:
        misses = y[:, None] - undo(np.tensordot(mixture, judged, 1))
        pinball = np.maximum(levels * misses, (levels - 1) * misses)
        return np.asarray(pinball @ (levels * (1 - levels)) ** -0.5)

    changes = np.array([losses(mixture) for mixture in mixtures])
    changes = (changes - changes[0]) / (np.ptp(changes - changes[0]) + 1e-300)
    means = np.average(changes, axis=1, weights=weights)
    variances = np.average((changes - means[:, None]) ** 2, axis=1, weights=weights)
    return np.asarray(
        mixtures[np.argmin((means + np.sqrt(variances / weights.sum()) / 2).round(9))]
    )


def learn_shape(
    known: LeftOut, sizes: Sizes, unrounded: Floats, undo: Callable[[Floats], Floats]
) -> tuple[Shape, Floats]:
    """The shape, and the curves of the `known` rows.

    `unrounded` is their `z`, spread over what rounds to it. `undo` gives the target's values.
    """
    cases, weights = known.cases, known.weights
    standard: Floats = (known.z - cases.centres) / sizes.whole
    standard, z, unrounded = (blurred(own, known.least) for own in (standard, known.z, unrounded))
    errors = steady_quantiles(standard, weights, LEVELS)
    shape = Shape(
        errors,
        *_by_centre(cases.centres, unrounded, weights),
        np.zeros(2),
        np.array([z.min(), z.max()]),
    )
    scaled = shape(cases, sizes.noise)
    similar = scaled.copy()
    for part in np.unique(known.parts):
        if (rest := known.parts != part).any():
            knots, curves = _by_centre(cases.centres[rest], unrounded[rest], weights[rest])
            similar[~rest] = replace(shape, knots=knots, curves=curves)._similar(
                cases.centres[~rest]
            )
    each = [scaled, similar] + ([] if cases.quantiles is None else [cases.quantiles])
    shape = replace(shape, weights=np.append(_least_loss(each, known, undo), 0)[1:3])
    return shape, shape(cases, sizes.noise, similar)
