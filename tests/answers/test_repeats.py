"""Each row that comes by update counts once."""

import numpy as np
import pandas as pd
import pytest

from surefoot import LinearRegressor, SurefootRegressor


def sales(n, seed, kind, numbered=False):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"shop": rng.choice(list("abc"), n), "size": rng.integers(1, 5, n)})
    y = 1.0 * rng.poisson(X["size"])
    if kind == "prices":  # A few products sell often, and each always at its price.
        product = (300 * rng.random(n) ** 3).astype(int)
        X = pd.DataFrame({"weight": np.sqrt(product + 1), "volume": np.log(product + 2)})
        y = (20 + 3 * X["weight"] + np.sin(product)).round(2)
    elif kind == "measured":
        X["size"] = X["size"] + rng.random(n)
        y += rng.normal(size=n)
    table = X.assign(y=y)
    return (
        table.set_axis(pd.Index(10_000 * seed + np.arange(n), name="order")) if numbered else table
    )


def fitted(table):
    return SurefootRegressor(LinearRegressor(), cv=2).fit(table.drop(columns="y"), table["y"])


def n_taken(model, table):
    before = len(model.y_)
    return len(model.update(table, table["y"]).y_) - before


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("kind", ["counts", "prices", "measured"])
def test_a_file_given_again_in_any_form_counts_once(kind, numbered):
    past, a, b, c, d = (sales(n, k, kind, numbered) for k, n in enumerate([400, 150, 90, 60, 40]))

    def joined(*tables):
        return pd.concat(tables, ignore_index=not numbered)

    model = fitted(past)
    assert [n_taken(model, own) for own in (a, b, a)] == [150, 90, 0]
    assert n_taken(model, joined(a.sort_values("y"))) == 0
    assert n_taken(model, joined(past, a, b, c)) == 60
    assert n_taken(model, joined(c[20:], d)) == 40
    assert n_taken(model, joined(past, a, b, c, d).sample(frac=1, random_state=0)) == 0
    assert any("No identifier" in note for note in model.notes_) != numbered


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("kind", ["counts", "prices"])
@pytest.mark.parametrize("n_past", [40, 1000])
def test_new_sales_that_equal_old_ones_all_count(kind, numbered, n_past):
    model, sizes = fitted(sales(n_past, 0, kind, numbered)), [1, 3, 20, 1000, 1000, 7]
    assert [n_taken(model, sales(n, k + 1, kind, numbered)) for k, n in enumerate(sizes)] == sizes
    assert any("counted as new" in note for note in model.notes_) != numbered


def test_labels_that_start_afresh_in_each_file_identify_nothing():
    past, a = (sales(300, k, "counts").rename_axis("line") for k in range(2))
    model = fitted(past)
    assert [n_taken(model, a), n_taken(model, a)] == [300, 0]


def test_shops_that_sold_nothing_twice_count_twice():
    shops = pd.DataFrame({"shop": list("abcdefghijkl"), "y": 0.0})
    past = pd.concat([shops] * 20, ignore_index=True)
    model = fitted(past.assign(y=np.random.default_rng(0).poisson(0.1, 240)))
    assert [n_taken(model, shops) for _ in range(3)] == [12] * 3


def test_a_blank_identifier_matches_no_other():
    rng = np.random.default_rng(0)
    labels = pd.Index([f"A{i}" if i % 2 else None for i in range(300)], name="order")
    X, y = pd.DataFrame({"shop": rng.choice(list("ab"), 300)}, labels), rng.integers(1, 4, 300)
    assert len(SurefootRegressor().fit(X[:200], y[:200]).update(X[200:], y[200:]).y_) == 300
