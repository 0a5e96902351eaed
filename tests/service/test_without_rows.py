"""A model that keeps no rows: what its file and its answers give away, and what it still does."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import surefoot as sf
from surefoot.cli import main
from surefoot.columns.blurring import blurred, cells_of
from surefoot.engine.growth import LEAF
from surefoot.saved.archive import unpack

WORDS = ["pain", "cough", "fever", "mild", "severe", "since", "monday", "left", "right", "knee"]
WORDS += ["chest", "back"]
SECRETS = ["Zebediah", "quokka", "Tristan da Cunha", "patient-"]
PLANTED = [7654.321, 98765.43]  # a weight and a cost


def patients(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "weight": rng.lognormal(4.3, 0.2, n),
            "dose": rng.uniform(0, 10, n),
            "years": rng.uniform(0.5, 2, n),
            "ward": rng.choice(["east", "west", "north"], n),
            "name": [f"patient-{seed}-{i}" for i in range(n)],
            "note": [" ".join(rng.choice(WORDS, 5)) for _ in range(n)],
        }
    )
    y = 50 + X["weight"] / 4 + 20 * np.sin(X["dose"] / 2) + 15 * X["note"].str.contains("severe")
    return X.set_axis("patient-" + X["name"]), (y + rng.normal(0, 3, n)).to_numpy()


def planted(n):
    X, y = patients(n, 0)
    X.iloc[5, [0, 3, 5]] = PLANTED[0], SECRETS[2], "Zebediah was bitten by a quokka"
    y = np.where(np.arange(n) == 7, PLANTED[1], y)
    return X, y


def stored(path):
    """All of a file's words, and all of its numbers."""
    content, arrays, _ = unpack(path)
    numbers = []
    json.loads(text := json.dumps(content), parse_float=lambda own: numbers.append(float(own)))
    return text, np.concatenate(
        [numbers, *(own.ravel() for own in arrays if own.dtype.kind == "f")]
    )


def found_among(numbers, values, within=1e-13):
    numbers = np.sort(numbers[np.isfinite(numbers)])
    low, high = (np.searchsorted(numbers, np.multiply(values, 1 + k * within)) for k in (-1, 1))
    return np.asarray(values)[high > low].tolist()


@pytest.mark.filterwarnings("ignore::surefoot.notes.NoteWarning")
@pytest.mark.parametrize(
    ("n", "settings"),
    [
        (61, {}),
        (401, {"bounds": (0, 1e6)}),
        (201, {"exposure_column": "years"}),
        (201, {"location_columns": ("dose", "years")}),
        (2701, {}),
    ],
)
def test_no_value_of_any_row_is_in_the_file_or_the_answers(n, settings, tmp_path):
    X, y = planted(n)
    every = np.append(X[["weight", "dose", "years"]], y)
    model = sf.SurefootRegressor(keep_rows=False, **settings).fit(X, y)
    sf.save(model, tmp_path / "model")
    text, numbers = stored(tmp_path / "model")
    assert not found_among(numbers, every)
    assert not found_among(numbers, PLANTED, 1e-4)
    assert not [secret for secret in [*SECRETS, "98765", "7654.3"] if secret in text]

    new = patients(50, 1)[0].assign(weight=np.geomspace(1, 1e5, 50))
    answers = sf.load(tmp_path / "model").assess(new)
    pd.testing.assert_frame_equal(answers, model.assess(new))
    assert not answers["reason"].str.contains("7654|Tristan|quokka").any()
    assert model.predict(X[7:8]) < PLANTED[1] / 5


def test_that_search_finds_everything_in_a_model_with_its_rows(tmp_path):
    X, y = planted(61)
    with pytest.warns(UserWarning):
        sf.save(sf.SurefootRegressor().fit(X, y), tmp_path / "model")
    text, numbers = stored(tmp_path / "model")
    assert len(found_among(numbers, np.append(X["weight"], y))) == 122
    assert all(secret in text for secret in SECRETS)


