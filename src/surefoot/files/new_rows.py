"""The rows to predict, read block by block with the kinds learnt in training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from surefoot.columns.dates import zone_marks
from surefoot.columns.marks import spelt_limits
from surefoot.columns.text import DASHES, as_text, fold, missing_as_null, tidy
from surefoot.errors import InputError
from surefoot.files.cells import durations
from surefoot.files.cells.categories import (
    learn_categories,
    note_merged,
    read_categories,
    read_texts,
)
from surefoot.files.cells.kinds import guess_kind
from surefoot.files.cells.numerals import Numerals
from surefoot.files.cells.values import (
    Spelling,
    ValueReader,
    refuse_unless_amounts,
    refuse_unless_places,
)
from surefoot.files.garbling import Garbling
from surefoot.files.schema import Schema
from surefoot.files.source import Cells, Source, note


@dataclass(frozen=True)
class Block:
    """`y` has a column for each target, if the file holds any, and `marks` tell its limits.

    `numbers` has the number columns by position, and `others` any that were asked for by name.
    """

    cells: Cells
    X: pd.DataFrame
    y: np.ndarray | None
    numbers: dict[int, np.ndarray]
    others: dict[str, pd.Series] = field(default_factory=dict)
    marks: np.ndarray | None = None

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
        numbers = {j: values[places] for j, values in self.numbers.items()}
        return Block(cells, X, y, numbers, marks=None if self.marks is None else self.marks[places])


@dataclass(frozen=True)
class Wanted:
    """What a command needs of the new rows, beyond their predictors.

    `amounts` are columns in the target's units, and `labels` any that divide the rows. With
    `outcomes`, the targets must be there.
    """

    amounts: Sequence[str] = ()
    labels: Sequence[str] = ()
    outcomes: bool = False


def row_names(source: Source, schema: Schema, cells: Cells) -> pd.Series | None:
    """Each row's identifier, if the file has that column."""
    place = None if schema.identifier is None else source.find(schema.identifier)
    return None if place is None else tidy(as_text(cells.columns[place])).to_pandas()


class _Others:
    """Reads the `Wanted` columns, and any group. Labels are read alike in every block."""

    def __init__(self, reader: ValueReader, schema: Schema, wanted: Wanted) -> None:
        self.reader, self.schema, self.wanted, source = reader, schema, wanted, reader.source
        group = schema.column_of("group")
        self.labels = [
            *(name for typed in wanted.labels for name in source.each_named(typed)),
            *([group] if group and source.find(group) is not None else []),
        ]
        self.kinds = dict[str, str]({group: "category"} if group else {})
        self.known: dict[str, list[str]] = {
            name: [*schema.categories.get(name, ())] for name in self.labels
        }

    def _labels(self, cells: Cells, name: str) -> pd.Series:
        source = self.reader.source
        own = cells.columns[place := source.require(name)]
        if name not in self.kinds:
            self.kinds[name] = guess_kind(source.header[place], own)
            if self.kinds[name] == "number":  # Sections 1.1 and 1.10 are one number.
                numbers = self.reader.numbers(cells, place)[0]
                keys = fold(missing_as_null(own).drop_null())
                if len(keys.unique()) > len(np.unique(numbers[~np.isnan(numbers)])):
                    self.kinds[name] = "category"
        if self.kinds[name] == "date":
            return pd.Series(self.reader.dates(cells, place, "", name in self.schema.local_times))
        if self.kinds[name] == "number":
            return pd.Series(self.reader.numbers(cells, place)[0])
        found = read_categories(own, self.known[name])
        fresh = own.filter(pa.array(~found.isin(self.known[name]).to_numpy()))
        self.known[name] += learn_categories(fresh)
        note_merged(source, place, own, found := read_categories(own, self.known[name]))
        return found

    def __call__(self, cells: Cells) -> dict[str, pd.Series]:
        found = {name: self._labels(cells, name) for name in self.labels}
        for name in self.wanted.amounts:
            place = self.reader.source.require(
                name, "A threshold is a number, or a column of them."
            )
            advice, target = "A threshold must be a number.", self.schema.targets[0]
            found[name] = pd.Series(
                _numbers(self.reader, cells, place, self.schema, target, advice)
            )
        return found


def _target_places(
    source: Source, schema: Schema, taken: list[int], needed: bool
) -> dict[int, int]:
    """For each target that the file holds, its number and its place."""
    found = {k: source.find(name) for k, name in enumerate(schema.targets)}
    places = {k: place for k, place in found.items() if place is not None and place not in taken}
    if needed and not places:
        source.require(schema.targets[0], "It must hold the outcomes. --target names another.")
    return places


