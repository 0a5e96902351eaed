"""Training rows for a raster: the samples' own table, with the bands that it lacks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from surefoot.columns.location import are_degrees
from surefoot.columns.text import fold_names
from surefoot.errors import InputError
from surefoot.files.cells.numerals import Numerals
from surefoot.files.cells.values import Spelling, ValueReader
from surefoot.files.formats.raster import Raster
from surefoot.files.source import Cells, Source, note
from surefoot.files.training import Roles, Training, location_places, read_training
from surefoot.wording import count


def _with_bands(
    source: Source, raster: Raster, bands: list[int], roles: Roles, spelling: Spelling
) -> Source:
    places = location_places(source, roles)
    if not places:
        raise InputError(
            f"{source.label} has no column for the band {raster.names[bands[0]]!r}. To read it at "
            "the samples' places, name their coordinates, as in --location x,y."
        )
    reader = ValueReader(source, spelling)

    def coordinates(cells: Cells) -> list[np.ndarray]:
        return [
            reader.numbers(cells, place, "A coordinate must be a number.")[0] for place in places
        ]

    def blocks() -> Iterator[Cells]:
        for cells in source.blocks():
            x, y = coordinates(cells)
            lonlat = are_degrees([source.names[j] for j in places], np.column_stack([x, y]))
            values = raster.values_at(raster.cells_at(x, y, lonlat))[bands]
            yield Cells(
                [*cells.columns, *(pa.array(own, from_pandas=True) for own in values)], cells.rows
            )

    names = [raster.names[k] for k in bands]
    note(source.notes, f"Read {', '.join(names)} from {raster.label}, at the samples' places.")
    return replace(source, header=[*source.header, *names], blocks=blocks)


def _refuse_outside(training: Training, raster: Raster) -> None:
    schema = training.schema
    x, y = training.X[schema.location].to_numpy().T
    lonlat = raster.is_lonlat(schema.location, schema.lonlat)
    if (outside := (raster.cells_at(x, y, lonlat) < 0) & ~np.isnan(x + y)).any():
        i, (left, bottom, right, top) = int(outside.argmax()), raster.bounds
        raise InputError(
            f"{training.label} has {count(int(outside.sum()), 'sample')} of {len(x):,} outside "
            f"{raster.label}, first in row {training.file_rows[i]}, at {x[i]:.10g}, {y[i]:.10g}. "
            f"The raster runs from {left:.10g}, {bottom:.10g} to {right:.10g}, {top:.10g}. See "
            "that --location names east and then north, in the raster's reference system. To map "
            "another area on purpose, use surefoot fit and then --model."
        )


def _refuse_words(training: Training, raster: Raster) -> None:
    for name, known in training.schema.categories.items():
        if known and not Numerals.of(pa.array(known)).readable().any():
            raise InputError(
                f"{name!r} holds words in {training.label}, such as {known[0]!r}, and numbers in "
                f"{raster.label}. Remove that column, so that the band is read in its place."
            )


def read_samples(source: Source, raster: Raster, roles: Roles, spelling: Spelling) -> Training:
    """Only what a cell has too can be a predictor: the bands and the location."""
    keys, located = fold_names(raster.names), location_places(source, roles)
    needed = [*located, *map(source.require, roles.single_columns)]
    pairs = enumerate(zip(source.names, fold_names(source.names), strict=True))
    unmapped = [name for j, (name, key) in pairs if key not in keys and j not in needed]
    absent = [k for k, name in enumerate(raster.names) if source.find(name) is None]
    if lacking := [k for k in absent if k not in raster.alpha]:
        source = _with_bands(source, raster, lacking, roles, spelling)
    training = read_training(source, replace(roles, unmapped=unmapped), spelling)
    if located:
        training.schema.lonlat |= raster.is_geographic
        _refuse_outside(training, raster)
    _refuse_words(training, raster)
    return training
