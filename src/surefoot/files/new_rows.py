"""The rows to predict, read block by block with the kinds learnt in training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surefoot.errors import InputError
from surefoot.files.categories import read_categories
from surefoot.files.numerals import Numerals
from surefoot.files.schema import Schema
from surefoot.files.source import Cells, Source, note
from surefoot.files.text import DASHES, as_text, tidy
from surefoot.files.values import Spelling, ValueReader, refuse_unless_amounts


@dataclass(frozen=True)
class Block:
    """`y` is the target where the file holds it. `numbers` has the number columns by position."""

    cells: Cells
    X: pd.DataFrame
    y: np.ndarray | None
    numbers: dict[int, np.ndarray]

    @staticmethod
    def join(blocks: list["Block"]) -> "Block":
        """The rows end to end, without their targets."""
        shared = set.intersection(*(set(block.numbers) for block in blocks))
        numbers = {j: np.concatenate([block.numbers[j] for block in blocks]) for j in shared}
        X = pd.concat([block.X for block in blocks], ignore_index=True)
        return Block(Cells.join([block.cells for block in blocks]), X, None, numbers)

    def take(self, places: np.ndarray) -> "Block":
        cells = Cells([own.take(places) for own in self.cells.columns], self.cells.rows[places])
        X, y = (
            self.X.iloc[places].reset_index(drop=True),
            None if self.y is None else self.y[places],
        )
        return Block(cells, X, y, {j: values[places] for j, values in self.numbers.items()})


def read_new(
    source: Source, schema: Schema, spelling: Spelling, only_blank_target: bool = False
) -> Iterator[Block]:
    places = _places(source, schema)
    target = None if schema.target is None else source.find(schema.target)
    if target in places.values():
        target = None
    reader = ValueReader(source, spelling, schema)
    empty = True
    for cells in source.blocks():
        if only_blank_target and target is not None:
            cells = cells.where(~Numerals.of(cells.columns[target]).filled)
            if not len(cells):
                continue
        if empty:
            _refuse_units_row(source, cells, list(places.values()))
        empty = False
        columns, numbers = {}, {}
        for name, place in places.items():
            if schema.kinds[name] == "number":
                columns[name] = numbers[place] = _numbers(reader, cells, place, schema, name)
            elif schema.kinds[name] == "date":
                columns[name] = reader.dates(cells, place, "It held dates in training.")
            else:
                columns[name] = read_categories(cells.columns[place], schema.categories[name])
        if schema.exposure is not None:
            place = places[schema.exposure]
            refuse_unless_amounts(source, cells, place, numbers[place], "an exposure")
        y = None
        if target is not None and schema.target is not None:
            try:
                y = numbers[target] = _numbers(reader, cells, target, schema, schema.target)
            except InputError as error:
                # Predictions do not need the target, so a "to do" there does not stop them.
                note(source.notes, f"The target is not checked in every row. {error}")
                target = None
        yield Block(cells, pd.DataFrame(columns), y, numbers)
    if empty and only_blank_target:
        raise InputError(
            f"{source.label} has no row with a blank {schema.target!r}, so there is nothing to "
            "predict. Add such rows, or give the training rows apart with --train."
        )
    if empty:
        raise InputError(f"{source.label} has no rows below its header.")


def _refuse_units_row(source: Source, cells: Cells, places: list[int]) -> None:
    """A named unit is no number, and fails as such. A dash for "no unit" would pass as missing."""
    first = {tidy(as_text(cells.columns[place][:1]))[0].as_py() for place in places} - {""}
    if len(places) > 1 and first and first <= set(DASHES):
        raise InputError(
            f"{source.label}, row {cells.rows[0]} has a dash or nothing for every predictor. If "
            "it holds units, remove it. If it is a row without values, leave its cells blank."
        )


def _places(source: Source, schema: Schema) -> dict[str, int]:
    taken: dict[int, str] = {}
    for name in schema.predictors:
        place = source.require(name, f"To do without that predictor, train with --ignore {name!r}.")
        if taken.setdefault(place, name) != name:
            raise InputError(
                f"{source.label} has one column for the two predictors {taken[place]!r} and "
                f"{name!r}."
            )
    return {name: place for place, name in taken.items()}


def _numbers(
    reader: ValueReader, cells: Cells, place: int, schema: Schema, name: str
) -> np.ndarray:
    values, unit = reader.numbers(cells, place, "It held numbers in training.")
    trained, largest = schema.units[name], schema.largest[name]
    wrong = np.abs(values) > 0
    if unit == trained or not wrong.any():
        return values
    # A spreadsheet stores 12% as 0.12, so bare fractions match percentages. A bare 12 does not.
    if (unit, trained) == ("", "%"):
        wrong = np.abs(values) > max(1, largest)
    elif (unit, trained) == ("%", ""):
        wrong &= largest > 1
    elif not unit or not trained:
        wrong &= (unit or trained).lower() in ("k", "m", "b", "bn", "mn")
    if wrong.any():
        problem = f"has {_unit(unit)}, but training had {_unit(trained)}. Write both alike."
        raise reader.source.fault(cells, place, wrong, problem)
    return values


def _unit(unit: str) -> str:
    return f"the unit {unit!r}" if unit else "no unit"
