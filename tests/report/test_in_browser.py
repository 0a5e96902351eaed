import base64
from xml.etree import ElementTree

import numpy as np
import pandas as pd

PREDICT = "predict new.csv --train past.csv --target price --method linear -o out.csv"


def column(page, head):
    return page.locator(f'td[data-head="{head}"]').all_inner_texts()


def test_the_answer_agrees_with_the_output_and_the_table_sorts(opened):
    page = opened(PREDICT)
    words, out = page.inner_text("#answer"), pd.read_csv("out.csv")
    assert page.inner_text("h1") == "The new rows differ from the training rows."
    assert "3 of 6 are flagged" in words
    assert "2 rows: area is beyond its range" in words
    assert "1 row: town has a value" in words
    assert "matter most: area" in words
    assert "leak" not in words
    guessing = float(words.split("the mean gives ")[1].split(".\n")[0])
    assert abs(guessing / pd.read_csv("past.csv")["price"].std(ddof=0) - 1) < 0.05

    flagged = page.locator(".listing").first
    flagged.get_by_role("button", name="Prediction").click()
    assert column(flagged, "Row") == ["6", "7", "5"]
    assert column(flagged, "id") == ["0904", "0905", "0903"]
    assert np.allclose(
        [float(v.replace(",", "")) for v in column(flagged, "Upper")],
        out["upper"][[4, 5, 3]],
        rtol=1e-3,
    )
    flagged.get_by_role("button", name="Prediction").click()
    assert column(flagged, "Row") == ["5", "7", "6"]
    assert page.inner_text('[aria-sort="descending"]') == "Prediction"

    page.locator(".listing summary").first.click()
    lines = page.locator("details[open] .comparables tr").all()
    heads, areas = (line.inner_text().split("\t") for line in lines[:2])
    assert areas[:2] == ["area (unusual)", "1000"]
    assert [int(area) for area in areas[2:]] == [50 + int(head[3:]) for head in heads[2:]]
    assert min(map(int, areas[2:])) > 170


def test_hostile_names_and_cells_stay_text_and_fit_a_phone(opened):
    script, image = "</script><script>alert(1)</script>", '"><img src=x onerror=alert(1)>'
    names = {
        "area": script,
        "age": "_$\\frac{$ {{7*7}} 年齢\x1b",
        "town": "W" * 300,
        "price": image,
    }
    cell = "<b>" + "x" * 500
    for name in ("past.csv", "new.csv"):
        table = pd.read_csv(name, dtype=str).replace({"Ely": cell, "0903": "<i>'&amp;"})
        table.rename(columns=names).to_csv(name, index=False)
    page = opened("predict new.csv --train past.csv --method linear -o out.csv --target", image)
    assert page.locator("script").count() == 1
    assert page.locator("b, i, img:not(figure > img)").count() == 0
    assert f"{script} = 1000 is above" in page.inner_text(".listing")
    assert image in page.title()
    assert "<i>'&amp;" in column(page, "id")
    svg = base64.b64decode(page.locator("img").first.get_attribute("src").split(",")[1])
    labels = {text.strip() for text in ElementTree.fromstring(svg).itertext()}
    assert {script, "_$\\frac{$ {{7*7}} 年齢"} <= labels
    page.set_viewport_size({"width": 360, "height": 700})
    for summary in page.locator("summary").all():
        summary.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_saved_model_with_a_time_column_and_a_leak(surefoot, opened):
    for name, first in (("past.csv", "2020-01-01"), ("new.csv", "2031-01-01")):
        table = pd.read_csv(name, dtype={"id": str})
        table.assign(
            tax=(table["price"] / 5).round(), sold=pd.date_range(first, periods=len(table))
        ).to_csv(name, index=False)
    assert surefoot("fit past.csv --target price --method linear --time sold -o m.surefoot") == 0
    for command in ("predict", "check"):
        page = opened(f"{command} new.csv --model m.surefoot -o out.csv")
        assert page.inner_text("h1") == "The new rows differ from the training rows."
        assert "tax may leak the target" in page.locator(".warning").last.inner_text()
        assert "6 rows: sold is beyond its range in training" in page.inner_text("#answer")
        page.locator(".listing summary").first.click()
        assert "sold (unusual)2031-01-012020-" in page.text_content(".listing details")


def test_the_holes(opened):
    past = pd.read_csv("past.csv", dtype=str)
    past.drop(range(50, 100)).to_csv("past.csv", index=False)
    page = opened("check --train past.csv --target price")
    assert page.inner_text("h1") == "The training data has 1 hole."
    assert "area from 99 to 150" in column(page, "Where")[0]


def test_too_few_rows_earn_no_trust(opened, recwarn):
    pd.read_csv("past.csv", dtype=str)[["area"]][::15].to_csv("past.csv", index=False)
    page = opened("check new.csv --train past.csv")
    assert "too few training rows" in page.inner_text("h1")
    assert "Trust" not in page.inner_text("#answer")


def test_a_comparison_shows_the_stress_test_that_it_prints(opened, capsys):
    page = opened("compare past.csv --target price --method tree --method linear")
    printed = capsys.readouterr().out.split("kind of hole")[1].splitlines()[1:5]
    assert page.inner_text("h1") == "The best method here is linear."
    assert [line.split()[0] for line in printed] == ["random", "ball", "band", "tail"]
    assert column(page, "Coverage")[2:6] == [f"{float(line.split()[2]):.1%}" for line in printed]
    assert column(page, "Own width")[:4] == [line.split()[5] for line in printed]
    assert column(page, "Rows")[0] == "30"
