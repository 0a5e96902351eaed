"""Spectra, fingerprints, sparse tables, designs and maps."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

from surefoot import InputError, KNNRegressor, SparsityTest, SurefootRegressor, load, save
from surefoot.sparsity.fingerprints import Fingerprints


def spectra(rng, n, p):
    channels = np.linspace(0, 1, p)
    bands = np.exp(-30 * (channels - np.linspace(0, 1, 5)[:, None]) ** 2)
    amounts = rng.lognormal(0, 0.4, (n, 5))
    return amounts @ bands + rng.normal(0, 0.002, (n, p)), amounts[:, 1]


@pytest.mark.parametrize(("n", "p"), [(40, 200), (150, 60), (600, 30)])
def test_a_bump_in_a_spectrum_is_flagged_named_and_widened(n, p, tmp_path):
    X, y = spectra(np.random.default_rng(n), n + 300, p)
    model, bumped = SurefootRegressor(KNNRegressor()).fit(X[:n], y[:n]), X[n:].copy()
    bumped[:, 20] += 0.05
    save(model, path := tmp_path / "m")
    plain, odd = model.assess(X[n:]), load(path).assess(bumped)
    assert plain["flagged"].mean() < 0.05 + 3 * np.sqrt(0.05 * (1 / n + 1 / 300))
    assert odd["flagged"].mean() > 0.95
    assert odd["reason"].str.contains("x20 = ").mean() > 0.9
    assert np.median((odd["upper"] - odd["lower"]) / (plain["upper"] - plain["lower"])) > 1.2


@pytest.mark.parametrize("relation", [np.add, np.multiply])
def test_a_broken_sum_or_product_is_flagged(relation):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (900, 8)), columns=[*"abcdefgh"])
    X["whole"] = relation(X["a"], X["b"]).round(3)
    test = SparsityTest().fit(X[:500], X["h"][:500])
    table = test.explain(X[500:].assign(whole=X["whole"][500:] * 0.97))
    assert np.mean(test.p_values(X[500:]) < 0.05) < 0.05 + 3 * np.sqrt(0.05 * (1 / 500 + 1 / 400))
    assert table["flagged"].mean() > 0.95
    assert table["columns"].map(lambda own: {"a", "b", "whole"} <= set(own)).mean() > 0.9


def bits(rng, patterns, n):
    own = patterns[rng.integers(len(patterns), size=n)]
    return 1.0 * (own & (rng.random(own.shape) < 0.8) | (rng.random(own.shape) < 15 / own.shape[1]))


@pytest.mark.parametrize("n_bits", [256, 2048, 20_000])
def test_new_patterns_of_bits_are_flagged(n_bits):
    rng = np.random.default_rng(0)
    patterns = rng.random((14, n_bits)) < 45 / n_bits
    X, old, new = (
        sparse.csr_array(bits(rng, p, 200)) for p in (patterns[:10],) * 2 + (patterns[10:],)
    )
    test = SparsityTest().fit(X, X.sum(axis=1))
    assert test.n_features_in_ == n_bits
    assert np.mean(test.p_values(old) < 0.05) < 0.05 + 3 * np.sqrt(0.05 * 2 / 200)
    assert test.explain(new)["reason"].str.contains("Tanimoto").mean() > 0.95
    assert test.explain(new).query("flagged")["columns"].map(len).all()


def test_the_similarity_is_one_less_the_jaccard_distance():
    X = np.random.default_rng(0).random((90, 100)) < 0.2
    [view] = Fingerprints.find(SparsityTest().fit(X).reference_)
    distances = cdist(X, X, "jaccard") + np.eye(90)
    assert_allclose(view.statistic(1.0 * X, np.arange(90)), distances.min(axis=1), atol=1e-6)


@pytest.mark.parametrize("estimator", [None, Ridge(), KNNRegressor()])
def test_a_sparse_table_gives_the_answers_of_the_dense_one(estimator):
    X = sparse.random_array((70, 12), density=0.4, random_state=0).tocoo()
    y = X @ np.arange(12.0) + np.random.default_rng(0).normal(size=70)
    found = [SurefootRegressor(estimator).fit(A, y).assess(A) for A in (X, X.toarray())]
    # Ridge solves a sparse table by iteration, and no estimator has its sparse columns shuffled.
    pd.testing.assert_frame_equal(*found, atol=1e-9 if estimator is None else 0.05)


def test_a_very_wide_sparse_table_is_folded(tmp_path):
    rng = np.random.default_rng(0)
    X = sparse.hstack(
        [rng.random((40, 1)), sparse.random_array((40, 2999), density=0.01, random_state=0)]
    )
    model = SurefootRegressor(KNNRegressor()).fit(X, rng.normal(size=40))
    assert model.feature_importances_.shape == (3000,)
    assert_allclose(model.sparsity_test_.rows_.sum(axis=1), X.toarray().sum(axis=1))
    save(model, tmp_path / "m")
    assert_allclose(load(tmp_path / "m").predict(X.toarray()), model.predict(X))
    with pytest.raises(InputError, match="20,001 columns; the limit is 20,000"):
        model.fit(sparse.csr_array((40, 20_001)), np.zeros(40))


@pytest.mark.parametrize("levels", [(-1, 1), (0, 1), (150, 200)])
def test_the_inside_of_a_two_level_design_is_a_hole(levels):
    X = pd.DataFrame(list(product(levels, repeat=3)) * 3, columns=[*"abc"])
    [hole] = SparsityTest().fit(X).find_holes().to_dict("records")
    assert hole["centre"] == dict.fromkeys("abc", np.mean(levels))
    assert f"a is only ever {levels[0]} or {levels[1]}" in hole["description"]
    X = pd.concat([X, pd.DataFrame([hole["centre"]])])
    assert SparsityTest().fit(X).find_holes().empty


def test_yes_and_no_among_measurements_are_no_design():
    rng = np.random.default_rng(0)
    assert (
        SparsityTest()
        .fit(np.hstack([rng.integers(2, size=(200, 3)), rng.random((200, 2))]))
        .find_holes()
        .empty
    )


def test_false_alarms_on_a_map_go_to_the_loneliest_cells():
    cells, near, flagged = np.argwhere(np.ones((80, 60))) * 10.0, 0, 0
    for seed in range(8):
        X = np.random.default_rng(seed).permutation(cells)[:150]
        flags = SparsityTest().fit(X, np.sin(X / 200).sum(axis=1)).p_values(cells) < 0.05
        distances = cdist(cells, X).min(axis=1)
        near, flagged = (
            near + np.sum(flags & (distances < np.median(distances))),
            flagged + flags.sum(),
        )
    assert near < 0.05 * flagged
    assert flagged / (8 * len(cells)) == pytest.approx(0.05, abs=3 * np.sqrt(0.05 / 1200))


@given(seed=st.integers(0, 9999), n=st.sampled_from([25, 80, 300]))
def test_a_reason_is_true_of_the_values_that_it_quotes(seed, n):
    rng = np.random.default_rng(seed)
    makers = [
        lambda m: rng.integers(1, 13, m),
        lambda m: rng.integers(0, 3, m),
        lambda m: rng.normal(size=m).round(2),
        lambda m: rng.choice([0, 50], m) + rng.integers(0, 30, m),
    ]
    table = pd.DataFrame({name: makers[rng.integers(4)](n + 150) for name in "abc"})
    table["d"] = table["a"] + table["b"] * (table.index < n + 100) if seed % 2 else table["a"] % 2
    X, new = table[:n], table[n:]
    found = SparsityTest(alpha=0.3).fit(X).explain(new)
    for i, reason in found["reason"][found["flagged"]].items():
        assert reason
        assert found["columns"][i]
        for part in reason.split("; "):
            names = re.findall(r"(\w) = ", part)
            numbers = [float(v) for v in re.findall(r"-?\d+\.?\d*", part)]
            own, others = numbers[: len(names)], numbers[len(names) :]
            assert_allclose(own, new.loc[i, names], atol=1e-9)
            if "training range" in part:
                assert_allclose([others[0], others[-1]], X[names[0]].agg(["min", "max"]))
                assert own[0] > others[-1] if "above" in part else own[0] < others[0]
            elif "nothing between" in part:
                assert others[0] < own[0] < others[1]
                assert not X[names[0]].round(9).between(*others, "neither").any()
            elif "most similar" in part:
                assert np.all(np.not_equal(own, others))
                assert np.isclose(X[names], others).all(axis=1).any()
            elif "together" in part:
                assert not np.isclose(X[names], own).all(axis=1).any()
                assert (
                    (X[names].min() <= new.loc[i, names]) & (new.loc[i, names] <= X[names].max())
                ).all()
