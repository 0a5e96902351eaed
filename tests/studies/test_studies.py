from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from surefoot import InputError, KNNRegressor, LinearRegressor, SparsityTest
from surefoot.studies import BUILT_IN, Ball, Box, Noise, Study, Uniform, read_study, simulate
from surefoot.studies.replicates import Moments

EXAMPLE = Path(__file__).parents[2] / "examples" / "study.toml"


class Fixed:
    """Always the interval from -1 to 1; it fails if the first response is above `limit`."""

    def __init__(self, limit=np.inf):
        self.limit = limit

    def fit(self, X, y):
        if y[0] > self.limit:
            raise RuntimeError("too high")

    def predict_interval(self, X, coverage):
        return np.tile([-1.0, 1.0], (len(X), 1))


def small(**changes):
    methods = {"knn": KNNRegressor(10), "test": SparsityTest("mean_distance")}
    study = Study(
        "s", "x1", [[0.5, 0.5], [0.9, 0.5]], methods, holes=[Ball([0.5, 0.5], 0.2)], n_rows=80
    )
    return replace(study, **changes)


@pytest.mark.parametrize(
    ("noise", "law"),
    [
        (Noise(0.5), stats.norm(0, 0.5)),
        (Noise("x1", "t", df=4), stats.t(4, 0, 0.5)),
        (Noise(2, "exponential"), stats.expon(-2, 2)),
    ],
)
def test_coverage_and_its_standard_error_have_their_closed_forms(noise, law):
    study = small(methods={"fixed": Fixed()}, noise=noise)
    table = simulate(study, 400, n_jobs=1).table.query("point == 1").set_index("measure")
    exact, seen = law.cdf(0.5) - law.cdf(-1.5), table.loc["coverage", "value"]
    assert table.loc["exact_coverage", "value"] == pytest.approx(exact)
    assert table.loc["coverage", "standard_error"] == pytest.approx(
        np.sqrt(seen * (1 - seen) / 399)
    )
    assert seen == pytest.approx(exact, abs=3.5 * np.sqrt(exact * (1 - exact) / 400))
    assert table.loc["width", ["value", "depth", "x1"]].tolist() == [2, 0.2, 0.5]


def test_training_coverage_in_sample_and_left_out():
    """Of 10 values that owe nothing to x, type 7 holds 8 of its own, and 7.2 in 11 of new ones."""
    study = small(response=0, methods={"knn": KNNRegressor(10, quantile_method="linear")})
    table = simulate(study, 150, n_jobs=1).table.set_index("measure")
    inside, outside = (table.loc[f"training_coverage_{k}"] for k in ("in_sample", "left_out"))
    assert inside["value"] == pytest.approx(0.8, abs=3.5 * inside["standard_error"])
    assert outside["value"] == pytest.approx(7.2 / 11, abs=0.01 + 3.5 * outside["standard_error"])


@given(st.lists(st.lists(st.floats(-100, 100), min_size=1, max_size=5), min_size=1, max_size=5))
def test_moments_merge_as_one_sample(pieces):
    total = Moments()
    for piece in pieces:
        part = Moments()
        for value in piece:
            part.merge(Moments(1, {"v": value}))
        total.merge(part)
    values = np.concatenate(pieces)
    assert_allclose(
        [total.means["v"], total.squares["v"]],
        [values.mean(), values.var() * len(values)],
        atol=1e-8,
    )


def test_holes_are_empty_and_unnamed_predictors_are_drawn():
    study = small(
        predictors=Uniform(4), holes=[Box([0, 0], [0.5, 0.4]), Ball([0.8], 0.1)], n_rows=3000
    )
    X, _, _, train, _, points = study.draw(0, 0)
    assert len(X[train]) == pytest.approx(3000 * 0.6, abs=3.5 * np.sqrt(3000 * 0.24))
    assert not (((X[:, 0] < 0.5) & (X[:, 1] < 0.4)) | (np.abs(X[:, 0] - 0.8) < 0.1))[train].any()
    assert X[points, :2].tolist() == study.points
    assert (X[points, 2:] != study.draw(0, 1).X[-2:, 2:]).all()


def test_a_failure_is_counted_and_the_rest_goes_on():
    study = small(response=0, methods={"fixed": Fixed(limit=0.5), "line": LinearRegressor()})
    results, expected = (
        simulate(study, 40, n_jobs=1),
        sum(study.draw(0, r).y[0] > 0.5 for r in range(40)),
    )
    assert results.failures.to_numpy().tolist() == [
        ["s", "fixed", "RuntimeError: too high", expected]
    ]
    counts = results.table.groupby("method")[["replicates", "failed"]].first()
    assert counts.to_numpy().tolist() == [[40 - expected, expected], [40, 0]]


def test_a_stopped_run_resumes_to_the_same_result_on_any_workers(tmp_path):
    def stop_midway(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(small(), 45, folder=tmp_path, n_jobs=1, progress=stop_midway)
    (tmp_path / "pieces" / "0-0-0.json").write_text('{"count": 2, "me')
    told = []
    resumed = simulate(small(), 45, folder=tmp_path, n_jobs=2, progress=lambda *n: told.append(n))
    assert (told[0], told[-1]) == ((45, 90), (90, 90))
    pd.testing.assert_frame_equal(
        resumed.table, simulate(small(), 45, n_jobs=1).table, check_exact=True
    )


@pytest.mark.parametrize(
    ("study", "settings", "named"),
    [
        (small(), {"seed": 1}, r"seed \(0 there, 1 now\)"),
        (small(), {"replicates": 3}, "replicates"),
        (small(response=lambda X: X[:, 1]), {}, "the design of s"),
        (small(methods={"knn": KNNRegressor(11)}), {}, "the methods of s"),
    ],
)
def test_resuming_with_other_settings_is_refused(tmp_path, study, settings, named):
    simulate(small(), 2, folder=tmp_path, n_jobs=1)
    with pytest.raises(InputError, match=named):
        simulate(study, **{"replicates": 2, **settings}, folder=tmp_path, n_jobs=1)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        simulate(small(), 2, folder=tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sin(6*x1)", "__import__('os')", "but not __import__"),
        ("2*x2", "2*x7", "only x1 to x3"),
        ("n_rows", "rows", "unexpected setting 'rows'"),
        ('"KNNRegressor"', '"load"', "class of methods.neighbours must be one of"),
        ("high = [0.65, 0.8]", "high = [0.1, 0.8]", "high corner above"),
        ("0.1 + 0.2*x1", "x1 - 0.5", "must be above 0"),
        ("[noise]", "[noise", "line 11"),
    ],
)
def test_mistakes_in_a_study_file_are_named(tmp_path, old, new, message):
    (tmp_path / "s.toml").write_text(EXAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_study(tmp_path / "s.toml")


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_studies_run(name):
    results = simulate(BUILT_IN[name]()[0], 1, n_jobs=1)
    assert results.failures.empty
    assert set(results.table["method"]) == set(results.studies[0].methods)
