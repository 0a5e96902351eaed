"""However a table is saved, the same values come out."""

import datetime
import gzip
import io
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from surefoot import InputError

PLAIN = "town,area,price\nZürich,12.5,100\nGenève,1450.25,200\nZürich,7,450\n"
ROWS = [["town", "area", "price"], ["Zürich", 12.5, 100], ["Genève", 1450.25, 200]]
ROWS.append(["Zürich", 7, 450])

SAVED = {
    "plain": PLAIN,
    "windows line ends": PLAIN.replace("\n", "\r\n"),
    "mac line ends": PLAIN.replace("\n", "\r"),
    "no last line end": PLAIN.strip(),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "windows-1252": PLAIN.encode("cp1252"),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(PLAIN.encode()),
    "bars": PLAIN.replace(",", "|"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + PLAIN.replace(",", ";"),
    "spaces": PLAIN.replace(",", " , "),
    "title": "Sales, by town\n\n" + PLAIN,
    "padded title": "Sales,,\n,,\n" + PLAIN,
    "export details": "Exported,2024-01-31\nBy,Ann\n\n" + PLAIN,
    "group names": "Place,Size,Money\n" + PLAIN,
    "blank rows": PLAIN.replace("100\n", "100\n\n  \n,,\n") + "\n\n",
    "separator after rows only": PLAIN.replace("0\n", "0,\n"),
    "separator after header only": PLAIN.replace("price", "price,"),
    "totals": PLAIN + "Total,1469.75,750\nAverage,489.9,250\n",
    "code fence": f"```csv\n{PLAIN}```\n",
}


def assert_is_the_table(training):
    assert training.X.to_dict("list") == {
        "town": ["Zürich", "Genève", "Zürich"],
        "area": [12.5, 1450.25, 7],
    }
    assert training.y.tolist() == [100, 200, 450]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_delimited(read, content):
    assert_is_the_table(read.training(content, target="price"))


def test_standard_input(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    assert_is_the_table(read.training(Path("-"), target="price"))


def test_parquet(read, tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0], index=[8, 3, 5]).astype({"town": "category"})
    frame.to_parquet(tmp_path / "table.parquet")
    assert_is_the_table(read.training(tmp_path / "table.parquet", target="price"))


def test_excel_table_is_found_among_notes_and_titles(read, tmp_path):
    offset = [["Sales"], [], *([None, *row] for row in ROWS), [None, "Total", None, 750]]
    path = workbook(tmp_path, notes=[["Read me"]], data=offset)
    assert_is_the_table(read.training(path, target="price"))


def test_two_likely_sheets_need_a_choice(read, tmp_path):
    path = workbook(tmp_path, old=ROWS[:2], Recent=ROWS)
    with pytest.raises(InputError, match=r"'old', 'Recent'.*--sheet"):
        read.training(path, target="price")
    with pytest.raises(InputError, match="no sheet 'new'"):
        read.training(path, sheet="new")
    assert_is_the_table(read.training(path, sheet="recent", target="price"))


def test_true_numbers_and_dates_beside_typed_ones(read, tmp_path):
    rows = [["x", "day"], [1.234, datetime.date(2021, 4, 3)], ["2,5", "13/04/2021"], ["#N/A", "-"]]
    X = read.training(workbook(tmp_path, data=rows)).X
    assert X["x"].tolist()[:2] == [1.234, 2.5]
    assert X["day"].tolist()[:2] == [pd.Timestamp("2021-04-03"), pd.Timestamp("2021-04-13")]
    assert X.iloc[2].isna().all()


def test_a_merged_cell_is_in_each_of_its_rows(read, tmp_path):
    path = workbook(tmp_path, data=[["town", "x"], ["York", 1], [None, 2], ["Bath", 3]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert read.training(path).X["town"].tolist() == ["York", "York", "Bath"]


def test_skipped_rows_are_reported(read):
    read.training("Sales\n" + PLAIN + "Total,,750\n")
    assert "skipped 1 row above the header" in read.notes[0]
    assert "left out row 6, which holds totals" in read.notes[1]


def test_a_category_called_total_stays(read):
    assert read.column(["Total", "Shell", "Total"]).tolist() == ["Total", "Shell", "Total"]


def test_one_column_of_decimal_commas(read):
    assert read.training("x\n1,5\n2,25\n3,5\n").X["x"].tolist() == [1.5, 2.25, 3.5]


@pytest.mark.parametrize("money", ["£{}", "{} €"])
def test_currency_signs_saved_by_windows(read, money):
    content = read.table([money.format(5), money.format(7)]).encode("cp1252")
    assert read.training(content).X["x"].tolist() == [5, 7]


def test_the_first_accent_may_come_late(read):
    content = "town,x\n" + "Bern,1\n" * 40_000 + "Zürich,2\nGenève,3\n"
    assert read.training(content.encode("cp1252")).X["town"].tolist()[-2:] == ["Zürich", "Genève"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows below"),
        ("a,b", "no rows below"),
        ("a,b\n\n\n", "no rows below"),
        ("a,a\n1,2\n", "columns 1 and 2 are both named 'a'"),
        ("Title\n\na,b\n1,2\n\n3,4,5\n6,7\n", "row 6 has 3 cells where the header has 2"),
        ("Title\n\na,b\n1,2\n \n\n3,4\n5,6\nx y,7\n", "row 9, column 'a': 'x y' is not a number"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quote"),
        ("a,b\n" + "1,2\n" * 6 + "6,12\n", "row 8 holds the totals"),
        (bytes(range(256)), "not a CSV, Excel or Parquet file"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"PAR1 cut short", "cannot be read as Parquet"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "Cannot read"),
        (",".join(f"c{i}" for i in range(20_001)) + "\n", "20,001 columns. The limit is 20,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read.training(content)


def test_limits_on_rows_and_categories(read, monkeypatch):
    monkeypatch.setattr("surefoot.files.training.MAX_CATEGORIES", 1)
    with pytest.raises(InputError, match="'town' has 2 categories"):
        read.training(PLAIN)
    monkeypatch.setattr("surefoot.files.training.MAX_TRAINING_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read.training(PLAIN)


@pytest.mark.parametrize("units", [",-,-", "-,-,USD", ",m2,USD", ",,-"])
def test_a_row_of_units_is_not_predicted(read, units):
    schema = read.training(PLAIN, target="price").schema
    with pytest.raises(InputError, match="row 2"):
        read.new(PLAIN.replace("\n", f"\n{units}\n", 1), schema)
    assert read.new(PLAIN + ",-,-\n", schema).iloc[-1].isna().all()


@pytest.mark.parametrize("letter", ["x", "語"])
@pytest.mark.parametrize("row", [0, 3000])
def test_a_long_cell_is_read_up_to_the_limit(read, row, letter):
    def table(length):
        return "x,note\n" + "1,a\n" * row + f'2,"{letter * length}"\n3,b\n'

    assert read.training(table(200_000), ignored=["note"]).X["x"].tolist()[-2:] == [2, 3]
    for length in (500_001, 9_000_000):
        with pytest.raises(InputError, match="limit is 500,000 characters"):
            read.training(table(length))


def test_a_very_wide_file_names_the_column_limit(read):
    with pytest.raises(InputError, match=r"200,001 columns\. The limit is 20,000"):
        read.training("\n".join(",".join(f"{own}{i}" for i in range(200_001)) for own in "c1"))