def read_new(
    source: Source,
    schema: Schema,
    spelling: Spelling,
    only_blank_target: bool = False,
    wanted: Wanted | None = None,
) -> Iterator[Block]:
    garbling = Garbling(source, schema, spelling.encoding is not None)
    garbling.check_names()
    places, wanted = _places(source, schema), wanted or Wanted()
    targets = _target_places(source, schema, [*places.values()], wanted.outcomes)
    reader = ValueReader(source, spelling, schema)
    empty, others = True, _Others(reader, schema, wanted)
    for cells in source.blocks():
        if only_blank_target and targets:
            filled = [Numerals.of(cells.columns[place]).filled for place in targets.values()]
            cells = cells.where(~np.logical_or.reduce(filled))
            if not len(cells):
                continue
        if empty:
            _refuse_units_row(source, cells, list(places.values()))
        empty = False
        columns, numbers = {}, {}
        for name, place in places.items():
            if schema.kinds[name] == "number":
                columns[name] = numbers[place] = _numbers(reader, cells, place, schema, name)
                if place in reader.limited and name not in (schema.exposure, *schema.location):
                    values, _, signs = reader.limits(cells, place)
                    columns[name] = spelt_limits(values, signs)
            elif schema.kinds[name] == "date":
                columns[name] = _dates(reader, cells, place, schema, name)
            elif schema.kinds[name] == "text":
                columns[name] = read_texts(cells.columns[place])
            else:
                columns[name] = read_categories(cells.columns[place], schema.categories[name])
                garbling.check_categories(name, columns[name], cells.rows)
                note_merged(source, place, cells.columns[place], columns[name])
        if schema.exposure is not None:
            place = places[schema.exposure]
            refuse_unless_amounts(source, cells, place, numbers[place], "an exposure")
        X = pd.DataFrame(columns)
        if schema.location:
            refuse_unless_places(
                source, cells, [places[name] for name in schema.location], schema, X
            )
        y = np.full((len(cells), len(schema.targets)), np.nan)
        marks = np.zeros(y.shape, np.int8)
        for k, place in [*targets.items()]:
            try:
                numbers[place], marks[:, k] = _outcomes(reader, cells, place, schema, k)
                y[:, k] = numbers[place]
            except InputError as error:
                if wanted.outcomes:
                    raise
                # Predictions do not need the target, so a "to do" there does not stop them.
                note(source.notes, f"The target is not checked in every row. {error}")
                del targets[k]
        yield Block(cells, X, y if targets else None, numbers, others(cells), marks)
    if empty and only_blank_target:
        blank = " and ".join(map(repr, schema.targets))
        raise InputError(
            f"{source.label} has no row with a blank {blank}, so there is nothing to predict. Add "
            "such rows, or give the training rows apart with --train."
        )
    if empty:
        raise InputError(f"{source.label} has no rows below its header.")


def _refuse_units_row(source: Source, cells: Cells, places: list[int]) -> None:
    """A named unit is no number, and fails as such. A dash for "no unit" would pass as missing."""
    first = [tidy(as_text(column[:1]))[0].as_py() for column in cells.columns]
    says_nothing = {first[place] for place in places} <= {"", *DASHES}
    if len(places) > 1 and says_nothing and not set(DASHES).isdisjoint(first):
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


def _dates(reader: ValueReader, cells: Cells, place: int, schema: Schema, name: str) -> np.ndarray:
    if schema.local_times.get(name) is False and zone_marks(cells.columns[place])[1]:
        raise InputError(
            f"{reader.source.label}: {name!r} is in UTC, but training had local times, such as "
            "08:00+02:00. Write both alike."
        )
    return reader.dates(cells, place, "It held dates in training.", name in schema.local_times)


def _outcomes(
    reader: ValueReader, cells: Cells, place: int, schema: Schema, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The values of target `k`, and their marks."""
    values, unit, marks = reader.limits(cells, place, "It held numbers in training.")
    _check_unit(reader.source, cells, place, schema, schema.targets[k], values, unit)
    if (event := schema.column_of("event")) is not None and not np.isnan(values).all():
        found = reader.source.require(event, "It must say which outcomes are only the time so far.")
        marks = reader.events(cells, found, values[:, None], marks[:, None])[:, 0]
    return values, marks


def _numbers(
    reader: ValueReader,
    cells: Cells,
    place: int,
    schema: Schema,
    name: str,
    advice: str = "It held numbers in training.",
) -> np.ndarray:
    """A column in the unit that the column `name` had in training."""
    values, unit = reader.numbers(cells, place, advice)
    _check_unit(reader.source, cells, place, schema, name, values, unit)
    return values


def _check_unit(
    source: Source,
    cells: Cells,
    place: int,
    schema: Schema,
    name: str,
    values: np.ndarray,
    unit: str,
) -> None:
    trained, largest = schema.units[name], schema.largest[name]
    wrong = np.abs(values) > 0
    # pandas writes a duration of whole days without its hours.
    in_days = {unit, trained} <= {durations.UNIT, "days", "day"}
    if unit == trained or in_days or not wrong.any():
        return
    # A spreadsheet stores 12% as 0.12, so bare fractions match percentages. A bare 12 does not.
    if (unit, trained) == ("", "%"):
        wrong = np.abs(values) > max(1, largest)
    elif (unit, trained) == ("%", ""):
        wrong &= largest > 1
    elif (not unit or not trained) and durations.UNIT not in (unit, trained):
        wrong &= (unit or trained).lower() in ("k", "m", "b", "bn", "mn")
    if wrong.any():
        problem = f"has {_unit(unit)}, but training had {_unit(trained)}. Write both alike."
        raise source.fault(cells, place, wrong, problem)


def _unit(unit: str) -> str:
    if unit == durations.UNIT:
        return "a time such as 14:30"
    return f"the unit {unit!r}" if unit else "no unit"
