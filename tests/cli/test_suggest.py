from itertools import product

import numpy as np
import pandas as pd
import pytest

from surefoot.files.identifiers import serials_among


def is_serial(name, values, y):
    targets = pd.DataFrame({} if y is None else {"y": y}, range(len(values)))
    return serials_among([name], {name: values}, targets) == [name]


def test_candidates_are_ranked_and_keep_their_own_cells(run):
    run("fit past.csv --target price --method linear -o m.surefoot")
    for source in ("--train past.csv --target price", "--model m.surefoot"):
        outcome = run(f"suggest new.csv {source} -n 3")
        assert list(outcome.table) == ["id", "area", "town", "price", "gain", "reason"]
        assert outcome.table["id"][0] == "0169"
        assert "area = 900 is above the training range" in outcome.table["reason"][0]
        assert "these 3 rows" in outcome.err


def test_rows_are_proposed_without_candidates(run, houses):
    houses.assign(sold=np.datetime64("2024-01-01") + np.arange(170))[:40].to_csv(
        "past.csv", index=False
    )
    table = run("suggest --train past.csv --target price").table
    assert list(table) == ["area", "town", "sold", "gain", "reason"]
    assert table["area"].between(50, 150).all()
    assert table["sold"].str.fullmatch(r"2024-0[12]-\d\d").all()
    assert "Give --train and --target" in run("suggest --target price").err


def test_check_names_the_inside_of_a_factorial(run):
    design = pd.DataFrame(list(product([150, 200], [1, 3], [10, 30])) * 2, columns=[*"abc"])
    design.assign(y=np.arange(16) % 5).to_csv("design.csv", index=False)
    [text] = run("check --train design.csv --target y").table["description"]
    assert "centre (a = 175, b = 2, c = 20)" in text


rng = np.random.default_rng(0)
BLOCKS = np.unique(rng.integers(520, 910, 40)[:, None] * 10**6 + 10 * rng.integers(0, 30, (40, 5)))


@pytest.mark.parametrize(
    ("title", "values", "expected"),
    [
        ("Order", np.arange(1, 31), True),
        ("obs", rng.permutation(3000)[:500], True),
        ("lot", BLOCKS, True),
        ("SerialNo", rng.choice(10**9, 50), True),
        ("number of staff", rng.choice(10**5, 50, replace=False), False),
        ("population", rng.lognormal(16, 1, 150).round(), False),
        ("revenue", rng.integers(2 * 10**8, 9 * 10**8, 500), False),
        ("day", np.arange(100), False),
        ("season", np.arange(1950, 2020), False),
        ("wavelength", np.arange(400, 700), False),
        ("dose", np.arange(0, 300, 2), False),
        ("Order", np.arange(30) // 2, False),
        ("Order", np.arange(30) + 0.5, False),
    ],
)
def test_serial_numbers_are_told_from_measurements(title, values, expected):
    assert is_serial(title, np.asarray(values, float), None) == expected


def test_a_sweep_that_the_target_follows_is_a_measurement():
    x = rng.permutation(60) + 1.0
    assert is_serial("heat", x, rng.normal(size=60))
    assert not is_serial("heat", x, np.sin(x / 10) + rng.normal(0, 0.1, 60))


def test_a_serial_number_is_no_predictor_unless_it_is_asked_for_or_alone(run, houses):
    houses.assign(Order=np.arange(170)).to_csv("past.csv", index=False)
    line = "check --train past.csv --target price"
    assert "Not used, identifiers: id, Order (--number" in run(line).err
    assert "Numbers: area, Order" in run(line + " --number Order").err
    assert "Numbers: Order" in run(line + " --ignore area,town").err
