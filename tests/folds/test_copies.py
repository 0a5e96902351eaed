import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from surefoot.folds.copies import with_copies_joined
from surefoot.folds.groups import weights_for_ranking
from surefoot.folds.plan import Plan


def n_sets(X, y):
    return len(np.unique(with_copies_joined(X.astype(float), y, np.arange(len(y)))))


@pytest.mark.parametrize("p", [1, 4])
@pytest.mark.parametrize("n", [12, 49, 50, 51, 400])
def test_pasted_resampled_and_replicated_rows_go_together(n, p):
    rng = np.random.default_rng(n)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)
    twice, resampled = np.tile(np.arange(n), 2), rng.integers(0, n, 2 * n)
    assert n_sets(X[twice], y[twice]) == n
    assert n_sets(X[resampled], y[resampled]) == len(set(resampled))
    assert n_sets(X[twice], rng.normal(size=2 * n)) == n


def test_rows_that_agree_by_chance_or_by_design_stay_apart():
    rng = np.random.default_rng(0)
    answers, ratings = rng.integers(0, 4, (300, 3)), rng.integers(1, 6, 300).astype(float)
    assert n_sets(answers, ratings) == 300
    assert n_sets(np.tile(answers, (2, 1)), np.tile(ratings, 2)) == 300
    products = rng.normal(size=(100, 3))[rng.integers(0, 100, 300)]
    assert n_sets(products, ratings) == n_sets(products, rng.normal(size=300)) == 300
    doses = np.repeat(rng.random(6), 10)
    assert n_sets(doses[:, None], 2 * doses) == 60


def test_each_group_counts_once_and_is_worth_one_row_if_its_rows_are_alike():
    groups = np.repeat(np.arange(11), [300, *[2] * 10])
    weights = weights_for_ranking(np.sin(groups), groups, np.ones(320))
    assert np.bincount(groups, weights) == pytest.approx(np.ones(11))


@given(n=st.sampled_from([5, 39, 40, 599, 600, 12_001, 100_000]), size=st.integers(1, 2))
def test_no_fold_has_a_group_on_both_sides(n, size):
    rng = np.random.default_rng(n)
    groups = np.arange(n) // size
    plan = Plan.draw(rng.normal(size=(n, 2)).__getitem__, groups, None, rng, None)
    for _, train, held in plan.folds:
        assert len(held)
        assert not np.isin(groups[held], groups[train]).any()
    assert_array_equal(plan.parts, plan.parts[groups * size])
    random = plan.held(plan.numbers("random"))
    assert len(np.unique(random)) == len(random) >= min(n, 8000)
