"""A GeoTIFF's cells as rows, and results as its bands. Both go a strip at a time."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from surefoot.arrays import Floats, Ints
from surefoot.errors import InputError
from surefoot.files.cells.text import fold_names
from surefoot.files.source import BLOCK_CELLS, Cells, Source
from surefoot.files.writers.rows import Rows
from surefoot.lazy import lazy

ENDINGS, SIGNATURES = (".tif", ".tiff"), (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
LONGITUDE_AND_LATITUDE = "EPSG:4326"
SIDECARS = (".ovr", ".msk", ".msk.ovr", ".aux.xml")
LEAST_CACHE = 1 << 24  # bytes


def is_raster(path: Path | None) -> bool:
    if path is None or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def names_a_raster(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in ENDINGS


def forget_sidecars(path: Path) -> None:
    """Map viewers keep pyramids, masks and statistics beside a raster, and would show old ones."""
    for ending in SIDECARS:
        if os.path.isfile(sidecar := f"{path}{ending}"):
            os.remove(sidecar)


@contextmanager
def open_raster(path: Path) -> Iterator["Raster"]:
    try:
        import rasterio
    except ImportError:
        raise InputError(
            f"{path} is a raster, which needs rasterio. Install Surefoot with its geo extra."
        ) from None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        try:
            dataset = rasterio.open(path.resolve(), driver="GTiff")
        except rasterio.errors.RasterioError as error:
            raise InputError(f"{path} cannot be read as a GeoTIFF: {error}") from None
        # GDAL's cache would grow to a twentieth of all memory. Two rows of tiles are enough.
        row = (
            dataset.block_shapes[0][0]
            * dataset.width
            * dataset.count
            * np.dtype(dataset.dtypes[0]).itemsize
        )
        with dataset, rasterio.Env(GDAL_CACHEMAX=LEAST_CACHE + 2 * row):
            yield Raster(dataset, str(path))


def _mapped(t: Any, x: Floats, y: Floats) -> Floats:
    """By an affine transform, whose operator for this differs between its versions."""
    return np.array([t.a * x + t.b * y + t.c, t.d * x + t.e * y + t.f])


@dataclass
class Raster:
    """Places are in its own reference system, unless they are `lonlat`."""

    dataset: Any
    label: str

    @lazy
    def names(self) -> list[str]:
        pairs = zip(self.dataset.descriptions, self.dataset.colorinterp, strict=True)
        names = [" ".join((name or "alpha" * (use.name == "alpha")).split()) for name, use in pairs]
        if "" in names:
            raise InputError(
                f"{self.label}: band {names.index('') + 1} has no name, and bands are matched to "
                "columns by name. Give each band a description, as with rio edit-info --bidx 1 "
                "--description elevation."
            )
        keys = fold_names(names)
        if doubled := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
            raise InputError(f"{self.label} has two bands named {doubled[0]!r}. Rename one.")
        return names

    @property
    def is_geographic(self) -> bool:
        return bool(self.dataset.crs and self.dataset.crs.is_geographic)

    def _converted(
        self, x: Floats, y: Floats, lonlat: bool, onto_grid: bool
    ) -> tuple[Floats, Floats]:
        from rasterio import warp

        if not lonlat or not self.dataset.crs or self.is_geographic:
            return x, y
        systems = [LONGITUDE_AND_LATITUDE, self.dataset.crs][:: 1 if onto_grid else -1]
        try:
            east, north = np.array(warp.transform(*systems, x, y))
        except Exception as error:  # rasterio has no public class for the errors of PROJ.
            raise InputError(
                f"{self.label}: places cannot be converted between longitude and latitude "
                f"and its reference system ({str(error)[:80]}). See that no sample lies outside "
                "it, or give the samples' coordinates in that system."
            ) from None
        return east, north

    def cells_at(self, x: Floats, y: Floats, lonlat: bool) -> Ints:
        """The number of the cell at each place, from 0, line by line; -1 if there is none."""
        dataset, found = self.dataset, np.full(len(x), -1)
        known = np.isfinite(x + y) & ((np.abs(y) <= 90) | (not lonlat))
        x, y = self._converted(x[known], y[known], lonlat, onto_grid=True)
        if self.is_geographic:
            x = x - 360 * np.floor((x - min(dataset.bounds[::2]) + 1e-9) / 360)
        columns, lines = np.nan_to_num(_mapped(~dataset.transform, x, y)).round(6)
        inside = (
            (np.minimum(columns, lines) >= 0)
            & (columns <= dataset.width)
            & (lines <= dataset.height)
        )
        cells = np.minimum(lines // 1, dataset.height - 1) * dataset.width + np.minimum(
            columns // 1, dataset.width - 1
        )
        found[known] = np.where(inside, cells, -1)
        return found

    def centres(self, cells: Ints, lonlat: bool) -> tuple[Floats, Floats]:
        lines, columns = np.divmod(cells, self.dataset.width)
        x, y = _mapped(self.dataset.transform, columns + 0.5, lines + 0.5)
        return self._converted(x, y, lonlat, onto_grid=False)

    @lazy
    def _strips(self) -> list[range]:
        dataset = self.dataset
        step = max(BLOCK_CELLS // (dataset.count + 2) // dataset.width, 1)
        return [range(at, min(at + step, dataset.height)) for at in range(0, dataset.height, step)]

    def _read(self, lines: range) -> Floats:
        """Each band's values in these lines, end to end, with NaN where it has no data."""
        dataset, window = self.dataset, ((lines.start, lines.stop), (0, self.dataset.width))
        try:
            bands = dataset.read(window=window, masked=True).reshape(dataset.count, -1)
        except OSError as error:
            raise InputError(f"{self.label} is damaged: {error.__cause__ or error}") from None
        if dataset.nodata is not None:  # GDAL passes it over if the file has a mask too.
            bands = np.ma.masked_where(bands.data == dataset.nodata, bands, copy=False)
        found = bands.astype(np.float64).filled(np.nan) * np.c_[[*dataset.scales]]
        return np.where(np.isfinite(found), found + np.c_[[*dataset.offsets]], np.nan)

    def values_at(self, cells: Ints) -> Floats:
        """`(bands, n)`."""
        found, width = np.full((self.dataset.count, len(cells)), np.nan), self.dataset.width
        for lines in self._strips:
            if (own := (lines.start * width <= cells) & (cells < lines.stop * width)).any():
                found[:, own] = self._read(lines)[:, cells[own] - lines.start * width]
        return found

    def source(self, predictors: Sequence[str], location: Sequence[str], lonlat: bool) -> Source:
        """The cells with data in each band that is a predictor. `location` names their centres."""
        keys, placed, used = (fold_names([*own]) for own in (self.names, location, predictors))
        bands = [k for k, key in enumerate(keys) if key not in placed]
        needed = [k for k in bands if keys[k] in used] or slice(None)

        def blocks() -> Iterator[Cells]:
            is_empty = True
            for lines in self._strips:
                values = self._read(lines)
                if len(known := np.flatnonzero(~np.isnan(values[needed]).any(axis=0))):
                    cells, is_empty = lines.start * self.dataset.width + known, False
                    columns = [
                        *(self.centres(cells, lonlat) if location else ()),
                        *(values[k, known] for k in bands),
                    ]
                    yield Cells([pa.array(own, from_pandas=True) for own in columns], cells + 1)
            if is_empty:
                raise InputError(f"{self.label} has no cell with data in all of its bands.")

        return Source(self.label, [*location, *(self.names[k] for k in bands)], blocks)

    def write(self, path: Path, blocks: Iterable[Rows]) -> None:
        """On this grid, a band for each result that is a measurement. Other cells have no data."""
        import rasterio

        dataset, width, first = self.dataset, self.dataset.width, next(blocks := iter(blocks))
        kept = [k for k, own in enumerate(first.results) if pa.types.is_floating(own.type)]
        with rasterio.open(
            path, "w", "GTiff", width, dataset.height, len(kept), dataset.crs, dataset.transform,
            "float32", np.nan, compress="deflate", zlevel=1, predictor=3, bigtiff="if_safer",
            blockysize=len(self._strips[0]), photometric="minisblack",
        ) as written:  # fmt: skip
            written.descriptions = [first.header[len(first.own) + k] for k in kept]
            for rows in chain([first], blocks):
                if rows.file_rows is None:
                    raise InputError("Only predict and check write a raster. Give -o a table.")
                top, last = (rows.file_rows[[0, -1]] - 1) // width
                strip = np.full((len(kept), (last + 1 - top) * width), np.nan, np.float32)
                values = [rows.results[k].to_numpy(zero_copy_only=False) for k in kept]
                strip[:, rows.file_rows - 1 - top * width] = values
                written.write(
                    strip.reshape(len(kept), -1, width), window=((top, last + 1), (0, width))
                )
        # GDAL only logs a failure to write what it had held back until the end.
        try:
            with rasterio.open(path, driver="GTiff") as written:
                for _, window in written.block_windows():
                    written.read(window=window)
        except OSError:
            raise OSError("it did not reach the disk whole, which may be full") from None