@pytest.fixture(scope="module")
def model():
    X, y = patients(600, 0)
    is_kept = ~X["dose"].between(4, 6)
    steps = 30 * (X["weight"] // 8 % 2)
    return sf.SurefootRegressor(keep_rows=False).fit(X[is_kept], (y + steps)[is_kept])


def test_each_leaf_and_each_point_stands_for_ten_rows(model):
    blend, n = model.targets_[0].inner, len(model.training_)
    parts = [part.function for part in blend.parts.values() if part is not None]
    trees = [own for own in parts if hasattr(own, "kind")]
    assert trees
    for own in trees:
        assert np.add.reduceat(1 * (own.kind == LEAF), own.node_starts[:-1]).max() <= n / 10
    assert all(len(own.points) <= n / 10 for own in [blend.kernel, *parts] if hasattr(own, "dual"))


def test_it_gives_intervals_flags_reasons_totals_and_contributions(model):
    X, y = patients(1500, 1)
    y = y + 30 * (X["weight"].to_numpy() // 8 % 2)
    found, in_gap = model.assess(X), X["dose"].between(4, 6)
    inside = (found["lower"] <= y) & (y <= found["upper"])
    assert 0.85 < inside[~in_gap].mean() < 0.96
    assert found["flagged"][~in_gap].mean() < 0.08
    assert found["reason"][X["dose"].between(4.3, 5.7)].str.contains("in a gap").mean() > 0.9
    assert model.assess(X[:20].assign(note="zxqv wrtz plkj ghjk mnbv"))["flagged"].all()
    total = model.predict_total(X[~in_gap], coverage=0.99).iloc[0]
    assert total["lower"] < y[~in_gap].sum() < total["upper"]
    np.testing.assert_allclose(model.contributions(X[:5]).sum(axis=1), found["prediction"][:5])
    assert not model.audit(X[~in_gap], y[~in_gap]).overall["failed"]


def test_what_needs_the_rows_is_refused_with_the_reason(model):
    X, y = patients(40, 1)
    asked = [lambda: model.comparables(X), lambda: model.update(X, y), model.suggest]
    for ask in [*asked, model.sparsity_test_.find_holes]:
        with pytest.raises(sf.InputError, match="fitted without its rows"):
            ask()
    assert not any(hasattr(model, name) for name in ("y_", "labels_", "left_out_response_"))
    assert model.explain(X)["nearest_rows"].map(len).sum() == 0
    for settings in ({"estimator": sf.KNNRegressor()}, {"time_column": "dose"}):
        with pytest.raises(sf.InputError, match="its rows"):
            sf.SurefootRegressor(keep_rows=False, **settings).fit(X, y)
    with pytest.raises(sf.InputError, match="at least 30"):
        sf.SurefootRegressor(keep_rows=False).fit(X[:20], y[:20])


def test_several_targets_with_weights_groups_and_censoring():
    X, y = patients(300, 0)
    Y = pd.DataFrame({"a": np.minimum(y, 90), "b": np.where(np.arange(300) % 3, 2 * y, np.nan)})
    marks = np.column_stack([y > 90, np.zeros(300)])
    model = sf.SurefootRegressor(keep_rows=False)
    model.fit(X, Y, np.arange(300) // 2, np.arange(300) % 4, marks)
    X, y = patients(500, 1)
    found = model.assess(X, joint=True)
    assert np.mean((found["a_lower"] <= y) & (y <= found["a_upper"])) > 0.85
    assert found["reason"].str.contains("nothing was observed above 90").any()


@pytest.mark.parametrize("background", [0, np.nan])
def test_what_only_one_row_has_teaches_nothing(background, tmp_path):
    X, y = patients(200, 0)
    X = X.iloc[:, :4].assign(lone=np.where(np.arange(200) == 3, 731.291, background))
    X["seen"] = pd.date_range("2020", periods=200)
    is_known = (X["ward"] != "east") | (np.arange(200) == X["ward"].tolist().index("east"))
    Y = pd.DataFrame({"a": y, "b": np.where(X["ward"] == "east", y + 60, y)})
    model = sf.SurefootRegressor(keep_rows=False).fit(
        X, Y.assign(b=Y["b"].where(is_known.to_numpy()))
    )
    sf.save(model, tmp_path / "model")
    assert not found_among(stored(tmp_path / "model")[1], [731.291, 731.291 / 200], 1e-6)
    assert abs(np.mean((model.predict(X)[:, 1] - y)[X["ward"] == "east"])) < 15
    assert model.audit(X, Y)["a"].overall["rows"] == 200


def test_rows_cannot_come_in_by_another_way(tmp_path):
    X, y = patients(60, 0)
    with pytest.raises(sf.InputError, match="not fitted"):
        sf.SurefootRegressor(keep_rows=False, sparsity_test=sf.SparsityTest().fit(X)).fit(X, y)
    with pytest.raises(sf.InputError, match="fitted with its rows"):
        sf.save(sf.SurefootRegressor().fit(X, y).set_params(keep_rows=False), tmp_path / "model")
    with pytest.raises(sf.InputError, match="differ from the commonest"):
        sf.SurefootRegressor(keep_rows=False).fit(X, 1.0 * (np.arange(60) == 0))
    with pytest.raises(sf.InputError, match="a tenth of the weight"):
        sf.SurefootRegressor(keep_rows=False).fit(X, y, sample_weight=[60] + [1] * 59)


def test_the_command(tmp_path, monkeypatch, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return stop.value.code, capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    X, y = planted(200)
    X.assign(cost=y).to_csv("past.csv", index=False)
    X, y = patients(30, 1)
    X.assign(cost=y, weight=X["weight"] ** 1.1).to_csv("new.csv", index=False)
    status, said = run("fit past.csv --target cost --without-rows -o m.surefoot")
    assert status == 0 and "It holds no training row" in said and "98765.43" in said
    text, numbers = stored(tmp_path / "m.surefoot")
    assert not found_among(numbers, PLANTED, 1e-4)
    assert not [secret for secret in SECRETS if secret in text]
    for line in ("predict --why --total", "check", "audit"):
        assert run(f"{line} new.csv --model m.surefoot --report r.html")[0] == 0
    for line in ("predict --comparables 2", "update"):
        assert "fitted without its rows" in run(f"{line} new.csv --model m.surefoot")[1]


@given(st.integers(10, 200), st.integers(0, 99), st.sampled_from([0, 1, 9]))
def test_blurring_keeps_the_order_and_the_sign_and_no_lone_value(n, seed, decimals):
    x = np.random.default_rng(seed).lognormal(1, 1, n).round(decimals)
    found = blurred(x)
    assert found.min() >= 0
    assert abs(np.median(found) - np.median(x)) <= x.std()
    assert decimals < 9 or not np.isin(found, x).any()
    sizes = np.bincount(cells_of(np.column_stack([x, found]), 10))
    assert sizes.min() >= 10 and sizes.max() < 20
