"""The studies of Faires (2021), and one for each question that the thesis leaves open."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from surefoot.model import SurefootRegressor
from surefoot.regressors.forest import ForestRegressor
from surefoot.regressors.knn import KNNRegressor
from surefoot.regressors.linear_quantile import LinearQuantileRegressor
from surefoot.sparsity.estimator import SparsityTest
from surefoot.studies.parts import Ball, Beta, Box, Clusters, Noise, Uniform
from surefoot.studies.study import Study

# Each response's mean, its noise, and the true terms that the control is given.
RESPONSES = {
    "plane": ("6.75 + 10*x1 + 18.8*x2 + 41*x1*x2", Noise(3), "x1 * x2"),
    "complex": ("sin(10*x1) + x2^2", Noise(0.5), "sin(10*x1) + I(x2^2)"),
}
PREDICTORS: dict[str, Any] = {
    "normal": Clusters([[0.4, 0.4], [0.4, 0.6], [0.6, 0.4], [0.6, 0.6]], 0.1),
    "uniform": Uniform(),
    "beta": Beta(1 / 3, 3),
}
POINTS = {
    0.5: [[x, 0.5] for x in (0.5, 0.55, 0.59, 0.6, 0.61)],
    0.8: [[x, x] for x in (0.8, 0.7646, 0.7363, 0.7292, 0.7222)],
}
SCENARIOS = {
    "I": ("complex", "normal", 0.8),
    "II": ("complex", "uniform", 0.8),
    "III": ("plane", "normal", 0.5),
    "IV": ("plane", "uniform", 0.5),
    "V": ("complex", "normal", 0.5),
    "VI": ("complex", "uniform", 0.5),
}
OURS = {"surefoot": 1000, "adaptive test": 1000}


def _thesis_test(k: int = 30) -> SparsityTest:
    return SparsityTest("mean_distance", n_neighbors=k, scale=False)


def scenario(name: str) -> Study:
    """One of the six scenarios, with the thesis's four methods and ours."""
    response, predictors, centre = SCENARIOS[name]
    mean, noise, terms = RESPONSES[response]
    methods = {
        "quantile regression": LinearQuantileRegressor(terms, quantiles=[0.1, 0.9]),
        # The thesis gives no settings, so these are the usual ones for a regression forest.
        "quantile forest": ForestRegressor(min_samples_leaf=5, max_features=1),
        **{f"kNN {k}": KNNRegressor(k, quantile_method="linear", scale=False) for k in (30, 10)},
        "surefoot": SurefootRegressor(),
    }
    hole = Ball([centre, centre], 0.1)
    return Study(
        name,
        mean,
        POINTS[centre],
        methods,
        PREDICTORS[predictors],
        noise,
        [hole],
        most_replicates=OURS,
    )


def coverage() -> list[Study]:
    return [scenario(name) for name in SCENARIOS]


def power() -> list[Study]:
    across = [
        [x, 0.5]
        for x in (0.35, 0.38, 0.4, 0.41, 0.42, 0.43, 0.44, 0.45, 0.46, 0.471, 0.48, 0.49, 0.5)
    ]
    diagonal = [[x, x] for x in (0.194, 0.215, 0.23, 0.2364, 0.245, 0.255, 0.265, 0.275, 0.29, 0.3)]
    methods = {"thesis test": _thesis_test(), "adaptive test": SparsityTest()}
    return [
        Study(
            name,
            0,
            points,
            methods,
            PREDICTORS[name],
            holes=[Ball(points[-1], 0.1)],
            most_replicates=OURS,
        )
        for name, points in (("normal", across), ("uniform", across), ("beta", diagonal))
    ]


def _variant(name: str, **changes: Any) -> Study:
    """Scenario VI with something changed, and with both tests beside three regressors."""
    base = scenario("VI")
    methods = {method: base.methods[method] for method in ("quantile forest", "kNN 30", "surefoot")}
    methods |= {"thesis test": _thesis_test(), "adaptive test": SparsityTest()}
    points = [[x, 0.5] for x in (0.5, 0.55, 0.59, 0.65)]
    return replace(base, **{"name": name, "methods": methods, "points": points, **changes})


def _ball_of(share: float, d: int) -> dict[str, Any]:
    """A central ball that holds a share of the unit cube, and points from its centre outwards."""
    radius = (share * math.gamma(d / 2 + 1) / math.pi ** (d / 2)) ** (1 / d)
    points = [[0.5 + part * radius, *[0.5] * (d - 1)] for part in (0, 0.5, 0.9, 1.3)]
    return {"predictors": Uniform(d), "holes": [Ball([0.5] * d, radius)], "points": points}


def error() -> list[Study]:
    """Scenarios II and VI, each beside itself without the hole."""
    holed = [scenario(name) for name in ("II", "VI")]
    return [
        s for study in holed for s in (study, replace(study, name=f"{study.name} whole", holes=[]))
    ]


def rectangles() -> list[Study]:
    """A disc, a square and two slabs, all of one area."""
    side = math.sqrt(math.pi) / 10
    shapes = {
        "square": (side, side),
        "wide slab": (3 * side, side / 3),
        "tall slab": (side / 3, 3 * side),
    }
    return [_variant("disc")] + [
        _variant(name, holes=[Box([0.5 - w / 2, 0.5 - h / 2], [0.5 + w / 2, 0.5 + h / 2])])
        for name, (w, h) in shapes.items()
    ]


def dimensions() -> list[Study]:
    return [_variant(f"{d} dimensions", **_ball_of(0.03, d)) for d in (2, 3, 5)]


def sample_size() -> list[Study]:
    return [_variant(f"{n} rows", n_rows=n) for n in (250, 1000, 4000)]


def irrelevant() -> list[Study]:
    return [_variant(f"{m} irrelevant", predictors=Uniform(2 + m)) for m in (0, 5, 20)]


def neighbours() -> list[Study]:
    methods = {f"k = {k}": _thesis_test(k) for k in (1, 3, 10, 30, 100)}
    methods["adaptive test"] = SparsityTest()
    return [
        _variant(f"{d} dimensions", response=0, methods=methods, **_ball_of(0.03, d))
        for d in (2, 3, 5)
    ]


BUILT_IN: dict[str, Callable[[], list[Study]]] = {
    make.__name__.replace("_", "-"): make
    for make in (
        coverage,
        power,
        error,
        rectangles,
        dimensions,
        sample_size,
        irrelevant,
        neighbours,
    )
}
