import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import betabinom, false_discovery_control

from surefoot import SparsityTest
from surefoot.sparsity.batch import _at_least


def people(n, rng):
    return pd.DataFrame({"height": rng.normal(1.7, 0.1, n), "heat": rng.normal(20, 5, n)})


@pytest.mark.parametrize(("k", "n"), [(3, 20), (70, 1000), (600, 10_000)])
def test_the_count_of_flags_is_beta_binomial(k, n):
    assert _at_least(k, n, 30, 570) == pytest.approx(betabinom.sf(k - 1, n, 30, 570), abs=1e-3)


def test_adjusted_p_values_agree_with_scipy_however_the_batch_is_cut():
    rng = np.random.default_rng(0)
    test, new = SparsityTest().fit(people(500, rng)), people(200, rng)
    new.loc[:29, "heat"] += 60
    p, verdict = test.p_values(new), test.check_blocks([new[:70], new[70:]])
    assert_allclose(verdict.adjust(p), false_discovery_control(p))
    assert verdict.n_discoveries == (false_discovery_control(p) < 0.05).sum() >= 30
    assert verdict.too_many_flagged


def test_unshifted_batches_seldom_raise_an_alarm():
    rng = np.random.default_rng(1)
    alarms = [
        SparsityTest().fit(people(150, rng)).check_batch(people(1500, rng)).alarm
        for _ in range(120)
    ]
    assert np.mean(alarms) <= 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / 120)


@pytest.mark.parametrize(
    ("column", "offset", "factor", "change"),
    [
        ("heat", 5, 1, "shifted"),
        ("height", 0, 3.281, "rescaled"),
        ("heat", 32, 1.8, "shifted and rescaled"),
    ],
)
def test_a_changed_column_is_named_and_can_be_corrected(column, offset, factor, change):
    rng = np.random.default_rng(6)
    test, true = SparsityTest().fit(people(2000, rng)), people(1000, rng)
    new = true.assign(**{column: offset + factor * true[column]})
    verdict = test.check_batch(new)
    assert [(shift.column, shift.change) for shift in verdict.shifts] == [(column, change)]
    assert (verdict.correct(new)[column] - true[column]).abs().mean() < 0.15 * true[column].std()
    assert_allclose(new[column], offset + factor * true[column])


def test_a_change_of_shape_gets_no_correction():
    rng = np.random.default_rng(3)
    new = people(1000, rng).assign(heat=rng.choice([12, 28], 1000) + rng.normal(size=1000))
    verdict = SparsityTest().fit(people(2000, rng)).check_batch(new)
    assert ([s.change for s in verdict.shifts], verdict.corrections) == (["changed"], [])


def test_holes_are_given_in_the_users_units():
    X = pd.DataFrame(np.random.default_rng(4).random((1500, 3)) * [200, 1, 10], columns=list("abc"))
    assert SparsityTest().fit(X).find_holes().empty
    carved = X[(np.hypot(X["a"] / 200 - 0.3, X["b"] - 0.6) > 0.12) & ~X["c"].between(6, 7)]
    band, ball = SparsityTest().fit(carved).find_holes().to_dict("records")
    assert (band["columns"], ball["columns"]) == (["c"], ["a", "b"])
    assert_allclose([band["low"]["c"], band["high"]["c"]], [6, 7], atol=0.05)
    assert_allclose([ball["centre"]["a"] / 200, ball["centre"]["b"]], [0.3, 0.6], atol=0.02)
    assert ball["missing_rows"] == pytest.approx(1350 * np.pi * 0.12**2, rel=0.4)


def test_a_grid_of_whole_numbers_has_no_holes():
    rng = np.random.default_rng(5)
    X = np.column_stack([rng.integers(0, 15, 5000), rng.random(5000), rng.integers(0, 30, 5000)])
    assert SparsityTest().fit(X).find_holes().empty
