"""Smooth fits to a target of which some values are only limits: penalised Tobit regressions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from surefoot.arrays import Floats, Ints
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.marks import EXACT
from surefoot.learners.censored_law import CensoredLaw, Seen
from surefoot.learners.plain_line import LineAxes
from surefoot.learners.ridge import Design
from surefoot.learners.trend import TrendLearner, basis_of
from surefoot.primitives.basis import LINE, SURFACE

N_STEPS, TUNED_AT = 6, (0, 2, 4)


class Form(NamedTuple):
    """The features of some rows, and the fit to all the rows that coefficients for those give."""

    design: Design
    for_all: Callable[[Floats], Floats]


def forms(
    rows: Floats, weights: Floats, some: Ints, coordinates: Coordinates, relevance: Floats
) -> Iterator[Form]:
    """Plain lines, which alone carry an exact relation past the limits, and a surface."""
    derived, n_categories = coordinates.derived(rows), coordinates.n_categories
    ranked = np.argsort(-relevance, kind="stable")
    numbers = np.flatnonzero((n_categories == 0) & ~np.isnan(derived[some]).all(axis=0))

    def line(axes: LineAxes) -> Form:
        basis = basis_of(axes(derived[some]), n_categories, ranked, bends=False)
        design = Design(basis.blocks(axes(derived[some])), weights[some])
        return Form(design, lambda own: replace(basis, coefficients=own)(axes(derived)))

    yield line(LineAxes.learn(derived[some], numbers, logged=False))
    if (logged := LineAxes.learn(derived[some], numbers, logged=True)).floors.any():
        yield line(logged)
    placed, shown = coordinates(rows), np.ones(len(relevance), np.bool_)
    smooth = TrendLearner(placed[some], weights[some], coordinates, relevance, shown)
    yield Form(smooth, lambda own: smooth.trend(np.tile(own[:, None], 3))(placed)[:, SURFACE])


def tobit(design: Design, seen: Seen) -> tuple[Floats, Floats]:
    """The coefficients, and each row's centre as a fit without it would nearly give.

    It starts from the exact rows alone. Each step of Newton's method is a weighted ridge.
    """
    is_exact = seen.marks == EXACT
    z, curvatures, ridge = seen.z, is_exact + 1e-12, None
    for step in range(N_STEPS):
        own = design.reweighted(seen.weights * curvatures)
        if step in TUNED_AT or ridge is None:
            is_line = design.tiers.max() == LINE
            ridge = own.from_both_ends(z, LINE) if is_line else own.ridge(z, SURFACE)
        inverse = np.linalg.inv(own.gram + np.diag(ridge.penalties))
        coefficients = inverse @ (own.features.T @ (own.weights * z))
        fits = own.features @ coefficients
        leverages = np.vecdot(own.features @ inverse, own.features) * own.weights
        centres = z - (z - fits) / np.maximum(1 - leverages, 0.05)
        size = CensoredLaw.learn("normal", centres, seen).usual_size
        # How far each fit lies on the wrong side of its limit, and the inverse Mills ratio there.
        short = np.clip(seen.marks * (seen.z - fits) / size, -30, 30)
        ratios = np.exp(-short * short / 2 - np.log(2 * np.pi) / 2 - log_ndtr(-short))
        curvatures = np.where(is_exact, 1, ratios * (ratios - short)) + 1e-12
        z = np.where(is_exact, seen.z, fits + seen.marks * size / (ratios - short))
    return coefficients, centres
