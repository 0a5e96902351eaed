"""How large a row's error is likely to be: its noise, and more for its distance from the data.

It is one penalised regression on the sizes of left-out errors, from random folds and rehearsed
holes together. Sizes are mean absolute errors of the transformed target.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from surefoot.arrays import Floats, Ints
from surefoot.calibration.boosting import Boosted
from surefoot.calibration.cases import Cases
from surefoot.calibration.left_out import LeftOut
from surefoot.calibration.segments import segment_effects, segment_keys
from surefoot.stored import stored
from surefoot.terms import AVERAGE_ERRORS, DOUBT, FACTORS, RELATIVE, TARGET_DEVIATIONS

LEAST_SIZE = 1e-6  # A fit is no more exact than this, as its inputs are rounded.
LARGEST_PULL = 8.0  # A larger error, in sizes, counts by its logarithm, so that none can rule.
PRIOR_DEVIATION = 0.7  # of a slope's logarithm, and of a share's logit
# The next four were tuned on the carved main tables, the maps and tables drawn by lot.
HOLE_ROWS = 60  # The rows of one hole err together, and count as no more than so many.
HINDSIGHT = 1.15  # Real holes go worse than rehearsed ones, whose rows helped to choose the blend.
ORDINARY = 0.6  # This share of the ordinary rows is too near for a distance to widen it.
PRICE = 0.1  # in log likelihood, for each time that a slope widens an ordinary row


class Sizes(NamedTuple):
    noise: Floats
    remote: Floats

    @property
    def whole(self) -> Floats:
        return np.hypot(self.noise, self.remote)


def laplace(ratios: Floats) -> tuple[Floats, Floats]:
    """For errors over their sizes: the cost beside the size's logarithm, and its pull on that."""
    pulls = np.minimum(ratios, LARGEST_PULL)
    return pulls * (1 + np.log(np.maximum(ratios / LARGEST_PULL, 1))), pulls - 1


def _errors(rows: LeftOut) -> Floats:
    return np.abs(rows.z - rows.cases.centres) + LEAST_SIZE


def _usual_size(sizes: Floats, weights: Floats, highest: float) -> float:
    """Their mean, once they are held below their `highest` quantile."""
    return float(np.average(np.minimum(sizes, np.quantile(sizes, highest)), weights=weights))


def _usual(cases: Cases) -> dict[str, float]:
    """The median of each factor, and the distances that are `ORDINARY`."""
    found = {}
    for name, (values, _, kind) in cases.terms.items():
        if kind in FACTORS:
            found[name] = float(np.median(values[values > 0])) if values.any() else 1.0
        else:
            found[name] = float(np.quantile(values, ORDINARY))
    return found


@stored("scale")
@dataclass(frozen=True)
class Scale:
    """The sizes, from a row's terms `t`, their `usual` values `u`, and a `Sum`.

        noise = level * exp(sum) * sqrt(product of (1 - share + share * t / u))
        remote = exposure / usual_exposure * sqrt(sum of (slope * max(t - u, 0)) ** 2)

    So a size never falls as a row moves away from the data. Holes say nothing of distances beyond
    those that were `rehearsed`. There a term may have a share of its slope, which is `onward`.
    """

    level: float
    shares: dict[str, float]
    slopes: dict[str, float]
    usual: dict[str, float]
    usual_exposure: float
    rehearsed: dict[str, float] = field(default_factory=dict)
    onward: dict[str, float] = field(default_factory=dict)

    def _distances(self, cases: Cases, name: str) -> Floats:
        values = cases.terms[name].values
        beyond = np.maximum(values - self.rehearsed.get(name, np.inf), 0)
        return np.asarray(values - (1 - self.onward.get(name, 1)) * beyond)

    def _ratios(self, cases: Cases) -> Floats:
        ratios = [cases.terms[name].values / self.usual[name] for name in self.shares]
        return np.minimum(np.reshape(ratios, (len(ratios), len(cases.centres))).T, 1e12)

    def _excesses(self, cases: Cases) -> Floats:
        excesses = [self._distances(cases, name) - self.usual[name] for name in self.slopes]
        return np.clip(excesses * cases.exposures / self.usual_exposure, 0, 1e100).T

    def __call__(self, cases: Cases, sums: Floats) -> Sizes:
        shares, slopes = (np.array([*own.values()]) for own in (self.shares, self.slopes))
        factors = 1 + shares * (self._ratios(cases) - 1)
        most = [1 if cases.terms[name].kind == DOUBT else np.inf for name in self.shares]
        whole, noise = (own.prod(axis=1) for own in (factors, np.minimum(factors, most)))
        sizes = self.level * np.exp(sums)
        remote = sizes**2 * (whole - noise) + self._excesses(cases) ** 2 @ slopes**2
        return Sizes(sizes * np.sqrt(noise), np.sqrt(remote))


class _Observed(NamedTuple):
    """Left-out rows as the regression sees them. `errors` are absolute, and over `exp(sums)`."""

    errors: Floats
    ratios: Floats
    excesses: Floats
    weights: Floats
    prices: Floats

    @classmethod
    def of(cls, scale: Scale, rows: LeftOut, sums: Floats) -> "_Observed":
        factors = np.exp(-sums)
        errors = _errors(rows) * factors
        excesses = scale._excesses(rows.cases) * factors[:, None]
        return cls(errors, scale._ratios(rows.cases), excesses, rows.weights, PRICE * rows.weights)


