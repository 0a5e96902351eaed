import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surefoot import SparsityTest
from surefoot.evaluation.leaks import leaking_columns
from surefoot.files.new_rows import Block
from surefoot.files.source import Cells
from surefoot.report.digest import MOST_DRAWN, MOST_LISTED, Digest

CHECK = "check new.csv --train past.csv --target price"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{CHECK} --report past.csv", "also an input"),
        (f"{CHECK} --report input.html", "also an input"),
        (f"{CHECK} -o out.csv --report output.html", "also the output"),
        (f"{CHECK} --report r.pdf", "end its name in .html"),
        (f"{CHECK} --report absent/r.html", "no folder"),
        ("compare past.csv --target price --report input.html", "also an input"),
    ],
)
def test_a_bad_destination_is_refused_before_any_work(surefoot, capsys, line, message):
    Path("input.html").symlink_to("past.csv")
    Path("output.html").symlink_to("out.csv")
    assert surefoot(line) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_a_failure_leaves_the_old_report(surefoot):
    Path("r.html").write_text("old")
    Path("new.csv").write_text("area,age,town\n100,5,York\nbig,5,York\n")
    assert surefoot(f"{CHECK} --report r.html") == 2
    assert Path("r.html").read_text() == "old"


def test_another_process_writes_the_same_page_without_pyplot(surefoot):
    assert surefoot(f"{CHECK} --report a.html") == 0
    code = (
        "import sys; from surefoot.cli import app\n"
        f"app({CHECK!r}.split(), standalone_mode=False)\n"
        "assert 'matplotlib' not in sys.modules\n"
        f"app({CHECK!r}.split() + ['--report', 'b.html'], standalone_mode=False)\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()


def test_a_small_table_gets_no_stress_test(surefoot, capsys):
    pd.read_csv("past.csv", dtype=str)[:40].to_csv("past.csv", index=False)
    assert surefoot("compare past.csv --target price --method linear --report r.html") == 0
    for text in (capsys.readouterr().err, Path("r.html").read_text("utf-8")):
        assert "No stress test. A stress test needs at least 50 rows" in text


def test_the_digest_counts_every_row_and_keeps_the_loneliest():
    rng = np.random.default_rng(0)
    test = SparsityTest().fit(pd.DataFrame({"x": rng.normal(size=500)}))
    X, digest = pd.DataFrame({"x": rng.normal(0, 12, 3000)}), Digest(test, [], [])
    found = test.explain(X)[["p_value", "flagged"]]
    for rows in np.split(np.arange(3000), 3):
        digest.add(Block(Cells([], rows), X.iloc[rows], None, {}), found.iloc[rows], pd.DataFrame())
    assert digest.n_flagged == found["flagged"].sum() > MOST_LISTED
    assert 0 <= digest.n_flagged - digest.causes.total() < len(digest.causes)  # Each is rounded.
    loneliest = np.argsort(found["p_value"].to_numpy(), kind="stable")[:MOST_LISTED]
    assert digest.loneliest.results[" row"].tolist() == loneliest.tolist()
    assert digest.loneliest.X["x"].tolist() == X["x"][loneliest].tolist()
    drawn = np.bincount(digest.sample.results[" row"] // 1000)
    assert drawn.sum() == MOST_DRAWN
    assert drawn.min() > MOST_DRAWN / 4


def test_only_columns_that_give_the_response_away_are_leaks():
    rng = np.random.default_rng(0)
    y = np.sort(rng.lognormal(size=1000))
    columns = [
        -np.log(y),  # the response, transformed
        np.arange(1000) // 50,  # its band, as a category
        np.log(y) + rng.normal(0, 0.3, 1000),  # merely a strong predictor
        np.zeros(1000),  # constant, in a table sorted by the response
        rng.permutation(1000),  # a category for each row
    ]
    assert leaking_columns(np.column_stack(columns), np.array([0, 20, 0, 0, 1000]), y) == [0, 1]
