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
from surefoot.learners.ridge import Design, Ridge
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


class Fit(NamedTuple):
    """Each row's centre is nearly that of a fit without it. `doubts` are their standard errors."""

    coefficients: Floats
    centres: Floats
    doubts: Floats


def _solved(design: Design, ridge: Ridge, z: Floats) -> Fit:
    """Its doubts are for a noise of 1."""
    inverse = np.linalg.inv(design.gram + np.diag(ridge.penalties))
    coefficients = inverse @ (design.features.T @ (design.weights * z))
    variances = np.maximum(np.vecdot(design.features @ inverse, design.features), 0)
    left = np.maximum(1 - variances * design.weights, 0.05)
    return Fit(coefficients, z - (z - design.features @ coefficients) / left, np.sqrt(variances))


def log_sizes(design: Design, errors: Floats) -> Fit:
    """How the logarithm of the errors' size follows the features. Its mean is 0."""
    logs = np.log(np.abs(errors) + np.median(np.abs(errors)) / 10 + 1e-9)
    logs -= np.average(logs, weights=design.weights)
    return _solved(design, design.ridge(logs, SURFACE), logs)


def tobit(design: Design, seen: Seen) -> Fit:
    """It starts from the exact rows alone. Each step of Newton's method is a weighted ridge."""
    is_exact = seen.marks == EXACT
    z, curvatures, ridge = seen.z, is_exact + 1e-12, None
    for step in range(N_STEPS):
        own = design.reweighted(seen.weights * curvatures / seen.sizes**2)
        if step in TUNED_AT or ridge is None:
            is_line = design.tiers.max() == LINE
            ridge = own.from_both_ends(z, LINE) if is_line else own.ridge(z, SURFACE)
        found = _solved(own, ridge, z)
        fits = own.features @ found.coefficients
        size = CensoredLaw.learn("normal", found.centres, seen).usual_size * seen.sizes
        # How far each fit lies on the wrong side of its limit, and the inverse Mills ratio there.
        short = np.clip(seen.marks * (seen.z - fits) / size, -30, 30)
        ratios = np.exp(-short * short / 2 - np.log(2 * np.pi) / 2 - log_ndtr(-short))
        curvatures = np.where(is_exact, 1, ratios * (ratios - short)) + 1e-12
        z = np.where(is_exact, seen.z, fits + seen.marks * size / (ratios - short))
    return found._replace(doubts=found.doubts * np.median(size))
