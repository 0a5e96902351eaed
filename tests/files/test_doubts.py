"""Labels, names and spellings that could mean two things."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f_oneway

from surefoot.files.evidence import _analysis_of_variance


def saved(seed=0, n=240, effect=0.0, **columns):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n).round(3)
    y = (10 * x + effect + rng.normal(size=n)).round(2)
    return pd.DataFrame({**columns, "x": x, "y": y}).to_csv(index=False)


@pytest.mark.parametrize("label", ["Average", "Total", "mean", "Subtotal", "North Total"])
@pytest.mark.parametrize("last", ["7,", "3,30", "1.5,15"])
def test_a_known_category_never_labels_a_total(read, label, last):
    training = saved(condition=np.resize(["Good", "North", label], 240))
    schema = read.training(training, target="y").schema
    content = f"condition,x,y\nGood,1,10\nNorth,2,20\n{label.upper()},{last}\n"
    assert read.new(content, schema)["condition"].tolist() == ["Good", "North", label]


def test_a_real_total_below_known_categories_is_still_left_out(read):
    schema = read.training(saved(condition=np.resize(["Good", "Average"], 240)), target="y").schema
    assert len(read.new("condition,x\nGood,1\nAverage,2\nTotal,3\n", schema)) == 2


def test_the_only_row_of_grade_average_stays_though_it_is_last(read):
    assert len(read.training(saved(grade=["Good", "Poor"] * 119 + ["Good", "Average"])).X) == 240


@pytest.mark.parametrize(
    "spellings",
    [
        ["AA", "Aa", "aa"],
        ["AA", "Aa", "aa", "BB", "Bb", "bb"],
        ["Co"] * 39 + ["CO"],
        ["Co", "CO", "Fe", "Ni"],
        ["A1", "A1."],
    ],
)
def test_spellings_with_other_targets_are_kept_apart(read, spellings):
    cells = np.resize(spellings, 240)
    training = read.training(saved(g=cells, effect=5 * pd.factorize(cells)[0]), target="y")
    assert training.X["g"].tolist() == cells.tolist()
    assert read.new(saved(g=cells), training.schema)["g"].tolist() == cells.tolist()


def test_two_common_spellings_are_kept_apart_without_a_target(read):
    found = read.training(saved(g=np.resize(["Co", "CO", "Fe", "Ni"], 240))).schema
    assert found.categories["g"] == ["CO", "Co", "Fe", "Ni"]
    assert read.new("g,x,y\nco,1,1\nFE,1,1\n", found)["g"].tolist() == ["co", "Fe"]


@pytest.mark.parametrize("seed", range(8))
def test_strays_and_careless_typing_still_merge(read, seed):
    rng = np.random.default_rng(seed)
    towns = rng.choice(["York", "Bath", "Ely"], 240)
    is_odd = rng.random(240) < (0.3 if seed % 2 else 0.06 * (towns == "York"))
    content = saved(
        seed, effect=30 * (towns == "York"), g=np.where(is_odd, np.char.lower(towns), towns)
    )
    assert read.training(content, target="y").X["g"].tolist() == towns.tolist()


@pytest.mark.parametrize("name", ["Reynolds number", "ID", "pipe_id", "index", "Order"])
@pytest.mark.parametrize("n", [24, 400])
@pytest.mark.parametrize("shape", ["none", "log", "bowl"])
def test_a_name_drops_a_column_only_if_it_does_not_predict(read, name, n, shape):
    values = np.sort(np.random.default_rng(n).choice(np.arange(2000, 90_000), n, replace=False))
    effect = {"none": 0, "log": 40 * np.log(values), "bowl": ((values - 46_000) / 3000) ** 2}[shape]
    training = read.training(saved(n=n, effect=effect, **{name: values}), target="y")
    assert training.schema.kinds[name] == ("identifier" if shape == "none" else "number")


def test_an_invoice_number_that_only_follows_the_date_stays_an_identifier(read):
    days = np.arange(240)
    numbers = 5000 + np.random.default_rng(0).integers(20, 90, 240).cumsum()
    dates = np.datetime64("2024-01-01") + days
    content = saved(effect=days, date=dates, invoice=numbers, id=days + 1)
    assert read.training(content, target="y").schema.predictors == ["date", "x"]


def test_the_row_numbers_of_a_sorted_file_stay_an_identifier(read):
    content = saved(effect=np.arange(240), id=np.arange(240) + 1)
    assert read.training(content, target="y").schema.identifier == "id"


@given(st.integers(0, 999), st.integers(2, 6), st.integers(14, 90))
def test_the_analysis_of_variance_is_scipys(seed, n_labels, n):
    values, labels = np.random.default_rng(seed).normal(size=n), np.arange(n) % n_labels
    expected = f_oneway(*(values[labels == k] for k in range(n_labels))).pvalue
    assert _analysis_of_variance(values, labels)[0] == pytest.approx(expected)


@pytest.mark.parametrize("mark", ["*", "***", "*******", "..", "...", ":", "---"])
def test_published_marks_of_a_missing_number(read, mark):
    np.testing.assert_array_equal(read.column(["-.18", mark, ".4"]), [-0.18, np.nan, 0.4])


def test_stars_alone_are_a_rating(read):
    assert read.column(["*", "***", "**", "*"]).tolist() == ["*", "***", "**", "*"]


@pytest.mark.parametrize("seed", range(5))
def test_an_invoice_number_stays_one_whatever_the_shape_of_the_trend(read, seed):
    days, steps = np.arange(240), np.random.default_rng(seed).integers(1, 9, 240)
    dates = np.datetime64("2024-01-01") + days
    content = saved(seed, effect=99 * np.sin(days / 30), date=dates, invoice=steps.cumsum())
    assert read.training(content, target="y").schema.identifier == "invoice"


@pytest.mark.parametrize("is_product", [False, True])
def test_a_small_effect_or_one_in_a_product_counts_as_predicting(read, is_product):
    rng = np.random.default_rng(0)
    z, values = rng.uniform(-5, 5, 240), rng.choice(np.arange(2000, 90_000), 240, replace=False)
    effect = z * (values - 46_000) / 2000 if is_product else 20 * z + values / 30_000
    content = saved(effect=effect, z=z, **{"Reynolds number": values})
    assert read.training(content, target="y").schema.identifier is None


def test_a_last_row_with_a_totals_name_and_ordinary_numbers_stays(read):
    assert len(read.training("name,x,y\nLee,3,9\nKim,5,4\nSum,4,7\n").X) == 3


def test_sums_under_a_known_category_are_kept_and_pointed_out(read):
    schema = read.training(saved(firm=np.resize(["Shell", "Total"], 240)), target="y").schema
    assert len(read.new("firm,x,y\nShell,1,10\nShell,2,25\nTotal,3,35\n", schema)) == 3
    assert "row 4 is kept" in read.notes[0]


def test_merged_spellings_are_named(read):
    schema = read.training(saved(g=np.resize(["Co", "Fe"], 240)), target="y").schema
    read.new("g,x\nFe,1\nCO,2\n", schema)
    assert read.notes[0].endswith("spellings such as 'CO' count as 'Co'.")
