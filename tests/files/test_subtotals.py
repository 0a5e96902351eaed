import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def shops(seed, n=24):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "region": np.sort(rng.choice(["East", "North", "West"], n)),
            "year": 2024,
            "staff": rng.integers(1, 9, n),
            "sales": rng.uniform(10, 900, n).round(2),
        }
    )


def summed(table, label, how="sum", above=False):
    parts = []
    for region, rows in table.groupby("region"):
        sums = rows[["staff", "sales"]].agg(how).round(2).to_frame().T
        parts += [rows, sums.assign(region=label.format(region))][:: -1 if above else 1]
    return pd.concat(parts)[table.columns]


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    label=st.sampled_from(["Total", "Subtotal", "{} Total", "TOTAL {}:", "Sum", "Average"]),
    above=st.booleans(),
    separator=st.sampled_from(",;"),
)
def test_subtotals_are_left_out_and_counted(read, seed, label, above, separator):
    table = shops(seed)
    content = summed(table, label, "mean" if label == "Average" else "sum", above)
    text = content.to_csv(index=False, sep=separator, decimal=",."[separator == ","])
    training = read.training(text + separator.join(["Grand total", "", "1", "2"]), target="sales")
    assert training.y.tolist() == table["sales"].tolist()
    assert f"left out {table['region'].nunique() + 1} rows" in read.notes[0]


@settings(max_examples=12)
@given(seed=st.integers(0, 999), name=st.sampled_from(["Total", "mean", "Total Wine", "Dim sum"]))
def test_a_category_with_such_a_name_stays(read, seed, name):
    table = shops(seed).sample(frac=1, random_state=seed)
    table.iloc[[3, 9, 15], 0] = name
    assert len(read.training(table.to_csv(index=False), target="sales").X) == len(table)


def test_subtotals_across_blocks(read, monkeypatch):
    monkeypatch.setattr("surefoot.files.formats.delimited.BLOCK_CELLS", 1000)
    monkeypatch.setattr("surefoot.files.formats.delimited.MOST_ROW_BYTES", 2**14)
    n = 6000
    table = shops(0, n)[["region", "staff", "sales"]].assign(region=np.arange(n) // 1500)
    content = summed(table.astype({"region": str}), "Total").to_csv(index=False)
    assert len(read.training(content, target="sales").X) == n


def test_titles_that_start_with_such_a_word_stay(read):
    rng, words = np.random.default_rng(0), ["Mean", "Total", "Sum", "Average", *["The"] * 20]
    films = pd.DataFrame(
        {"year": rng.integers(1998, 2005, 2000), "sales": rng.lognormal(5, 1, 2000)}
    )
    films.insert(0, "title", [f"{word} Film {k}" for k, word in enumerate(rng.choice(words, 2000))])
    assert len(read.training(films.round(2).to_csv(index=False), target="sales").X) == len(films)


@pytest.mark.parametrize("label", ["** Total **", "--- Total {} ---", "[Total]", "{} Ergebnis"])
def test_a_decorated_label(read, label):
    table = shops(1)
    training = read.training(summed(table, label).to_csv(index=False), target="sales")
    assert training.y.tolist() == table["sales"].tolist()


def test_a_subtotal_may_hold_a_weighted_mean(read):
    table = summed(shops(2), "{} Total").drop(columns="year")
    table["each"] = (table["sales"] / table["staff"]).round(2)
    assert read.training(table.to_csv(index=False), target="sales").y.tolist() == [*shops(2).sales]


@pytest.mark.parametrize(
    "names", [("subtotal", "total", "partial"), ("Excellium", "Total Excellium", "Shell")]
)
def test_a_label_alone_drops_no_full_row(read, names):
    table = shops(3, 31).assign(region=np.resize(names, 31))
    table.loc[30, "region"] = names[2]
    assert len(read.training(table.to_csv(index=False), target="sales").X) == len(table)
