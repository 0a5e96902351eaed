import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import warp

from surefoot import InputError, LinearRegressor, SurefootRegressor
from surefoot.files.formats.raster import open_raster
from surefoot.plots import MapDisplay

GRID, SHAPE = rasterio.Affine(30, 0, 500_000, 0, -20, 5_600_000), (40, 50)
MAP = "predict layers.tif --train samples.csv --target zinc --method linear"


def write_layers(bands, names=("Wet", "slope")):
    with rasterio.open(
        "layers.tif", "w", "GTiff", *SHAPE[::-1], 2, "EPSG:32632", GRID, "int16", -99
    ) as file:
        file.write(bands)
        file.scales, file.offsets = (0.5, 1), (0, 100)
        if names:
            file.descriptions = names


@pytest.fixture
def cells(run, monkeypatch):
    """All the cells as a table. Every eleventh that has data is a sample."""
    monkeypatch.setattr("surefoot.files.formats.raster.BLOCK_CELLS", 1400)
    bands = (rng := np.random.default_rng(0)).integers(0, 900, (2, *SHAPE)).astype(np.int16)
    bands[0, 7:14], bands[1, 30, :9] = -99, -99  # The first is a whole strip.
    write_layers(bands)
    x, y = map(np.ravel, rasterio.transform.xy(GRID, *np.indices(SHAPE).reshape(2, -1)))
    wet, slope = np.where(bands == -99, np.nan, bands).reshape(2, -1)
    table = pd.DataFrame({"x": x, "y": y, "Wet": wet / 2, "slope": slope + 100})
    table["zinc"] = table["Wet"] + (x - 500_000) / 9 + rng.normal(50, 9, len(x))
    table.dropna()[::11][["x", "y", "zinc"]].assign(lead=1.5).to_csv("samples.csv", index=False)
    return table


def test_a_map_is_what_the_library_gives_for_its_cells(run, cells):
    Path("map.tif.ovr").write_text("an earlier map's pyramids")
    outcome = run(f"{MAP} --location x,y -o map.tif --report map.html")
    assert not Path("map.tif.ovr").exists()
    assert "no such band: lead" in outcome.err
    samples, known = cells.dropna()[::11], cells.notna().all(axis=1).to_numpy()
    model = SurefootRegressor(LinearRegressor(), location_columns=("x", "y"))
    expected = model.fit(samples.iloc[:, :4], samples["zinc"]).assess(cells[known])
    with rasterio.open("map.tif") as file:
        assert (file.shape, file.transform, file.crs.to_epsg()) == (SHAPE, GRID, 32632)
        assert file.descriptions == ("prediction", "lower", "upper", "p_value")
        bands = file.read(masked=True).reshape(4, -1)
    assert_array_equal(bands.mask, np.tile(~known, (4, 1)))
    assert_allclose(bands.data[:, known].T, expected.iloc[:, :4], rtol=1e-6)
    for title in ("Map of the prediction", "Map of the interval", "The flagged area"):
        assert title in Path("map.html").read_text("utf-8")
    display = MapDisplay.from_raster("map.tif", samples[["x", "y"]], ax=Figure().subplots())
    drawn = display.ax_.images[0].get_array()
    assert drawn.mask.mean() == pytest.approx(1 - known.mean(), abs=0.02)
    assert drawn.mean() == pytest.approx(expected["prediction"].mean(), rel=0.01)


def test_samples_in_degrees_on_a_projected_raster(run, cells):
    samples = pd.read_csv("samples.csv")
    lon, lat = warp.transform("EPSG:32632", "EPSG:4326", samples["x"], samples["y"])
    samples[["zinc"]].assign(lat=lat, lon=lon).to_csv("samples.csv", index=False)
    table = run(f"{MAP} --location lat,lon").table
    assert table["prediction"].to_numpy() == pytest.approx(
        cells["zinc"].dropna()[cells.dropna().index], abs=45
    )
    assert table["lon"].between(9, 9.03).all()


