"""A GeoTIFF's cells as rows, and results as its bands. Both go a strip at a time."""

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
from surefoot.columns.location import are_degrees
from surefoot.columns.text import fold_names
from surefoot.errors import InputError
from surefoot.files.source import BLOCK_CELLS, Cells, Source
from surefoot.files.writers.rows import Rows
from surefoot.lazy import lazy

ENDINGS, SIGNATURES = (".tif", ".tiff"), (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
LONGITUDE_AND_LATITUDE = "EPSG:4326"
# Pyramids, masks, statistics, and a reference system that a GeoTIFF has no words for.
SIDECARS = (".ovr", ".msk", ".msk.ovr", ".aux.xml")
_TRANSPARENCY = ("", "alpha", "mask", "opacity", "transparency")
LEAST_CACHE = 1 << 24  # bytes


def is_raster(path: Path | None) -> bool:
    if path is None or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def names_a_raster(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in ENDINGS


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
        if dataset.dtypes[0].startswith("complex"):
            dataset.close()
            raise InputError(
                f"{path} holds complex numbers. Save their amplitude, or their two parts, as bands."
            )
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
    """Places are in its own reference system, unless they are `lonlat`, on WGS 84."""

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

    @lazy
    def alpha(self) -> list[int]:
        """GDAL marks the last of any four byte bands as transparency, so its name must agree."""
        pairs = zip(self.dataset.descriptions, self.dataset.colorinterp, strict=True)
        return [
            k
            for k, (name, use) in enumerate(pairs)
            if use.name == "alpha" and (name or "").strip().lower() in _TRANSPARENCY
        ]

    @property
    def _control_points(self) -> list[Any]:
        """They place a raster that has no transform."""
        return list(self.dataset.gcps[0]) if self.dataset.transform.is_identity else []

    @property
    def crs(self) -> Any:
        return self.dataset.gcps[1] if self._control_points else self.dataset.crs

    @property
    def is_geographic(self) -> bool:
        return bool(self.crs and self.crs.is_geographic)

    def is_lonlat(self, names: Sequence[str], on_sphere: bool) -> bool:
        """On a raster in degrees, coordinates with other names are in its own datum."""
        return on_sphere and (not self.is_geographic or are_degrees(names, np.zeros((1, 2))))

    @property
    def bounds(self) -> Floats:
        """Left, bottom, right and top."""
        width, height = self.dataset.width, self.dataset.height
        corners = self._places(np.array([0, 0, width, width]), np.array([0, height, 0, height]))
        return np.append(corners.min(axis=1), corners.max(axis=1))

    def _places(self, columns: Floats, lines: Floats) -> Floats:
        from rasterio.transform import xy

        if points := self._control_points:
            return np.array(xy(points, lines, columns, offset="ul"))
        return _mapped(self.dataset.transform, columns, lines)

    def _columns_and_lines(self, x: Floats, y: Floats) -> Floats:
        from rasterio.transform import rowcol

        if (points := self._control_points) and len(x):
            return np.array(rowcol(points, x, y, op=np.positive))[::-1]
        return _mapped(~self.dataset.transform, x, y)

    def _converted(
        self, x: Floats, y: Floats, lonlat: bool, onto_grid: bool
    ) -> tuple[Floats, Floats]:
        from rasterio import warp

        if not lonlat or not self.crs or self.crs == LONGITUDE_AND_LATITUDE:
            return x, y
        systems = [LONGITUDE_AND_LATITUDE, self.crs][:: 1 if onto_grid else -1]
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
            x = x - 360 * np.floor((x - self.bounds[0] + 1e-9) / 360)
        columns, lines = np.nan_to_num(self._columns_and_lines(x, y)).round(6)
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
        x, y = self._places(columns + 0.5, lines + 0.5)
        return self._converted(x, y, lonlat, onto_grid=False)

    @lazy
    def _strips(self) -> list[range]:
        dataset = self.dataset
        step = max(BLOCK_CELLS // (dataset.count + 2) // dataset.width, 1)
        return [range(at, min(at + step, dataset.height)) for at in range(0, dataset.height, step)]

    def _read(self, lines: range) -> Floats:
        """Each band's values in these lines, end to end, with NaN where it has no data."""
        dataset, window = self.dataset, ((lines.start, lines.stop), (0, self.dataset.width))
        has_mask = not any(flag.name == "alpha" for flag in dataset.mask_flag_enums[0])
        try:
            bands = dataset.read(window=window, masked=has_mask).reshape(dataset.count, -1)
        except OSError as error:
            raise InputError(f"{self.label} is damaged: {error.__cause__ or error}") from None
        values, lacking = np.ma.getdata(bands), np.ma.getmaskarray(bands)
        for k, value in enumerate(dataset.nodatavals):  # GDAL passes them over beside a mask.
            if value is not None:
                lacking[k] |= values[k] == value
        lacking |= (values[self.alpha] == 0).any(axis=0)
        found = np.where(lacking, np.nan, values.astype(np.float64)) * np.c_[[*dataset.scales]]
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
        lonlat = bool(location) and self.is_lonlat(location, lonlat)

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
        points = self._control_points
        transform = None if points else dataset.transform
        with rasterio.open(
            path, "w", "GTiff", width, dataset.height, len(kept), self.crs, transform,
            "float32", np.nan, compress="deflate", zlevel=1, predictor=3, bigtiff="if_safer",
            blockysize=len(self._strips[0]), photometric="minisblack",
            gcps=points, rpcs=dataset.rpcs,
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
