"""Bounds, weights, exposure, quantiles and chances in the command."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import surefoot as sf

PREDICT = "predict new.csv --train past.csv --target price --method linear"


@pytest.fixture
def claims(houses):
    table = houses.assign(years=1 + houses.index % 3, share=1 + houses.index % 2)
    table["price"] *= table["years"]
    table[:150].to_csv("past.csv", index=False)
    table[150:].drop(columns="share").to_csv("new.csv", index=False)
    return table


def test_the_command_gives_the_librarys_answers(run, claims):
    shape = "--weight share --exposure years --bounds 0,1000"
    asked = "--quantile 0.95 --quantile 50% --above 400 --below 250.5"
    found = run(f"{PREDICT} {shape} {asked}")
    X, old = claims[["area", "town", "years"]], claims[:150]
    model = sf.SurefootRegressor(sf.LinearRegressor(), exposure_column="years", bounds=(0, 1000))
    forecast = model.fit(X[:150], old["price"], sample_weight=old["share"]).forecast(X[150:])
    expected = {
        "prediction": forecast.mean(),
        "quantile_0.95": forecast.quantiles(0.95)[:, 0],
        "quantile_0.5": forecast.quantiles(0.5)[:, 0],
        "chance_above_400": forecast.chance_above(400),
        "chance_below_250.5": forecast.chance_below(250.5),
    }
    assert_allclose(found.table[[*expected]], np.column_stack([*expected.values()]))
    assert found.table["upper"].max() == 1000
    assert "Weights: share" in found.err
    assert "years (the exposure)" in found.err
    assert run(f"fit past.csv --target price --method linear {shape} -o m").status == 0
    assert run(f"predict new.csv --model m {asked}").out == found.out
    assert "--bounds cannot go with --model" in run("predict new.csv --model m --bounds 0,").err


@pytest.mark.parametrize(
    ("file", "column", "cell", "options", "message"),
    [
        ("past", "share", -1, "--weight share", "row 6, column 'share': '-1' is negative"),
        ("past", "share", None, "--weight share", "row 6, column 'share': '' is missing"),
        ("past", "years", -2, "--exposure years", "past.csv, row 6, column 'years'"),
        ("new", "years", None, "--exposure years", "new.csv, row 6, column 'years': '' is missing"),
        ("past", "years", 0, "--exposure years", "row 6, column 'price'"),
        ("past", "price", 2000, "--bounds ,1500", "row 6, column 'price': 2000 is above 1500"),
        ("past", "years", 1, "--bounds 5", "--bounds takes the lowest and the highest"),
        ("past", "years", 1, "--above lots", "A threshold is a number, or a column"),
        ("past", "years", 1, "--weight years --exposure years", "given two uses"),
    ],
)
def test_a_mistake_is_named_by_its_row(run, claims, file, column, cell, options, message):
    table = claims.astype({column: object})
    table.loc[4, column] = cell
    table[:150].to_csv(f"{file}.csv", index=False)
    found = run(f"{PREDICT} {options}" + " --ignore share" * ("share" not in options))
    assert found.status == 2
    assert message in " ".join(found.err.split())


def test_a_number_for_a_target_in_per_cent_must_say_which_it_is(run, houses):
    houses[:150].assign(price=(houses["price"] / 4).map("{:.1f}%".format)).to_csv("past.csv")
    assert "give --bounds 100% or 1" in " ".join(run(f"{PREDICT} --bounds 0,100").err.split())
    assert run(f"{PREDICT} --bounds 0,100%").table["upper"].max() == 1
