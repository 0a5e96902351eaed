"""Parquet's and workbooks' own types, on the way in and out."""

import csv
import datetime as dt
import json
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from surefoot import InputError
from surefoot.files.opening import open_table
from surefoot.files.writers.output import write_file
from surefoot.files.writers.rows import Rows


@pytest.fixture
def parquet(tmp_path):
    def save(cells, name="t.parquet", **settings):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(
            pa.table(cells if isinstance(cells, dict) else {"x": cells}), path, **settings
        )
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(rows, merged=(), **cells):
        sheet = (book := openpyxl.Workbook()).active
        for row in rows:
            sheet.append(row)
        for place, value in cells.items():
            sheet[place] = value
        for area in merged:
            sheet.merge_cells(area)
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save


def copied(path, ending):
    with open_table(path) as source:
        blocks = [Rows(source.header, cells.columns, [], {}) for cells in source.blocks()]
    write_file(out := path.with_name(f"out{ending}"), blocks)
    return out


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_is_days_in_any_unit(read, parquet, unit):
    path = parquet(
        pa.array([dt.timedelta(hours=1), dt.timedelta(hours=-36), None], pa.duration(unit))
    )
    np.testing.assert_array_equal(read.training(path).X["x"], [1 / 24, -1.5, np.nan])
    assert copied(path, ".csv").read_text().split() == ["x", "1:00:00", "-36:00:00"]
    assert json.loads(copied(path, ".jsonl").read_text().splitlines()[0]) == {"x": "1:00:00"}


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("14:30", 14.5), ("2:30 PM", 14.5), ("12:15 a.m.", 0.25), ("36:15:00", 36.25),
        ("-0:30", -0.5), ("1 day, 2:00:00", 26), ("-1 days +23:00:00", -1), ("PT1H30M", 1.5),
        ("0:00:01.8", 0.0005), ("4:30.0", 0.075), ("2 days", 48),
    ],
)  # fmt: skip
def test_spellings_of_a_time(read, text, hours):
    assert read.column([text, "6:00:00", "n/a"])[:2].tolist() == pytest.approx([hours / 24, 0.25])


def test_what_is_not_plainly_a_time(read):
    assert read.column(["1:10", "1:20", "1:100"] * 2).tolist()[:2] == ["1:10", "1:20"]
    assert read.column(["3 days", "10 days"]).tolist() == [3, 10]
    for short in ("59:30", "19:30"):
        with pytest.raises(InputError, match=f"'{short}' could be hours or minutes"):
            read.column([short, "1:02:10"])
    assert read.column(["18:00", "12:00:00"]).tolist() == [0.75, 0.5]
    assert read.new("x\n2 days\n", read.training("x\n1:30\n").schema)["x"].tolist() == [2]
    with pytest.raises(InputError, match="no unit, but training had a time"):
        read.new("x\n90\n", read.training("x\n1:30\n").schema)
    with pytest.raises(InputError, match="has a time"):
        read.new("x\n1:30\n", read.training("x\n90\n").schema)


@pytest.mark.parametrize("code", [5000112637922, 100000, 2**53 - 1])
def test_a_code_is_one_category_however_it_is_stored(read, parquet, code):
    schema = read.training(parquet([code, 7]), categories=["x"]).schema
    spellings = f"{code}.0", f"{code:.15e}", f"{code:.15E}".replace("+", "")
    for content in (parquet([float(code), None]), *(f"x\n{own}\n" for own in spellings)):
        assert read.new(content, schema)["x"].iloc[0] == str(code)


def test_a_time_is_one_category_however_it_is_stored(read, parquet):
    schema = read.training("x\n9:30\n14:00\n", categories=["x"]).schema
    assert read.new(parquet([dt.time(9, 30), dt.time(14)]), schema)["x"].tolist() == [
        "9:30",
        "14:00",
    ]


def test_hours_past_a_day_in_a_clock_s_format(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "w.xlsx") as book:
        clock = book.add_format({"num_format": "h:mm"})
        book.add_worksheet().write_column(0, 0, ["x", 0.5, 1, 1.25, 3], clock)
    assert read.training(path).X["x"].tolist() == [0.5, 1, 1.25, 3]


