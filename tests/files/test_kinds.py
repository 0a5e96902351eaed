"""What each column is taken for, in training and then in a new file."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from surefoot import InputError
from surefoot.files.schema import Schema

COUNTER = list(range(12))


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("agent", [f"{i:03}" for i in COUNTER], "identifier"),
        ("account", [10**18 + i for i in COUNTER], "identifier"),
        ("name", [f"Ann {letter}" for letter in "abcdefghijkl"], "identifier"),
        ("id", COUNTER, "identifier"),
        ("HouseId", COUNTER, "identifier"),
        ("", COUNTER, "identifier"),
        ("Unnamed: 0", COUNTER, "identifier"),
        ("index", COUNTER, "identifier"),
        ("index", COUNTER[::-1], "number"),
        ("dose", COUNTER, "number"),
        ("acid", COUNTER, "number"),
        ("ID", [i + 0.5 for i in COUNTER], "number"),
        ("age", [*range(100, 120), "095"], "number"),
        ("store_id", [1, 2, 3] * 4, "category"),
        ("zip", ["02134", "10001"] * 6, "category"),
        ("class", ["5A", "5B", "6A"] * 4, "category"),
        ("rank", ["1st", "2nd", "3rd"] * 4, "category"),
        ("quarter", [f"{1980 + i // 4} Q{i % 4 + 1}" for i in range(7)] * 2, "date"),
        ("band", ["1-5", "6-10"] * 6, "category"),
        ("garden", ["TRUE", "false"] * 6, "category"),
        ("notes", [""] * 12, "empty"),
    ],
)
def test_kind(read, name, cells, kind):
    assert next(iter(read.training(read.table(cells, name)).schema.kinds.values())) == kind


def test_none_and_na_are_categories_but_a_blank_is_a_gap(read):
    column = read.column(["None", "NA", "Gas", ""])
    assert column.tolist()[:3] == ["None", "NA", "Gas"]
    assert column.isna().tolist() == [False, False, False, True]


def test_spellings_of_a_category_are_one(read):
    cells = ["new  hall", "New Hall", "New Hall", " NEW\N{NO-BREAK SPACE}HALL."]
    assert set(read.column(cells)) == {"New Hall"}


def test_options_override_the_guess(read):
    content = "id,a,b,c,site,y\n1,1,2,3,p,4\n2,5+,6,7,q,8\n3,1,9,9,P,\n"
    training = read.training(
        content, target="Y", numbers=["ID"], categories=["a"], ignored=["b,c"], group="site"
    )
    assert training.X.to_dict("list") == {"id": [1, 2], "a": ["1", "5+"]}
    assert training.groups.tolist() == ["p", "q"]
    assert training.rows_without_target == 1
    assert read.training(content, time="id", ignored=["a"]).schema.kinds["id"] == "number"
    with pytest.raises(InputError, match="two uses"):
        read.training(content, target="y", ignored=["y"])


def test_the_new_file_may_be_saved_another_way(read):
    schema = read.training(
        "Town,zip,area,day,y\n" + "York,02134,1.5,2021-01-31,1\nBath,10001,2.5,2021-02-01,2\n" * 2,
        target="y",
    ).schema
    schema = Schema(**json.loads(json.dumps(asdict(schema))))
    X = read.new("DAY ;area;extra;zip;town\n03.04.2021;1.450,5;x;2134; YORK\n;-;;7;Hull\n", schema)
    assert list(X) == ["Town", "zip", "area", "day"]
    assert X.iloc[0].tolist() == ["York", "02134", 1450.5, pd.Timestamp("2021-04-03")]
    assert X.iloc[1].isna().tolist() == [False, False, True, True]
    assert X.iloc[1].tolist()[:2] == ["Hull", "7"]


def test_names_that_differ_only_in_case_stay_apart(read):
    schema = read.training("t,T\n1,2\n").schema
    assert read.new("T,t\n4,3\n", schema).to_dict("list") == {"t": [3], "T": [4]}
    with pytest.raises(InputError, match="one column for the two predictors"):
        read.new("t,u\n1,2\n", schema)


def test_training_settles_doubt_only_in_a_file_saved_alike(read):
    schema = read.training("x;day\n0,5;01/31/2021\n").schema
    X = read.new("x;day\n1.450;03/04/2021\n", schema)
    assert X.iloc[0].tolist() == [1450, pd.Timestamp("2021-03-04")]
    with pytest.raises(InputError, match="--date-order"):
        read.new("x,day\n1,03/04/2021\n", schema)


@pytest.mark.parametrize(
    ("trained", "new", "value"),
    [("12%", "0.5", 0.5), ("0.12", "50%", 0.5), ("12", "$50", 50), ("12 kg", "50", 50)],
)
def test_units_that_agree(read, trained, new, value):
    schema = read.training(read.table([trained])).schema
    assert read.new(read.table([new]), schema)["x"].tolist() == [value]


@pytest.mark.parametrize(
    ("trained", "new"), [("12%", "50"), ("12", "50%"), ("$12", "€50"), ("12 kg", "50 lb")]
)
def test_units_that_differ(read, trained, new):
    schema = read.training(read.table([trained])).schema
    with pytest.raises(InputError, match="but training had"):
        read.new(read.table([new]), schema)


def test_an_unreadable_target_does_not_stop_prediction(read):
    schema = read.training("x,y\n1,2\n", target="y").schema
    [block] = read.blocks("x,y\n3,to do\n", schema)
    assert block.X["x"].tolist() == [3]
    assert block.y is None
    assert "'to do' is not a number" in read.notes[0]


def test_blocks_are_read_alike_when_the_telling_cell_is_last(read, monkeypatch):
    monkeypatch.setattr("surefoot.files.formats.delimited.BLOCK_CELLS", 1_000)
    monkeypatch.setattr("surefoot.files.formats.delimited.MOST_ROW_BYTES", 2**19)
    schema = read.training("x,day\n0.5,2021-01-31\n").schema
    content = "x;day\n" + "1.450;03/04/2021\n" * 90_000 + " \n0,5;12/31/2021\n"
    blocks = read.blocks(content, schema)
    assert len(blocks) > 1
    X = pd.concat([block.X for block in blocks])
    assert X["x"].value_counts().to_dict() == {1450: 90_000, 0.5: 1}
    assert X["day"].iloc[0] == pd.Timestamp("2021-03-04")
    rows = np.concatenate([block.cells.rows for block in blocks])
    assert rows.tolist() == [*range(2, 90_002), 90_003]