def _likeliest(expected: Scale, seen: _Observed, only_slopes: bool = False) -> Scale:
    """The coefficients of greatest posterior density, under priors round the `expected` ones."""
    k = 1 + len(expected.shares)
    shares, slopes = [*expected.shares.values()], [*expected.slopes.values()]
    start = np.concatenate([[np.log(expected.level)], logit(shares), np.log(slopes)])
    precisions = np.append(0, np.full(len(start) - 1, PRIOR_DEVIATION**-2))
    total = seen.weights.sum()

    def cost(x: Floats) -> tuple[float, Floats]:
        shares = expit(x[1:k])
        factors = 1 + shares * (seen.ratios - 1)
        noise = np.exp(2 * x[0]) * factors.prod(axis=1)
        added = (seen.excesses * np.exp(x[k:])) ** 2
        variances = noise + added.sum(axis=1)
        costs, pulls = laplace(seen.errors / np.sqrt(variances))
        pulls *= seen.weights / variances
        widening = np.sqrt(variances / noise)
        charges = only_slopes * seen.prices * widening
        pulls -= charges / variances
        by_share = (pulls * noise) @ ((factors - 1) / factors) * (1 - shares) / 2
        gradient = precisions * (x - start) - np.concatenate(
            [[pulls @ noise], by_share, pulls @ added]
        )
        found = seen.weights @ (costs + np.log(variances) / 2) + precisions @ (x - start) ** 2 / 2
        return float((found + charges.sum()) / total), gradient / total

    limits = np.column_stack([start - 15, start + 15])
    if only_slopes:
        limits[:k] = start[:k, None]
    x = minimize(cost, start, jac=True, bounds=limits, tol=1e-11).x
    x = start + (x - start).round(3)
    return replace(
        expected,
        level=float(np.exp(x[0])),
        shares=dict(zip(expected.shares, expit(x[1:k]).tolist(), strict=True)),
        slopes=dict(zip(expected.slopes, np.exp(x[k:]).tolist(), strict=True)),
    )


def _expected(known: LeftOut) -> Scale:
    level = _usual_size(_errors(known), known.weights, 0.97)
    usual, shares, slopes = _usual(known.cases), {}, {}
    for name, (_, expected, kind) in known.cases.terms.items():
        if kind in FACTORS:
            shares[name] = expected
        elif kind == RELATIVE:
            slopes[name] = expected * level / usual[name]
        else:
            slopes[name] = expected * {AVERAGE_ERRORS: level, TARGET_DEVIATIONS: 1}[kind]
    return Scale(level, shares, slopes, usual, float(known.cases.exposures.mean()))


def _in_holes(scale: Scale, trees: Boosted, holes: LeftOut, baseline: LeftOut | None) -> _Observed:
    """Holes that were cut from other fits than the ordinary ones are held against a `baseline`."""
    factor = HINDSIGHT
    if baseline is not None:
        usual = _usual(baseline.cases)
        scale = replace(scale, usual=scale.usual | {name: usual[name] for name in scale.slopes})
        sizes = scale(baseline.cases, trees.for_left_out(baseline)).whole
        factor /= _usual_size(_errors(baseline) / sizes, baseline.weights, 0.99)
    seen = _Observed.of(scale, holes, trees.for_left_out(holes))
    weights = holes.weights * np.bincount(holes.rows)[holes.rows]
    weights *= np.minimum(HOLE_ROWS / np.bincount(holes.folds, weights)[holes.folds], 1)
    return seen._replace(errors=seen.errors * factor, weights=weights, prices=0 * weights)


def _expected_onward(scale: Scale, expected: Scale, holes: LeftOut) -> Scale:
    """Beyond the rehearsed distances, no slope is steeper than was expected."""
    rehearsed, onward = {}, {}
    for name, slope in scale.slopes.items():
        farthest = float(np.quantile(holes.cases.terms[name].values, 0.95))
        rehearsed[name] = max(farthest, scale.usual[name])
        onward[name] = min(expected.slopes[name] / slope, 1)
    return replace(scale, rehearsed=rehearsed, onward=onward)


def learn_scale(
    known: LeftOut, holes: LeftOut | None, baseline: LeftOut | None, n_levels: Ints, seed: int
) -> tuple[Scale, Boosted]:
    """Tables and trees find the noise that the terms leave, such as that of one site."""
    expected, nothing = _expected(known), np.zeros(len(known.z))
    scale = _likeliest(expected, _Observed.of(expected, known, nothing))
    ratios = _errors(known) / scale(known.cases, nothing).whole

    def loss(sums: Floats) -> tuple[Floats, Floats]:
        costs, pulls = laplace(ratios * np.exp(-sums))
        return costs + sums, pulls

    keys, held = segment_keys(known.cases.inputs, n_levels), np.minimum(ratios, LARGEST_PULL)
    trees = Boosted.of_tables(
        known, n_levels, lambda rows: segment_effects(keys[rows], held[rows], known.weights[rows])
    ).with_trees(known, loss, 1.0, seed)
    seen = _Observed.of(expected, known, trees.for_left_out(known))
    scale = _likeliest(expected, seen)
    if holes is None:
        return scale, trees
    carved = _in_holes(scale, trees, holes, baseline)
    seen = _Observed(*map(np.concatenate, zip(seen, carved, strict=True)))
    scale = _likeliest(replace(scale, slopes=expected.slopes), seen, only_slopes=True)
    return _expected_onward(scale, expected, holes), trees
