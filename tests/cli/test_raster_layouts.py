"""Masks, datums and reference systems, as other programs write them."""

import numpy as np
import pandas as pd
import pytest
import rasterio
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from rasterio import warp
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp

from surefoot.files.formats.raster import open_raster

GRID = Affine(10, 0, 500_000, 0, -10, 5_700_000)
BANDS = np.random.default_rng(0).integers(1, 100, (4, 20, 20))
LINES, COLUMNS = np.random.default_rng(1).integers(2, 18, (2, 80))
PREDICT = "predict in.tif --train samples.csv --target zinc --method linear -o out.tif --location "


def write(bands, names, crs="EPSG:32631", transform=GRID, uses=None, **more):
    with rasterio.open(
        "in.tif", "w", "GTiff", 20, 20, len(bands), crs, transform, bands.dtype, **more
    ) as file:
        if uses:
            file.colorinterp = uses
        file.write(bands)
        file.descriptions = names


def mapped(run, names="x,y", places=(500_005 + 10 * COLUMNS, 5_699_995 - 10 * LINES)):
    samples = pd.DataFrame(dict(zip(names.split(","), places, strict=True)))
    samples.assign(zinc=BANDS[0, LINES, COLUMNS] + 10.5).to_csv("samples.csv", index=False)
    done = run(PREDICT + names)
    assert done.status == 0, done.err
    with rasterio.open("out.tif") as file:
        return file.read(1)


def test_the_last_of_four_named_byte_bands_is_data(run):
    bands = BANDS.astype("u1")
    bands[3] = bands[3] < 20
    write(bands, ["elev", "slope", "soil", "urban"])
    assert_allclose(mapped(run), BANDS[0] + 10.5, atol=1)


@pytest.mark.parametrize("kind", ["u1", "f4"])
def test_a_true_alpha_band_masks_and_is_no_predictor(run, kind):
    bands = BANDS[:3].astype(kind)
    bands[2] = 255 * (np.arange(20) >= 2)
    write(
        bands,
        ["elev", "slope", ""],
        uses=[ColorInterp.gray, ColorInterp.undefined, ColorInterp.alpha],
    )
    assert_array_equal(np.isnan(mapped(run)), bands[2] == 0)


def test_each_band_has_its_own_no_data_value(houses, tmp_path):
    write(BANDS[:2].astype("i2"), ["elev", "slope"])
    band = '<PAMRasterBand band="{}"><NoDataValue>{}</NoDataValue></PAMRasterBand>'
    described = f"<PAMDataset>{band.format(1, 5)}{band.format(2, 7)}</PAMDataset>"
    (tmp_path / "in.tif.aux.xml").write_text(described)
    with open_raster(tmp_path / "in.tif") as raster:
        found = raster.values_at(np.arange(400))
    assert_array_equal(np.isnan(found), BANDS[:2].reshape(2, -1) == [[5], [7]])


@pytest.mark.parametrize("names", ["lon,lat", "x,y"])
def test_longitude_and_latitude_are_converted_to_another_datum(run, names):
    """Coordinates with other names are in the raster's own."""
    write(BANDS[:1].astype("f4"), ["elev"], "EPSG:4277", Affine(1 / 3600, 0, -1, 0, -1 / 3600, 52))
    places = -1 + (COLUMNS + 0.5) / 3600, 52 - (LINES + 0.5) / 3600
    if names == "lon,lat":
        places = warp.transform("EPSG:4277", "EPSG:4326", *places)
    assert_allclose(mapped(run, names, places), BANDS[0] + 10.5, atol=1)


def test_a_reference_system_that_needs_a_sidecar_is_kept(run):
    for crs in ("ESRI:54035", "EPSG:32631"):  # The second must not keep the first's.
        write(BANDS[:1].astype("f4"), ["elev"], crs)
        mapped(run)
        with rasterio.open("out.tif") as found, rasterio.open("in.tif") as given:
            assert found.crs
            assert found.crs == given.crs


def test_control_points_place_the_cells_and_are_kept(run):
    corners = [(0, 0), (0, 20), (20, 0), (20, 20)]
    points = [GroundControlPoint(i, j, 500_000 + 10 * j, 5_700_000 - 10 * i) for i, j in corners]
    write(BANDS[:1].astype("f4"), ["elev"], transform=None, gcps=points)
    assert_allclose(mapped(run), BANDS[0] + 10.5, atol=1)
    with rasterio.open("out.tif") as found:
        assert found.gcps[1] == "EPSG:32631"
        assert [(own.row, own.col) for own in found.gcps[0]] == corners


def test_a_complex_raster_gets_one_message(run):
    write(BANDS[:1].astype("c8"), ["echo"])
    done = run(PREDICT + "x,y")
    assert (done.status, done.err.count("Error")) == (2, 1)
    assert "complex numbers" in done.err
