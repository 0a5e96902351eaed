import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import surefoot as sf
from surefoot import plots


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def gapped():
    """A model of y = 3 x, with no x between 4 and 6."""
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 4, 100), rng.uniform(6, 10, 100))
    X, y = x[:, None], 3 * x + rng.normal(size=200)
    return sf.SurefootRegressor(sf.LinearRegressor()).fit(X, y), X, y


def marks(ax, label):
    return next(c for c in ax.collections if c.get_label() == label)


def test_the_band_is_the_models_and_is_hatched_in_the_gap(gapped, ax):
    model, X, y = gapped
    shown = plots.BandDisplay.from_estimator(model, X, y, coverage=0.8, ax=ax)
    x, line = ax.lines[0].get_data()
    assert (shown.ax_, shown.figure_) == (ax, ax.figure)
    assert_allclose(line, model.predict(x[:, None]))
    outline = marks(ax, "80% interval").get_paths()[0].vertices
    at_points = outline[np.isin(outline[:, 0], x), 1]
    assert set(at_points) == set(model.predict_interval(x[:, None], 0.8).ravel())
    hatched = marks(ax, "flagged").get_paths()
    assert any(path.contains_point((5, 15)) for path in hatched)
    assert not any(path.contains_point((2, 6)) for path in hatched)


def test_other_predictors_are_held_at_typical_values(mixed, ax):
    X, y = mixed
    model = sf.LinearRegressor().fit(X, y)
    shown = plots.BandDisplay.from_estimator(model, X, y, "town", ax=ax)
    towns = [label.get_text() for label in ax.get_xticklabels()]
    typical = {name: X[name].quantile(0.5, "lower") for name in ("area", "rooms", "sold", "slope")}
    rows = pd.DataFrame({**typical, "garden": False, "town": towns})
    assert sorted(towns) == ["Bath", "Ely", "York"]
    assert_allclose(shown.predictions, model.predict(rows))


def test_a_date_axis_holds_dates(mixed, ax):
    X, y = mixed
    plots.BandDisplay.from_estimator(sf.TreeRegressor().fit(X, y), X, y, "sold", ax=ax)
    assert_allclose(marks(ax, "training rows").get_offsets()[:, 0], date2num(X["sold"]))
    ax.figure.draw_without_rendering()
    assert "2021" in [label.get_text() for label in ax.get_xticklabels()]


def test_the_surface_of_a_pipeline(mixed, ax):
    X = mixed[0][["area", "town"]]
    prepare = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    y = 2 * X["area"] + 60 * (X["town"] == "Bath")
    model = make_pipeline(prepare, sf.LinearRegressor()).fit(X, y)
    shown = plots.SurfaceDisplay.from_estimator(model, X, ["area", "town"], ax=ax)
    bath = np.array([label.get_text() == "Bath" for label in ax.get_yticklabels()])
    assert_allclose(shown.predictions, 2 * shown.grids[0] + 60 * bath[:, None])


def test_the_map_shows_a_hole_and_the_rows_in_it(ax):
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (700, 2)) * [1, 50], columns=[*"ab"])
    test = sf.SparsityTest().fit(X[np.hypot(X["a"], X["b"] / 50) > 0.5])
    new = pd.DataFrame({"a": [0, 0.7, 1e9], "b": [0, 30, 0]})
    shown = plots.SparsityMapDisplay.from_estimator(test, ["a", "b"], X_new=new, ax=ax)
    (hole,) = ax.patches
    assert_allclose([hole.width, hole.height], [1, 50], rtol=0.2)
    assert_allclose(marks(ax, "new rows").get_offsets(), [[0.7, 30]])
    assert_allclose(marks(ax, "flagged new rows").get_offsets(), [[0, 0], [ax.get_xlim()[1], 0]])
    near = [np.abs(grid - at).argmin() for grid, at in zip(shown.grids, (0, 0), strict=True)]
    assert shown.p_values[near[1], near[0]] < 0.01


def test_intervals_are_in_order_of_prediction(gapped, ax):
    model, new = gapped[0], np.array([[8.0], [1], [5]])
    plots.IntervalsDisplay.from_estimator(model, new, [24, np.nan, 15], ax=ax)
    drawn = np.array(ax.collections[0].get_segments())[:, :, 1]
    assert_allclose(drawn, model.predict_interval(new)[[1, 2, 0]])
    assert marks(ax, "prediction, flagged").get_offsets()[:, 0].tolist() == [2]
    assert marks(ax, "actual").get_offsets()[:, 1].tolist() == [None, 15, 24]


