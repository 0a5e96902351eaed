"""Reasons and holes that someone who knows the table would agree with."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from surefoot import LinearRegressor, SparsityTest, SurefootRegressor
from surefoot.plots import SparsityMapDisplay

CONCRETE = Path(__file__).parents[2] / "examples" / "demo" / "concrete.csv"


def houses(n, seed):
    """People round an area, so that exact values leave narrow gaps beside the round ones."""
    rng = np.random.default_rng(seed)
    area = rng.normal(1500, 400, n)
    area = np.where(rng.random(n) < 0.6, area.round(-2), area.round())
    X = pd.DataFrame({"area": area, "age": rng.uniform(0, 80, n)})
    return X, area / 10 - X["age"] + rng.normal(0, 20, n)


def gap_widths(reasons):
    found = re.findall(r"area = \S+ is in a gap: \D+(\d+) and (\d+)", " ".join(reasons))
    return [int(high) - int(low) for low, high in found]


def test_only_a_wide_gap_is_a_reason():
    (X, y), (new, _) = houses(2000, 0), houses(2000, 1)
    assert min(gap_widths(SparsityTest().fit(X, y).explain(new)["reason"]), default=99) > 25
    kept, inside = ~X["area"].between(1410, 1590), new["area"].between(1410, 1590)
    found = SparsityTest().fit(X[kept], y[kept]).explain(new[inside])
    assert found["flagged"].all()
    assert min(gap_widths(found["reason"])) >= 180


def test_words_on_a_row_that_is_not_flagged_are_marked_as_a_remark():
    X, y = houses(300, 0)
    X["street"] = [f"street {k}" for k in np.random.default_rng(0).integers(250, size=300)]
    model = SurefootRegressor(LinearRegressor()).fit(X[:200], y[:200])
    new = pd.concat([X[200:], X[200:205].assign(area=9000)], ignore_index=True)
    for found in (model.assess(new), model.explain(new)):
        is_remark = found["reason"].str.startswith("remark, not flagged: ")
        assert is_remark.any()
        assert found["flagged"].any()
        assert is_remark.equals(~found["flagged"] & (found["reason"] != ""))


@pytest.fixture(scope="module")
def concrete():
    X = pd.read_csv(CONCRETE)
    y = X.pop("compressive_strength")
    return X, SparsityTest().fit(X, y)


def test_holes_lie_within_the_range_and_not_against_a_pile_of_rows(concrete):
    X, test = concrete
    holes = test.find_holes(10)
    assert len(holes)
    for low, high in zip(holes["low"], holes["high"], strict=True):
        assert all(X[name].min() <= low[name] < high[name] <= X[name].max() for name in low)
        assert low.get("fly_ash", 1) > 0 or len(low) == 1
    assert not holes["description"].str.contains(r"\de-").any()


def test_the_map_is_shaded_where_it_is_empty_and_nowhere_else(concrete):
    X, test = concrete
    shown = SparsityMapDisplay.from_estimator(test, ["cement", "fly_ash"])
    plt.close("all")
    sides = [np.ptp(grid) for grid in shown.grids]
    places = np.dstack(np.meshgrid(*shown.grids)).reshape(-1, 2)
    distances = cdist(places / sides, X[["cement", "fly_ash"]] / sides).min(axis=1)
    shaded = shown.p_values.ravel() < 0.05
    assert not shaded[distances < 0.02].any()
    assert shaded[distances > 0.08].all()


@pytest.mark.parametrize(("origin", "unit"), [((5, 45), 3), ((4e5, 5e6), 1e5)])
def test_a_map_of_clusters_has_round_holes_between_them(origin, unit):
    rng = np.random.default_rng(0)
    places = np.repeat(rng.random((10, 2)), 25, axis=0) + rng.normal(0, 0.015, (250, 2))
    names = ["lon", "lat"] if unit == 3 else ["x", "y"]
    X = pd.DataFrame(origin + unit * places, columns=names)
    model = SurefootRegressor(LinearRegressor(), location_columns=tuple(names))
    holes = model.fit(X, places.sum(axis=1) + rng.normal(0, 0.1, 250)).sparsity_test_.find_holes(2)
    assert holes["columns"].tolist() == [names] * 2
    for hole in holes.itertuples():
        radii = (pd.Series(hole.high) - pd.Series(hole.low)) / 2
        assert 0.6 < radii.iloc[0] / radii.iloc[1] < 1.6
        nearest = np.linalg.norm((X - pd.Series(hole.centre)) / radii, axis=1).min()
        assert nearest > 0.999


@pytest.mark.parametrize("n_in_a_town", [0, 400])
def test_evenly_scattered_samples_seldom_have_a_hole(n_in_a_town):
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        places = np.vstack([rng.random((150, 2)), rng.normal(0.4, 0.01, (n_in_a_town, 2))])
        X = pd.DataFrame(places, columns=[*"xy"])
        model = SurefootRegressor(LinearRegressor(), location_columns=("x", "y"))
        found.append(len(model.fit(X, X["x"] + X["y"] ** 2).sparsity_test_.find_holes()) > 0)
    assert sum(found) <= 4  # At 5% each, more would happen once in 400 times.