def test_the_last_day_from_spark(read, parquet):
    last = dt.datetime(9999, 12, 31)
    path = parquet(pa.array([last], pa.timestamp("us")), use_deprecated_int96_timestamps=True)
    assert read.training(path).X["x"].tolist() == [last]


@pytest.mark.parametrize("ending", [".xlsx", ".jsonl"])
def test_the_largest_date(read, parquet, ending):
    path = parquet(pa.array([2**31 - 1, 0], pa.int32()).view(pa.date32()))
    assert copied(path, ".csv").read_text().split() == ["x", "5881580-07-11", "1970-01-01"]
    with pytest.raises(InputError, match="'x' holds a date outside the years"):
        copied(path, ending)
    with pytest.raises(InputError, match="'5881580-07-11' is not a date"):
        read.training(path, dates=["x"])


def test_text_stays_text_in_csv_and_numbers_stay_numbers(parquet):
    text = ["=1+1", "@x", " +A1", "-2+3", "-5", "-1.5e3", "-"]
    path = parquet({"=name": pa.array(text, pa.large_string()), "n": [-1] * 7})
    names, *rows = csv.reader(copied(path, ".csv").read_text().splitlines())
    assert names == ["'=name", "n"]
    assert rows == [["'" * (k < 4) + cell, "-1"] for k, cell in enumerate(text)]


def test_types_survive_in_excel(parquet, workbook):
    def cells(path):
        return [*openpyxl.load_workbook(copied(path, ".xlsx")).active.values][1]

    row = (dt.time(14, 30), dt.timedelta(hours=36), "<r>a & b</r>")
    assert cells(workbook([["a", "b", "c"], row])) == row
    long = Decimal("1234567890123456.7")
    assert cells(parquet({"a": [Decimal("-12.10")], "b": [long]})) == (-12.1, str(long))


def test_a_folder_reads_as_one_table(read, parquet, tmp_path):
    parquet({"a": [1, 2], "b": [None, None]}, "all/town=S%C3%A8te/part.2.parquet")
    parquet({"b": [7, 8], "a": [3.5, 4.5]}, "all/town=S%C3%A8te/part.10.parquet")
    parquet({"a": [5], "b": [9]}, "all/town=__HIVE_DEFAULT_PARTITION__/0000")
    (tmp_path / "all" / "_SUCCESS").touch()
    (tmp_path / "all" / "README.txt").write_text("notes")
    expected = {"a": [1, 2, 3.5, 4.5, 5], "b": [None, None, 7, 8, 9], "town": ["Sète"] * 4 + [None]}
    found = read.training(tmp_path / "all").X
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected).fillna(np.nan), check_dtype=False)
    parquet({"a": [5]}, "all/town=Ely/0.parquet")
    with pytest.raises(InputError, match=r"Only one of .* has the column 'b'"):
        read.training(tmp_path / "all")


def test_parts_of_a_folder_as_pandas_writes_them(read, tmp_path):
    """Only a filtered part has an index, and a blank column is taken for floats."""
    (folder := tmp_path / "parts").mkdir()
    pd.DataFrame({"a": [1, 2, 3], "b": "x"}, index=[0, 5, 6]).to_parquet(folder / "0.parquet")
    pd.DataFrame({"a": [4], "b": np.nan}).to_parquet(folder / "1.parquet")
    pd.DataFrame({"a": [], "b": []}).to_parquet(folder / "2.parquet")
    found = read.training(folder).X.fillna("").to_dict("list")
    assert found == {"a": [1, 2, 3, 4], "b": ["x", "x", "x", ""]}
    (folder / "_delta_log").mkdir()
    with pytest.raises(InputError, match="include deleted rows"):
        read.training(folder)


