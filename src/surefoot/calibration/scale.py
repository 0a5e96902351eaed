"""How large a row's error is likely to be: its noise, and more for its distance from the data.

It is one penalised regression on the sizes of left-out errors, from random folds and rehearsed
holes together. Sizes are mean absolute errors of the transformed target.
"""

from dataclasses import dataclass, replace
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
from surefoot.terms import AVERAGE_ERRORS, DIRECT, DRIFT, EXPLAINED, FACTORS, NOISE, RELATIVE

LEAST_SIZE = 1e-6  # A fit is no more exact than this, as its inputs are rounded.
LARGEST_PULL = 8.0  # A larger error, in sizes, counts by its logarithm, so that none can rule.
PRIOR_DEVIATION = 0.7  # of a slope's logarithm, and of a share's logit
# The next five were tuned on the carved main tables, the maps and tables drawn by lot.
HOLE_ROWS = 60  # The rows of one hole err together, and count as no more than so many.
HINDSIGHT = 1.15  # Real holes go worse than rehearsed ones, whose rows helped to choose the blend.
ORDINARY = 0.6  # This share of the ordinary rows is too near for a distance to widen it.
CEILING = 1.5  # in standard deviations of the target: about the error of knowing nothing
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

    However far a row is, it errs little more than if nothing were known of it. So `remote` levels
    off below a ceiling, which rises as the centre leaves the middle of the targets.
    """

    level: float
    shares: dict[str, float]
    slopes: dict[str, float]
    usual: dict[str, float]
    usual_exposure: float

    def _ratios(self, cases: Cases) -> Floats:
        ratios = [cases.terms[name].values / self.usual[name] for name in self.shares]
        return np.minimum(np.reshape(ratios, (len(ratios), len(cases.centres))).T, 1e12)

    def _excesses(self, cases: Cases) -> Floats:
        excesses = [cases.terms[name].values - self.usual[name] for name in self.slopes]
        return np.clip(excesses * cases.exposures / self.usual_exposure, 0, 1e100).T

    def __call__(self, cases: Cases, sums: Floats) -> Sizes:
        shares, slopes = (np.array([*own.values()]) for own in (self.shares, self.slopes))
        factors = 1 + shares * (self._ratios(cases) - 1)
        kinds = np.array([cases.terms[name].kind for name in self.shares], str)
        usual = np.minimum(factors, 1)
        variances = (self.level * np.exp(sums)) ** 2
        noise = variances * np.where(kinds == NOISE, factors, usual).prod(axis=1)
        doubted = variances * np.where(kinds == DRIFT, usual, factors).prod(axis=1)
        drift = variances * factors.prod(axis=1) - doubted
        remote = doubted - noise + self._excesses(cases) ** 2 @ slopes**2
        ceiling = CEILING**2 + (cases.centres / 2) ** 2 + noise
        return Sizes(np.sqrt(noise), np.sqrt(remote / np.hypot(1, remote / ceiling) + drift))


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
    explained = float(np.clip(known.cases.centres.std(), 0.1, 1))
    units = {AVERAGE_ERRORS: level * explained, EXPLAINED: explained, DIRECT: 1}
    usual, shares, slopes = _usual(known.cases), {}, {}
    for name, (_, expected, kind) in known.cases.terms.items():
        if kind in FACTORS:
            shares[name] = expected
        elif kind == RELATIVE:
            slopes[name] = expected * level / usual[name]
        else:
            slopes[name] = expected * units[kind]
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
    return _likeliest(replace(scale, slopes=expected.slopes), seen, only_slopes=True), trees
