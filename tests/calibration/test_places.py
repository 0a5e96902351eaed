import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import haversine_distances

from surefoot import (
    InputError,
    KNNRegressor,
    LinearRegressor,
    SurefootRegressor,
    interval_coverage,
    load,
    save,
)
from surefoot.columns.encoding import Columns
from surefoot.columns.location import Location
from surefoot.folds.places import place_blocks
from surefoot.plots import MapDisplay


def located(X, lonlat=None):
    columns, rows = Columns.learn(X)
    return Location.learn(columns, rows, [*X.columns[:2]], lonlat), rows


def clusters(rng, n=120):
    return pd.DataFrame(
        rng.uniform(size=(12, 2)).repeat(n // 12, 0) + rng.normal(0, 0.015, (n, 2)), columns=[*"xy"]
    )


def terrain(X, seed):
    a, b, phases = (
        np.random.default_rng(seed).normal(size=(3, 30, 1)) * np.geomspace(3, 40, 30)[:, None]
    )
    return np.geomspace(1, 0.1, 30) @ np.cos(a * X["x"].to_numpy() + b * X["y"].to_numpy() + phases)


@given(
    east=st.floats(-180, 360), north=st.sampled_from([-89.9, -45, 0, 70]),
    width=st.sampled_from([0.01, 2, 30, 180]), north_first=st.booleans(),
)  # fmt: skip
def test_distances_are_those_on_the_sphere(east, north, width, north_first):
    offsets = np.random.default_rng(0).uniform(-width, width, (2, 30))
    X = pd.DataFrame(
        {
            "Longitude": (east + offsets[0]) % 360 - 180,
            "site_lat": (north + offsets[1]).clip(-90, 90),
        }
    )
    location, rows = located(X.iloc[:, ::-1] if north_first else X)
    angles = haversine_distances(np.radians(X.iloc[:, ::-1]))[np.triu_indices(30, 1)]
    found = pdist(location.points(rows)) * location.unit
    assert_allclose(found, 2 * np.sin(angles / 2), rtol=0.003, atol=1e-8)


def test_a_plane_has_one_scale():
    X = pd.DataFrame(
        np.random.default_rng(0).normal(size=(20, 2)) * [1, 500] + 5e6, columns=["lon", "lat"]
    )
    location, rows = located(X)
    assert not location.on_sphere
    assert_allclose(pdist(location.points(rows)) * location.unit, pdist(X), atol=1e-5)


@given(seed=st.integers(0, 999), n=st.sampled_from([60, 600]))
def test_only_clustered_samples_form_blocks(seed, n):
    rng = np.random.default_rng(seed)
    assert place_blocks(*located(pd.DataFrame(rng.uniform(size=(n, 2)))), np.arange(n)) is None
    blocks = place_blocks(*located(clusters(rng, n)), np.arange(n) // 2)
    assert (blocks[::2] == blocks[1::2]).all()
    assert np.bincount(blocks).max() > 2


@pytest.mark.parametrize(("side", "n_depths"), [(3, 10), (5, 2), (8, 30)])
def test_samples_that_share_a_site_share_a_block(side, n_depths):
    sites = np.arange(side**2).repeat(n_depths)
    X = pd.DataFrame({"x": sites // side, "y": sites % side, "depth": np.arange(len(sites))})
    blocks = place_blocks(*located(X), np.arange(len(X)))
    assert pd.Series(blocks).groupby(sites).nunique().max() == 1
    assert blocks.max() >= 4
    assert place_blocks(*located(X), sites) is None  # They are left out together anyway.


@pytest.mark.parametrize("n_strays", [1, 3])
def test_mistyped_places_do_not_stretch_the_map(n_strays):
    X = pd.DataFrame(np.random.default_rng(0).uniform(size=(200, 2)))
    X.iloc[:n_strays] += 10
    assert place_blocks(*located(X), np.arange(200)) is None


def test_a_crowded_town_does_not_hide_the_countryside():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.vstack([rng.uniform(size=(150, 2)), rng.normal(0.5, 0.01, (30_000, 2))]))
    blocks = place_blocks(*located(X), np.arange(len(X)))
    assert len(np.unique(blocks[:150])) > 30


def test_a_crowded_town_does_not_spoil_the_countryside():
    def surface(X):
        return np.sin(6 * X[:, 0]) + np.cos(5 * X[:, 1]) + np.sin(17 * X.prod(axis=1)) / 2

    rng = np.random.default_rng(0)
    X = np.vstack([rng.uniform(size=(200, 2)), rng.normal(0.5, 0.01, (20_000, 2))])
    y, cells = surface(X) + 0.1 * rng.normal(size=len(X)), rng.uniform(size=(500, 2))
    models = (SurefootRegressor(location_columns=(0, 1)).fit(X[:n], y[:n]) for n in (200, None))
    alone, with_town = (np.abs(model.predict(cells) - surface(cells)).mean() for model in models)
    assert with_town < 2 * alone


def test_clusters_flatter_neither_the_errors_nor_the_intervals():
    found = []
    for seed in range(8):
        X = clusters(rng := np.random.default_rng(seed))
        cells = pd.DataFrame(rng.uniform(X.min(), X.max(), (300, 2)), columns=[*"xy"])
        model = SurefootRegressor(KNNRegressor(5), location_columns=("x", "y"), cv=3).fit(
            X, terrain(X, seed)
        )
        truth, quoted = terrain(cells, seed), model.left_out_predictions_ - model.left_out_response_
        ratio = np.abs(quoted).mean() / np.abs(model.predict(cells) - truth).mean()
        found.append([interval_coverage(truth, model.predict_interval(cells)), np.log(ratio)])
    means, errors = np.mean(found, axis=0), np.std(found, axis=0, ddof=1) / np.sqrt(8)
    assert means[0] > 0.9 - 3 * errors[0]
    assert abs(means[1]) < 0.2 + 3 * errors[1]


@pytest.mark.parametrize("n_cells", [60, 5000])
def test_a_band_is_compared_at_the_same_places(n_cells):
    rng = np.random.default_rng(0)
    samples = pd.DataFrame(rng.uniform(size=(150, 2)), columns=[*"xy"])
    cells = pd.DataFrame(rng.uniform(0, [2, 1], (n_cells, 2)), columns=[*"xy"])
    for table in (samples, cells):
        table["rain"] = 1 + 5 * table["x"]
    model = SurefootRegressor(LinearRegressor(), location_columns=("x", "y"))
    test = model.fit(samples, samples["rain"] + rng.normal(size=150)).sparsity_test_
    assert not test.check_batch(cells).shifts
    assert not test.check_batch(cells.assign(x=np.nan)).shifts
    [shift] = test.check_batch(cells.assign(rain=25.4 * cells["rain"])).shifts
    assert shift.factor == pytest.approx(25.4, rel=0.05)


def test_the_date_line_is_no_edge(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"lon": rng.uniform(170, 190, 90), "lat": rng.uniform(50, 60, 90)})
    y = np.sin(X["lon"] / 4) + X["lat"] / 5 + 0.02 * rng.normal(size=90)
    model = SurefootRegressor(location_columns=["lat", "lon"], cv=3).fit(
        X.assign(lon=(X["lon"] + 180) % 360 - 180), y
    )
    save(model, tmp_path / "m")
    new = pd.DataFrame({"lon": [179.99, -179.99, 180.01, 0, np.nan], "lat": 55})
    found = load(tmp_path / "m").assess(new)
    assert_allclose(found["prediction"][:3], np.sin(45) + 11, atol=0.1)
    assert found.iloc[1].tolist() == found.iloc[2].tolist()
    assert found["flagged"].tolist() == [False] * 3 + [True] * 2
    km = 6371 * haversine_distances(np.radians([[55, 0]]), np.radians(X[["lat", "lon"]])).min()
    assert (
        found["reason"][3] == f"this place is {round(km, -1):,.0f} km from the nearest training row"
    )
    with pytest.raises(InputError, match="latitude 'lat' is 95 in row 1"):
        model.predict(new.assign(lat=95))
    display = MapDisplay.from_estimator(model, new[:3], kind="width", ax=Figure().subplots())
    assert_allclose(display.values, (found["upper"] - found["lower"])[:3])
    assert np.ptp(display.ax_.dataLim.intervalx) < 21
    assert model.suggest(n=6)["lon"].abs().between(170, 180).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"location_columns": "area"}, "two columns"),
        ({"location_columns": ["area", "area"]}, "two different columns of numbers"),
        ({"location_columns": ["area", "town"]}, "two different columns of numbers"),
        ({"location_columns": ["area", "rooms"], "time_column": "area"}, "no other role"),
        ({"location_columns": ["rooms", "area"], "lonlat": True}, "latitude 'area'"),
        ({"location_columns": ["rooms", "area"], "lonlat": "no"}, "True, False or None"),
    ],
)
def test_a_bad_location_is_refused(mixed, settings, message):
    with pytest.raises(InputError, match=message):
        SurefootRegressor(LinearRegressor(), **settings).fit(*mixed)
