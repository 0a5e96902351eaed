import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from surefoot import InputError
from surefoot.files.writers.output import check_destination, with_results, write_file

HEADER = ["id", "x", "note"]
NEW = 'id,x,note\n007,1.50,=1+1\n1234567890123456789,n/a,"a, ""b""\nc"\n'
OWN = [["007", "1.50", "=1+1"], ["1234567890123456789", "n/a", 'a, "b"\nc']]
RESULTS = pd.DataFrame({"p_value": [0.5, 0.01], "flagged": [False, True], "reason": ["", "=x = 3"]})


@pytest.fixture
def rows(read):
    [block] = read.blocks(NEW, read.training("x\n1\n").schema)
    return with_results(HEADER, block, RESULTS, from_csv=True)


@pytest.mark.parametrize(
    ("name", "separator"), [("o.CSV", ","), ("o.tsv", "\t"), ("o.csv.gz", ",")]
)
def test_delimited_keeps_own_cells_and_defuses_ours(rows, tmp_path, name, separator):
    write_file(tmp_path / name, [rows, rows])
    content = (tmp_path / name).read_bytes()
    text = (gzip.decompress(content) if name.endswith("gz") else content).decode()
    assert list(csv.reader(io.StringIO(text), delimiter=separator)) == [
        [*HEADER, *RESULTS],
        *[[*OWN[0], "0.5", "False", ""], [*OWN[1], "0.01", "True", "'=x = 3"]] * 2,
    ]


def test_parquet_and_json_lines(rows, tmp_path):
    expected = pd.DataFrame(OWN, columns=HEADER).join(RESULTS).to_dict("records")
    write_file(tmp_path / "o.parquet", [rows, rows])
    write_file(tmp_path / "o.jsonl", [rows])
    assert pd.read_parquet(tmp_path / "o.parquet").to_dict("records") == expected * 2
    assert list(map(json.loads, (tmp_path / "o.jsonl").read_text().splitlines())) == expected


def test_excel_holds_text_as_text(rows, tmp_path):
    write_file(tmp_path / "o.xlsx", [rows])
    sheet = openpyxl.load_workbook(tmp_path / "o.xlsx").active
    assert list(sheet.values)[1:] == [
        ("007", 1.5, "=1+1", 0.5, False, None),
        (*OWN[1], 0.01, True, "=x = 3"),
    ]
    assert all(cell.data_type != "f" for row in sheet.rows for cell in row)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('ab ,;"\n\r\t=0.', max_size=6), min_size=1, max_size=5))
def test_any_cell_passes_through(read, cells):
    table = [["x", "note"], *(["1", cell] for cell in cells)]
    content = io.StringIO()
    csv.writer(content).writerows(table)
    [block] = read.blocks(content.getvalue(), read.training("x\n1\n").schema)
    results = pd.DataFrame({"p_value": [0.5] * len(cells)})
    write_file(read.folder / "o.csv", [with_results(table[0], block, results, from_csv=True)])
    with (read.folder / "o.csv").open(newline="") as file:
        assert [row[:2] for row in csv.reader(file)] == table


def test_a_taken_name_prefixes_all_results(read):
    [block] = read.blocks(NEW, read.training("x\n1\n").schema)
    assert with_results(["id", "x", "Reason"], block, RESULTS).header[3:] == [
        "surefoot_p_value",
        "surefoot_flagged",
        "surefoot_reason",
    ]


@pytest.mark.parametrize("name", ["o.csv", "o.parquet", "o.xlsx", "o.jsonl"])
@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_nothing_else(rows, tmp_path, name, failure):
    def blocks():
        yield rows
        raise failure

    (tmp_path / name).write_text("old")
    with pytest.raises(failure):
        write_file(tmp_path / name, blocks())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "old")]


def test_bad_destinations(tmp_path):
    (tmp_path / "in.csv").write_text("x")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    for name, message in {
        "in.csv": "also an input",
        "link.csv": "also an input",
        "out.doc": "Cannot tell the format",
        "nowhere/out.csv": "no folder",
        ".": "is a folder",
    }.items():
        with pytest.raises(InputError, match=message):
            check_destination(tmp_path / name, [tmp_path / "in.csv"])
