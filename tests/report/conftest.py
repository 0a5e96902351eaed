import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from surefoot.cli import main


@pytest.fixture(scope="session")
def browser():
    if (path := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("chromium is not on PATH. On Debian: apt-get install chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


@pytest.fixture
def surefoot(tmp_path, monkeypatch):
    """Runs the command beside past.csv and new.csv, and gives its exit status.

    Rows 2 to 4 of new.csv are ordinary. Then come a huge house, a tiny one and a new town.
    """
    rng, n = np.random.default_rng(0), 150
    past = pd.DataFrame({"id": [f"{row:04}" for row in range(n)]})
    past["area"], past["age"] = np.linspace(50, 199, n), rng.uniform(0, 90, n).round(1)
    past["town"] = rng.choice(["York", "Bath"], n)
    past["price"] = (2 * past["area"] - past["age"] + rng.normal(0, 9, n)).round(1)
    new = past.iloc[[60, 70, 80, 149, 0, 90]].assign(id=[f"0{row}" for row in range(900, 906)])
    new["area"], new["town"] = [110, 120, 130, 1000, 9, 140], [*new["town"][:5], "Ely"]
    monkeypatch.chdir(tmp_path)
    past.to_csv("past.csv", index=False)
    new.to_csv("new.csv", index=False)

    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *more])
        return stop.value.code

    return run


@pytest.fixture
def opened(browser, surefoot, tmp_path):
    """Runs the command with --report, and opens the page. It must fetch and complain of nothing."""
    context, trouble = browser.new_context(offline=True), []
    address = (tmp_path / "r.html").as_uri()

    def open_report(line, *more):
        assert surefoot(line, *more, "--report", "r.html") == 0
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, trouble.append)
        page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r))
        page.goto(address)
        assert page.evaluate(
            "document.images.length && [...document.images].every(i => i.naturalWidth)"
        )
        return page

    yield open_report
    context.close()
    assert not trouble
