"""Three nested smooth fits that carry a trend into a gap: lines, curves and a surface.

Each is a ridge regression whose groups of features are shrunk by their own amounts. Rows arrive in
`Coordinates`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.blurring import blurred
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.mixed import MISSING_CODE
from surefoot.engine.correlations import ROUGH
from surefoot.engine.process import Covariance
from surefoot.engine.threads import map_blocks
from surefoot.learners.ridge import Design, Ridge
from surefoot.primitives.basis import CURVE, LINE, SURFACE, LinearBasis
from surefoot.primitives.expansion import KernelExpansion

MOST_LINEAR, MOST_SPLINES, MOST_IN_KERNEL = 300, 12, 24
N_KNOTS, CENTRES_PER_COLUMN, MOST_CENTRES = 12, 48, 256


class Trend(NamedTuple):
    """The `kernel` belongs to the surface alone."""

    basis: LinearBasis
    kernel: KernelExpansion

    def __call__(self, rows: Floats) -> Floats:
        """The three fits, `(n, 3)`."""

        def block(at: slice) -> Floats:
            fits = self.basis(rows[at])
            fits[:, SURFACE] += self.kernel(rows[at])
            return fits

        return np.vstack(map_blocks(block, len(rows), 2048, None))


def _whitening(penalty: Floats) -> Floats:
    """Columns `W` with `W' penalty W = I`, which turn a penalty into a plain ridge."""
    variances, axes = np.linalg.eigh(penalty)
    kept = variances > 1e-7 * variances.max()
    return np.asarray(axes[:, kept] / np.sqrt(variances[kept]))


def _spline(values: Floats, n_rows: int) -> tuple[Floats, Floats]:
    """Knots, and the mixing of a natural cubic spline on which a ridge penalises curvature."""
    n_knots = min(N_KNOTS, len(values), max(n_rows // 10, 3))
    knots = np.quantile(values, np.linspace(0, 1, n_knots))
    natural = null_space(np.vstack([np.ones(n_knots), knots]))
    bending = natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural
    return knots, natural @ _whitening(bending)


def basis_of(
    rows: Floats, n_categories: Ints, ranked: Ints, bends: bool = True, least: int = 1
) -> LinearBasis:
    """Of the `ranked` columns, the most relevant first. Without `bends` it has only lines."""
    numbers: list[int] = []
    indicators: list[tuple[int, int]] = []
    splines: dict[int, tuple[Floats, Floats]] = {}
    for j in ranked.tolist():
        if len(numbers) + len(indicators) >= MOST_LINEAR:
            break
        missing = np.isnan(rows[:, j])
        values = np.unique(rows[~missing, j])
        if n_categories[j]:
            indicators += [(j, int(code)) for code in values]
        elif len(values) > 1:
            numbers.append(j)
            if bends and len(splines) < MOST_SPLINES:
                places = values if least == 1 else np.unique(blurred(rows[~missing, j], least))
                if len(places) > 2:
                    splines[j] = _spline(places, len(rows))
        if missing.any() and len(values):
            indicators.append((j, MISSING_CODE))
    return LinearBasis(
        numbers=numbers,
        indicators=np.array(indicators, np.int64).reshape(-1, 2),
        bent=[*splines],
        knots=[knots for knots, _ in splines.values()],
        mixings=[mixing for _, mixing in splines.values()],
        multiplied=numbers[:4] if bends else [],
        largest_factor=4.0,
        coefficients=np.empty(0),
    )


def plain_matern(sources: Ints, stretches: Floats) -> Covariance:
    """With variance 1 and nothing added. `stretches` is one over each squared length."""
    return Covariance(ROUGH, sources, np.append([0, -np.inf, 0], np.log(stretches)), 0.0)


def _kernel(
    rows: Floats, coordinates: Coordinates, relevance: Floats, ranked: Ints, least: int
) -> KernelExpansion:
    """A process seen through some of the rows, or means of `least` (Williams & Seeger 2001).

    Its length along a column is one over the root of that column's relevance.
    """
    columns = ranked[:MOST_IN_KERNEL]
    space = coordinates.space(rows, columns)
    covariance = plain_matern(space.sources, relevance[columns] / relevance[columns].sum())
    kernel = KernelExpansion.empty(columns, space, None, covariance)
    n_centres = min(CENTRES_PER_COLUMN * len(columns) or 1, MOST_CENTRES, len(rows) // 2 + 1)
    chosen = np.random.default_rng(0).permutation(len(rows))[: n_centres * least]
    return replace(kernel, points=kernel.means_of(rows[chosen], least))


class TrendLearner(Design):
    """The features of some rows. Penalties are tuned once, and serve any subset of the rows."""

    def __init__(
        self,
        rows: Floats,
        weights: Floats,
        coordinates: Coordinates,
        relevance: Floats,
        shown: Bools,
        least: int = 1,
    ) -> None:
        ranked = np.argsort(-relevance, kind="stable")
        ranked = ranked[shown[ranked]]
        self.basis = basis_of(rows, coordinates.n_categories, ranked, least=least)
        self.kernel = kernel = _kernel(rows, coordinates, relevance, ranked, least)
        self.whitening = _whitening(kernel.covariance(kernel.points, kernel.points))
        of_kernel = kernel.covariance(kernel.view(rows), kernel.points) @ self.whitening
        super().__init__([*self.basis.blocks(rows), (SURFACE, of_kernel)], weights)

    def tune(self, z: Floats) -> list[Ridge]:
        curve = self.ridge(z, CURVE)
        return [self.ridge(z, LINE), curve, self.ridge(z, SURFACE, curve)]

    def trend(self, coefficients: Floats) -> Trend:
        n_plain = len(coefficients) - self.whitening.shape[1]
        dual = self.whitening @ coefficients[n_plain:, SURFACE]
        basis = replace(self.basis, coefficients=coefficients[:n_plain])
        return Trend(basis, replace(self.kernel, dual=dual))
