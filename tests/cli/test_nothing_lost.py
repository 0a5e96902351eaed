"""Commands that could lose a file, a row or a cell."""

import datetime
import sys
import threading
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import surefoot
from surefoot.cli import outcomes
from surefoot.cli.commands.update import update

FIT = "fit past.csv --target price --method linear -o"


def test_two_updates_at_once_keep_the_rows_of_both(run, houses, monkeypatch):
    """The second starts once the first has read the model. That lets it get ahead if it can."""
    run(f"{FIT} m")
    houses[150:160].to_csv("a.csv", index=False)
    houses[160:].to_csv("b.csv", index=False)
    second = threading.Thread(target=update, args=(Path("b.csv"), Path("m")))
    is_held_up, write = threading.Event(), outcomes.write_model

    def write_after_the_second(*arguments):
        if second.ident is None:
            second.start()
            while second.is_alive() and not is_held_up.wait(0.05):
                pass
        write(*arguments)

    monkeypatch.setattr("surefoot.cli.locking.say", lambda _: is_held_up.set())
    monkeypatch.setattr(outcomes, "write_model", write_after_the_second)
    assert run("update a.csv --model m").status == 0
    second.join()
    assert list(surefoot.load("m").labels_) == houses["id"].tolist()
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("command", [FIT, "update new.csv --model m -o"])
@pytest.mark.parametrize("name", ["table.csv", "notes", "absent.xlsx"])
def test_a_model_is_never_written_over_another_kind_of_file(run, command, name):
    run(f"{FIT} m")
    for own in ("table.csv", "notes"):
        Path(own).write_text("a,b\n1,2\n")
    done = run(f"{command} {name}")
    assert (done.status, "price.surefoot" in done.err) == (2, True)
    assert Path("table.csv").read_text() == Path("notes").read_text() == "a,b\n1,2\n"
    assert run(f"{command} m").status == 0


def test_the_two_files_can_have_different_encodings(run, houses):
    table = houses.assign(town=houses["town"].map({"York": "あり", "Bath": "なし"}))
    table[:150].to_csv("past.csv", index=False)
    table[150:].to_csv("new.csv", index=False, encoding="cp932")
    line = "predict new.csv --train past.csv --target price --method linear"
    found = run(f"{line} --encoding cp932 --train-encoding utf-8").table
    assert found["town"].tolist() == table["town"][150:].tolist()
    assert not found["reason"].fillna("").str.contains("town").any()


def test_the_last_instant_is_a_date_in_excel(run, houses):
    houses[150:].assign(until=datetime.datetime.max).to_parquet("new.parquet")
    run("predict new.parquet --train past.csv --target price --method linear -o o.xlsx")
    found = openpyxl.load_workbook("o.xlsx")["Results"]["E2"].value
    assert found == datetime.datetime(9999, 12, 31, 23, 59, 59)


def test_a_machine_without_openmp_is_told_what_to_install(run, monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open it')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    x = np.random.default_rng(0).normal(size=(2600, 2))
    pd.DataFrame({"x": x[:, 0], "price": x.sum(axis=1)}).to_csv("past.csv", index=False)
    done = run("fit past.csv --target price -o m")
    assert done.status == 2
    assert "libomp" in done.err


def test_sections_that_are_equal_as_numbers_have_their_own_totals(run, houses):
    houses[150:].assign(section=["1.1", "1.10"] * 10).to_csv("new.csv", index=False)
    run("predict new.csv --train past.csv --target price --total-by section -o o.csv")
    assert pd.read_csv("o-totals.csv", dtype=str)["section"].tolist()[:2] == ["1.1", "1.10"]