def test_a_projected_grid_is_drawn_in_degrees_without_stripes():
    x, y = rasterio.transform.xy(
        GRID @ GRID.translation(6000, 0), *np.indices(SHAPE).reshape(2, -1)
    )
    places = np.column_stack(warp.transform("EPSG:32632", "EPSG:4326", x, y))
    results, ax = pd.DataFrame({"prediction": x}), Figure().subplots()
    MapDisplay.from_predictions(places, results, lonlat=True, ax=ax)
    assert not ax.images[0].get_array().mask[50:-50, 50:-50].any()


@pytest.mark.parametrize("other", ["lead", "p"])
def test_a_map_of_two_targets(run, cells, other):
    samples = pd.read_csv("samples.csv")
    samples.assign(**{other: -samples["zinc"]}).to_csv("samples.csv", index=False)
    assert run(f"{MAP} --target {other} --location x,y -o map.tif").status == 0
    zinc, lead = (
        MapDisplay.from_raster("map.tif", target=name, ax=Figure().subplots()).values
        for name in ("zinc", other)
    )
    assert_allclose(zinc, cells.dropna()["zinc"], atol=45)
    assert_allclose(lead, -cells.dropna()["zinc"], atol=45)
    with pytest.raises(InputError, match=r"target must be .*zinc"):
        MapDisplay.from_raster("map.tif")


def test_check_flags_the_cells_that_predict_does(run, cells):
    line = "layers.tif --train samples.csv --target zinc --location x,y"
    pd.read_csv("samples.csv")[:30].to_csv("samples.csv", index=False)
    checked, outcome = run(f"check {line}").table, run(f"predict {line}")
    assert "The samples support less than half of the map." in outcome.err
    predicted = outcome.table
    assert_array_equal(checked["p_value"], predicted["p_value"])
    assert checked["flagged"][-500:].all()


def test_a_mask_adds_to_the_no_data_value_on_a_grid_that_runs_west(tmp_path):
    grid, band = rasterio.Affine(-1, 0, 10, 0, -1, 50), np.array([[[1, -99, 3, 4]]], np.int16)
    with rasterio.open(
        tmp_path / "t.tif", "w", "GTiff", 4, 1, 1, "EPSG:4326", grid, "int16", -99
    ) as file:
        file.write(band)
        file.write_mask(band[0] != 3)
    with open_raster(tmp_path / "t.tif") as raster:
        found = raster.cells_at(np.array([9.5, 8.5, 7.5, 6.5]), np.full(4, 49.5), lonlat=True)
        assert_array_equal(raster.values_at(found), [[1, np.nan, np.nan, 4]])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("outside", "has 1 sample of 150 outside layers.tif, first in row 4"),
        ("unnamed", "band 1 has no name"),
        ("extra", "geo extra"),
        ("no location", "--location x,y"),
        ("words", "holds words"),
        ("west", "Write west and south as negative"),
        ("cut short", "layers.tif"),
        ("table", "needs the new rows to be one too"),
    ],
)
def test_a_fault_gets_one_message_and_no_file(run, cells, monkeypatch, fault, message):
    samples, line = pd.read_csv("samples.csv"), f"{MAP} -o map.tif --location x,y"
    samples.loc[2, "x"] -= 9000 * (fault == "outside")
    changed = {"words": {"wet": "dry"}, "west": {"x": samples["x"].astype(str) + " W"}}
    samples.assign(**changed.get(fault, {})).to_csv("samples.csv", index=False)
    if fault == "unnamed":
        write_layers(np.ones((2, *SHAPE), np.int16), None)
    if fault == "extra":
        monkeypatch.setitem(sys.modules, "rasterio", None)
    if fault == "cut short":
        Path("layers.tif").write_bytes(Path("layers.tif").read_bytes()[:3000])
    line = {"no location": f"{MAP} -o map.tif", "table": line.replace("layers.tif", "new.csv")}.get(
        fault, line
    )
    before, outcome = set(Path().iterdir()), run(line)
    assert (outcome.status, len(outcome.err.splitlines()), set(Path().iterdir())) == (2, 1, before)
    assert message in outcome.err
