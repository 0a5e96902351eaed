"""The manual's code runs: each page from top to bottom, in a folder with the files it names."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import rasterio

from surefoot.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]


def write_field(rng):
    y, x = np.indices((12, 12)).reshape(2, -1) + 0.5
    cells = pd.DataFrame({"x": x, "y": y, "zinc": 50 + x * np.sin(y / 3) + rng.normal(size=144)})
    cells.to_csv("cells.csv", index=False)
    cells.sample(30, random_state=0).to_csv("samples.csv", index=False)
    grid = rasterio.Affine(1, 0, 0, 0, -1, 12)
    with rasterio.open("layers.tif", "w", "GTiff", 12, 12, 1, None, grid, "float32") as file:
        file.write(rng.normal(size=(1, 12, 12)))
        file.descriptions = ["wet"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    rng = np.random.default_rng(0)
    houses = pd.DataFrame({"area": rng.uniform(50, 150, 60), "town": ["York", "Bath"] * 30})
    houses["price"] = (2 * houses["area"] + rng.normal(0, 5, 60)).where(houses.index < 36)
    houses[:36].to_csv("past.csv", index=False)
    houses[36:].to_csv("new.csv", index=False)
    houses.to_excel("houses.xlsx", index=False)
    if page.name == "maps.md":
        write_field(rng)

    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        for line in re.findall(r"^surefoot (.*)", code, re.MULTILINE) if language == "sh" else ():
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line, comments=True))
            assert stop.value.code == 0, line
    plt.close("all")