def test_coverage_is_counted_in_each_band(ax):
    results = pd.DataFrame({"lower": 0, "upper": 1, "p_value": [0.001, 0.002, 0.05, 0.5, 0.9]})
    shown = plots.CoverageDisplay.from_predictions(results, [0.5, 2, 1, 3, np.nan], ax=ax)
    assert shown.table["rows"].to_dict() == {"below 0.01": 2, "0.05 to 0.2": 1, "0.2 or more": 1}
    assert ax.lines[0].get_ydata().tolist() == [0.5, 1, 0]


def test_the_weights_are_the_neighbours(ax):
    X, y = np.arange(6.0)[:, None], [9, 3, 5, 1, 0, 7]
    plots.WeightsDisplay.from_estimator(sf.KNNRegressor(2).fit(X, y), X, y, [[1.4]], ax=ax)
    assert marks(ax, "weight, by area").get_offsets().tolist() == [[1, 3], [2, 5]]
    assert marks(ax, "prediction").get_offsets().tolist() == [[1.4, 4]]


def test_the_variance_function_follows_the_noise(ax):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 5, (800, 1))
    y = X[:, 0] * rng.normal(size=800)
    plots.VarianceDisplay.from_estimator(sf.ConditionalVarianceRegressor().fit(X, y), X, y, ax=ax)
    x, std = ax.lines[0].get_data()
    assert_allclose(std[50:-50], x[50:-50], rtol=0.25)


def test_error_against_k_is_leave_one_out(gapped, ax):
    _, X, y = gapped
    shown = plots.TuningDisplay.from_estimator(sf.KNNRegressor(7).fit(X, y), X, y, ax=ax)
    nearest = np.abs(X - X.T).argsort(axis=1)[:, 1]
    assert_allclose(ax.lines[0].get_xydata()[0], [1, np.sqrt(np.mean((y - y[nearest]) ** 2))])
    assert shown.chosen == 7


def test_error_against_bandwidth_is_in_the_columns_units(gapped, ax):
    _, X, y = gapped
    model = sf.KernelRegressor(bandwidth=2).fit(X, y)
    shown = plots.TuningDisplay.from_estimator(model, X, y, ax=ax)
    assert_allclose(shown.values[[0, -1]], [0.25, 16])
    assert_allclose(shown.errors[[0, -1]], [1, y.std()], rtol=0.15)


def test_kernel_shapes(ax):
    def _own(X, Z):
        return np.abs(X - Z.T)

    plots.KernelDisplay.from_kernels([("gaussian", {"gamma": 2}), _own], ax=ax)
    x, y = ax.lines[0].get_data()
    assert_allclose(y, np.exp(-2 * x**2))
    assert [t.get_text() for t in ax.get_legend().get_texts()] == ["gaussian, gamma = 2", "_own"]


@pytest.mark.parametrize(
    ("cells", "question"),
    [
        ([9, 9, 1, 1, 1, 1], "≤ 5"),
        (["b", "c", "a", "a", "a", "a"], "is a"),
        ([1, 2, np.nan, np.nan, np.nan, np.nan], "is missing"),
        ([True, True, False, False, False, False], "is False"),
    ],
)
def test_rows_that_answer_yes_go_left(ax, cells, question):
    tree = sf.TreeRegressor(min_samples_leaf=2).fit(pd.DataFrame({"x": cells}), [9, 7, 1, 1, 1, 1])
    plots.TreeDisplay.from_estimator(tree, max_depth=1, ax=ax)
    boxes = sorted(ax.texts, key=lambda text: text.get_position())
    assert [box.get_text() for box in boxes] == [
        "1\nn = 4",
        "yes",
        f"x\n{question}",
        "no",
        "8\nn = 2",
    ]


def test_names_are_never_mathematics(ax):
    X = pd.DataFrame({r"$\nope{$": ["$^$", "_low"] * 20})
    y = pd.Series(np.arange(40.0), name="$ per $")
    plots.BandDisplay.from_estimator(sf.LinearRegressor().fit(X, y), X, y, ax=ax)
    ax.figure.savefig(image := io.StringIO(), format="svg")
    assert "_low" in image.getvalue()
    assert ax.get_ylabel() == r"\$ per \$"


def test_mistakes_are_named(gapped):
    model, X, y = gapped
    for message, draw in {
        "not among the columns": lambda: plots.BandDisplay.from_estimator(model, X, y, "z"),
        "needs 2 varying": lambda: plots.SparsityMapDisplay.from_estimator(model),
        "has no predict_std": lambda: plots.VarianceDisplay.from_estimator(model, X, y),
        "explains one row": lambda: plots.WeightsDisplay.from_estimator(model, X, y, X),
        "needs a TreeRegressor": lambda: plots.TreeDisplay.from_estimator(model),
        "lack prediction": lambda: plots.IntervalsDisplay.from_predictions(model.explain(X)),
    }.items():
        with pytest.raises(sf.InputError, match=message):
            draw()