def test_a_column_of_uncalculated_formulas_beside_a_calculated_one(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "w.xlsx") as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["a", "b"])
        sheet.write_formula("A2", "=1+1", None, 2)
        sheet.write_formula("B2", "=2+2")
    with pytest.raises(InputError, match="formula in B2"):
        read.training(path)


def test_a_formula_without_a_value(read, workbook, tmp_path):
    with pytest.raises(InputError, match="formula in B3 has no stored value"):
        read.training(workbook([["a", "b"], [1, 2], [2, "=A3*2"]]))
    for value in (None, 4, ""):
        with xlsxwriter.Workbook(path := tmp_path / "w.xlsx") as book:
            (sheet := book.add_worksheet()).write_column(0, 0, ["b", 2])
            sheet.write_formula("A3", "=A2*2", None, 0 if value is None else value or " ")
        if value is None:  # XlsxWriter stores 0.
            with pytest.raises(InputError, match="formula in A3"):
                read.training(path)
        else:
            assert read.training(path).X["b"].tolist() == [2, 4][: 1 + bool(value)]


@pytest.mark.parametrize(
    ("head", "merged"),
    [
        ([["a", "b", "c"], []], ["A1:A2", "B1:B2", "C1:C2"]),
        ([["a", "size"], [None, "b", "c"]], ["A1:A2", "B1:C1"]),
    ],
)
def test_a_header_merged_down(read, workbook, head, merged):
    training = read.training(workbook([*head, [1, 2, 3], [4, 5, 7]], merged), target="a")
    assert training.X.to_dict("list") == {"b": [2, 5], "c": [3, 7]}
    assert training.file_rows.tolist() == [3, 4]


def test_a_merged_box_beside_the_table_takes_no_rows(read, workbook):
    rows = [["a", "b", None, "Notes"], *([k, k * k] for k in range(1, 6))]
    assert read.training(workbook(rows, ["D1:E4"]), target="a").y.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("error", ["#BUSY!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#GETTING_DATA"])
def test_newer_errors_are_missing_values(read, tmp_path, error):
    sheet = (book := openpyxl.Workbook()).active
    for row in (["a", "b"], [1, 2], [2, error]):
        sheet.append(row)
    sheet["B3"].data_type = "e"
    book.save(tmp_path / "e.xlsx")
    assert read.training(tmp_path / "e.xlsx").X["b"].isna().tolist() == [False, True]


@pytest.mark.parametrize("place", ["XFD5000", "XFD1048576", "XFD1"])
def test_a_stray_space_changes_nothing(read, workbook, place):
    rows = [["Title"], [], ["a", "b", None, "c"], ["x", 2, None, 3], [None, 5, None, 7]]
    training = read.training(workbook(rows, ["A4:A5"], **{place: " "}), target="c")
    assert training.X.to_dict("list") == {"a": ["x", "x"], "b": [2, 5]}
    assert training.file_rows.tolist() == [4, 5]
    assert "row 3" in read.notes[0]


def test_an_ods_workbook(read, tmp_path):
    def save(last):
        def cell(value, more=""):
            kind = "string" if isinstance(value, str) else "float"
            own = f'office:value-type="{kind}"' + f' office:value="{value}"' * (kind == "float")
            return f"<table:table-cell {own} {more}><text:p>{value}</text:p></table:table-cell>"

        rows = [
            cell("a") + cell("b"),
            cell("x", 'table:number-rows-spanned="2"') + cell(2),
            "<table:covered-table-cell/>" + (last or cell(5)),
        ]
        spaces = " ".join(f'xmlns:{n}="urn:{n}"' for n in ("office", "table", "text"))
        with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as book:
            book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            book.writestr("META-INF/manifest.xml", "<manifest/>")
            book.writestr(
                "content.xml",
                f'<office:document-content {spaces}><table:table table:name="s">'
                + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
                + "</table:table></office:document-content>",
            )
        return path

    assert read.training(save(None)).X.to_dict("list") == {"a": ["x", "x"], "b": [2, 5]}
    with pytest.raises(InputError, match="formula in B3"):
        read.training(save('<table:table-cell table:formula="of:=1"/>'))
