"""What a manager does with a report, in a browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surefoot as sf

PREDICT = "predict new.csv --train past.csv --target price --method linear -o out.csv"
CLIPPED = """[...document.querySelectorAll("main *")].filter((own) => {
  const box = own.getBoundingClientRect();
  return box.width && (box.right > innerWidth || box.left < 0
    || (own.matches("td, th") && own.scrollWidth > own.clientWidth + 1));
}).map((own) => own.outerHTML.slice(0, 80))"""


def shown(page, head):
    return page.locator(f'td[data-head="{head}"]:visible').all_inner_texts()


def test_one_house_is_found_among_thousands_by_any_identifier(opened):
    rng, past = np.random.default_rng(0), pd.read_csv("past.csv")
    for name, table in (
        ("past.csv", past),
        ("new.csv", past.sample(5200, replace=True, random_state=0)),
    ):
        codes = [f"P{code}" for code in rng.permutation(10**6)[: len(table)] + 10**6]
        table = table.drop(columns=["id", "age"]).assign(PID=codes).reset_index(drop=True)
        table.to_csv(name, index_label="rownames")
    page = opened(PREDICT)
    assert page.locator(".listing tbody").count() >= 5000
    page.fill("#search", codes[4321].lower())
    assert shown(page, "PID") == [codes[4321]] and shown(page, "rownames") == ["4321"]
    page.locator(".listing summary:visible").click()
    inside = page.inner_text("details[open]")
    assert "What if area were different" in inside and "PID P1" in inside
    page.fill("#search", "")
    page.select_option("#filter", "missed")
    ends = [pd.Series(shown(page, head)).astype(float) for head in ("Actual", "Lower", "Upper")]
    assert len(ends[0]) >= 50 and not ends[0].between(*ends[1:], "neither").any()
    page.locator(".more:visible").last.click()
    assert len(shown(page, "Actual")) > len(ends[0])


@pytest.mark.parametrize("width", [390, 768, 1280])
def test_nothing_is_clipped_with_the_rows_open(opened, width):
    page = opened(f"{PREDICT} --comparables 6 --quantile 10 --quantile 90 --above 200")
    page.set_viewport_size({"width": width, "height": 800})
    for summary in page.locator("summary").all():
        summary.click()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CLIPPED) == []


def test_any_series_or_the_total_can_be_chosen(opened):
    rng, months = np.random.default_rng(0), pd.date_range("2018", periods=48, freq="MS")
    table = pd.DataFrame({"month": months.repeat(3), "city": ["Waco", "Austin", "<i>"] * 48})
    levels = np.tile([100, 5000, 900], 48) * (1 + np.sin(table["month"].dt.month) / 5)
    table.assign(sales=rng.normal(levels, 5).round()).to_csv("past.csv", index=False)
    page = opened("forecast past.csv --target sales --ahead 6 -o out.csv")
    out = pd.read_csv("out.csv")
    for name, least in (("The total of all 3", 6500), ("Austin", 5500), ("Waco", 110)):
        page.select_option(".series select", label=name)
        top = float(page.locator(".series .sides span").first.inner_text().replace(",", ""))
        assert least < top < 1.5 * least
    page.fill("#search", "austin 2022-03")
    assert shown(page, "city") == ["Austin"] and shown(page, "month") == ["2022-03-01"]
    expected = out.query("city == 'Austin' and month == '2022-03-01'")["prediction"].item()
    assert shown(page, "Prediction") == [f"{expected:,.0f}"]
    assert "last season" in page.inner_text("#answer") and page.locator("i").count() == 0


def test_a_total_passes_over_a_period_that_a_series_lacks_and_a_search_prefers_whole_words(opened):
    rng, months = np.random.default_rng(0), pd.date_range("2018", periods=36, freq="MS")
    table = pd.DataFrame({"month": months.repeat(2), "shop": ["north 1", "north 12"] * 36})
    table.assign(sales=rng.normal(1000, 5, 72).round()).drop(64).to_csv("past.csv", index=False)
    page = opened("forecast past.csv --target sales --ahead 3 --absent unknown -o out.csv")
    assert float(page.locator(".series .sides span").last.inner_text().replace(",", "")) > 1900
    page.fill("#search", "north, 1")
    assert shown(page, "shop") == ["north 1"] * 3


def test_an_update_judges_only_the_new_rows_of_a_running_file(surefoot, opened, capsys):
    assert surefoot("fit past.csv --target price --method linear -o m.surefoot") == 0
    past = pd.read_csv("past.csv", dtype={"id": str})
    more = past[:40].assign(id=[f"9{k:03}" for k in range(40)], price=past["price"] + 200)
    pd.concat([past, more]).to_csv("running.csv", index=False)
    words = opened("update running.csv --model m.surefoot").inner_text("#answer")
    assert "of 40 outcomes" in words and "surefoot update" not in words
    assert surefoot("update running.csv --model m.surefoot --report again.html") == 0
    assert "nothing new to judge" in Path("again.html").read_text("utf-8")


def test_three_outcomes_are_too_few_to_tell(surefoot, capsys):
    assert surefoot("fit past.csv --target price --method linear -o m.surefoot") == 0
    pd.read_csv("past.csv")[60:63].assign(price=lambda t: t["price"] + [0, 99, 99]).to_csv("a.csv")
    assert surefoot("audit a.csv --model m.surefoot -o out.csv --report r.html") == 0
    assert "too few outcomes to tell" in capsys.readouterr().err
    assert "<h1>There are too few outcomes" in Path("r.html").read_text("utf-8")


def test_a_leak_heads_a_comparison_and_p_values_sort_in_order(opened):
    past = pd.read_csv("past.csv")
    past.assign(tax=past["price"] / 5).to_csv("past.csv", index=False)
    page = opened("compare past.csv --target price --method tree")
    assert page.inner_text("h1") == "tax may leak the target."
    before = shown(page, "p-value")
    for expected in (before, before[::-1]):
        page.get_by_role("button", name="p-value").click()
        assert shown(page, "p-value") == expected


def test_the_library_gives_the_page(surefoot, browser, tmp_path):
    past, new = (pd.read_csv(name, dtype={"id": str}) for name in ("past.csv", "new.csv"))
    model = sf.SurefootRegressor().fit(past[["area", "age", "town"]], past["price"])
    report = model.report(new, new["price"])
    report.save(tmp_path / "r.html")
    page = browser.new_page()
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("#search").fill("0903")
    assert shown(frame, "id") == ["0903"]
    words = frame.locator("main").inner_text()
    assert "area = 1000 is above" in words
    assert not any(own in words for own in ("Benjamini", "(flag)", "lonel"))
    assert "The new rows differ" in (tmp_path / "r.html").read_text("utf-8")
    page.close()
