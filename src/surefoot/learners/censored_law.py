"""The law of a target about its centres, learnt from exact values and from limits alike."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_ndtr, logit, ndtr, ndtri

from surefoot.arrays import Floats, Ints
from surefoot.columns.marks import AT_LEAST, AT_MOST, EXACT


def _tame(u: Floats) -> Floats:
    return np.asarray(np.exp(np.minimum(u, 3)) * (1 + np.maximum(u - 3, 0)))


# Each family's log density, log chance below, log chance above, chance below and quantile. The last
# is that of the logarithm of a Weibull life.
FAMILIES = {
    "normal": (
        lambda u: -u * u / 2 - np.log(2 * np.pi) / 2,
        log_ndtr,
        lambda u: log_ndtr(-u),
        ndtr,
        ndtri,
    ),
    "logistic": (
        lambda u: log_expit(u) + log_expit(-u),
        log_expit,
        lambda u: log_expit(-u),
        expit,
        logit,
    ),
    "extreme value": (
        lambda u: u - _tame(u),
        lambda u: np.log(-np.expm1(-_tame(np.maximum(u, -30)))) + np.minimum(u + 30, 0),
        lambda u: -_tame(u),
        lambda u: -np.expm1(-_tame(u)),
        lambda p: np.log(-np.log1p(-p)),
    ),
}
N_BINS, PRIOR_ROWS = 20, 60
# The log size of the errors changes by about this much for each standard deviation of the centres.
USUAL_TILT = 0.15
NEAREST = 1e-9  # to a chance of 0 or 1


@dataclass(frozen=True)
class Seen:
    """Transformed targets, some only limits. Their errors are in proportion to `sizes`."""

    z: Floats
    marks: Ints
    weights: Floats
    sizes: Floats | float = 1.0


def _log_likelihoods(family: str, u: Floats, marks: Ints) -> Floats:
    found = np.empty(len(u))
    for mark, formula in zip((EXACT, AT_MOST, AT_LEAST), FAMILIES[family], strict=False):
        found[marks == mark] = formula(u[marks == mark])
    return found


@dataclass(frozen=True)
class CensoredLaw:
    """`z = a + b * centre + exp(c + d * tilt) * error`, with those four `coefficients`.

    The tilt is the centre held within `span`, in standard deviations. Each of `N_BINS` even
    stretches of the family's chances has one of the `masses`, which mend the family's shape.
    """

    family: str
    coefficients: Floats
    span: Floats
    masses: Floats
    likelihood: float

    @classmethod
    def learn(cls, family: str, centres: Floats, seen: Seen) -> "CensoredLaw":
        """By maximum likelihood, with even masses. That is Tobit's law, or a failure time's."""
        is_exact, total = seen.marks == EXACT, seen.weights.sum()
        span = np.quantile(centres[is_exact] if is_exact.any() else centres, [0.02, 0.98])
        errors = ((seen.z - centres) / seen.sizes)[is_exact | (seen.marks * (seen.z - centres) > 0)]
        start = np.array([0, 1, np.log(np.sqrt(errors @ errors / (len(errors) + 1)) + 1e-6), 0])
        law = cls(family, start, span, np.full(N_BINS, 1 / N_BINS), 0.0)
        tilts, precisions = law._tilts(centres), np.array([0, 4, 0, USUAL_TILT**-2])
        unit = np.array([np.exp(start[2]), np.exp(start[2]), 1, 1])

        def cost(steps: Floats) -> tuple[float, Floats]:
            x = start + steps * unit
            middles, sizes = replace(law, coefficients=x).placed(centres, seen.sizes)
            u = (seen.z - middles) / sizes
            found = _log_likelihoods(family, u, seen.marks)
            slopes = seen.weights * (_log_likelihoods(family, u + 1e-6, seen.marks) - found) / 1e-6
            by_middle, by_size = slopes / sizes, slopes * u + seen.weights * is_exact
            gradient = [by_middle.sum(), by_middle @ centres, by_size.sum(), by_size @ tilts]
            value = seen.weights @ (is_exact * np.log(sizes) - found)
            value += precisions @ (x - start) ** 2 / 2
            return float(value / total), (gradient + precisions * (x - start)) * unit / total

        limits = [(-50, 50), (-50, 50), (-6, 3), (-1, 1)]
        found = minimize(cost, np.zeros(4), jac=True, bounds=limits, tol=1e-8)
        x = start + found.x.round(3) * unit
        return replace(law, coefficients=x, likelihood=round(-float(found.fun), 5))

    @property
    def usual_size(self) -> float:
        return float(np.exp(self.coefficients[2]))

    def _tilts(self, centres: Floats) -> Floats:
        inside = np.clip(centres, *self.span) - self.span.mean()
        return np.asarray(4 * inside / (np.ptp(self.span) + 0.1))

    def placed(self, centres: Floats, sizes: Floats | float = 1.0) -> tuple[Floats, Floats]:
        """The location and the scale of each row."""
        a, b, c, d = self.coefficients
        return a + b * centres, sizes * np.exp(c + d * self._tilts(centres))

    def with_masses(self, centres: Floats, seen: Seen) -> "CensoredLaw":
        """By the self-consistency of Turnbull (1976), which for one side is Kaplan and Meier's."""
        middles, sizes = self.placed(centres, seen.sizes)
        places = FAMILIES[self.family][3]((seen.z - middles) / sizes) * N_BINS
        places = np.clip(places, 1e-3, N_BINS - 1e-3)[:, None]
        below, marks = np.clip(places - np.arange(N_BINS), 0, 1), seen.marks[:, None]
        possible = np.select(
            [marks == AT_MOST, marks == AT_LEAST], [below, 1 - below], places // 1 == range(N_BINS)
        )
        masses = self.masses
        for _ in range(30):
            counts = masses * ((seen.weights / (possible @ masses)) @ possible)
            masses = (counts + PRIOR_ROWS / N_BINS) / (counts.sum() + PRIOR_ROWS)
        return replace(self, masses=masses)

    def between(
        self, middles: Floats, sizes: Floats, low: Floats, high: Floats, shares: Floats
    ) -> Floats:
        """The quantiles at these `shares` of each row's law, given that it lies within its ends."""
        *_, chance, quantile = FAMILIES[self.family]
        even, mended = np.linspace(0, 1, N_BINS + 1), np.append(0, np.cumsum(self.masses))
        first, last = (
            np.interp(chance(np.clip((end - middles) / sizes, -50, 50)), even, mended)
            for end in (low, high)
        )
        levels = np.interp(first + shares * (last - first), mended, even)
        found = middles + sizes * quantile(np.clip(levels, NEAREST, 1 - NEAREST))
        return np.asarray(np.clip(found, low, high))
