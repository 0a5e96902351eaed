"""The training file to typed predictors, a target and a schema."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from surefoot.columns.dates import zone_marks
from surefoot.columns.limits import MAX_CATEGORIES, MAX_TRAINING_ROWS
from surefoot.columns.location import are_degrees, is_north_first
from surefoot.columns.text import missing_as_null
from surefoot.errors import InputError
from surefoot.files.cells import durations
from surefoot.files.cells.categories import (
    learn_categories,
    note_merged,
    read_categories,
    read_texts,
)
from surefoot.files.cells.kinds import guess_kind
from surefoot.files.cells.values import (
    Spelling,
    ValueReader,
    refuse_unless_amounts,
    refuse_unless_places,
    unanimous,
)
from surefoot.files.evidence import Evidence
from surefoot.files.identifiers import best_name, kind_of_named, serials_among
from surefoot.files.new_rows import row_names
from surefoot.files.schema import Schema
from surefoot.files.source import Cells, Source


@dataclass(frozen=True)
class Roles:
    """What the user says about columns. The names are as typed."""

    target: str | Sequence[str] | None = None
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    exposure: str | None = None
    ignored: Sequence[str] | None = None
    numbers: Sequence[str] | None = None
    dates: Sequence[str] | None = None
    categories: Sequence[str] | None = None
    texts: Sequence[str] | None = None
    event: str | None = None
    location: str | None = None
    unmapped: Sequence[str] = ()  # columns that a raster lacks

    @property
    def targets(self) -> list[str]:
        return [self.target] if isinstance(self.target, str) else [*(self.target or ())]

    @property
    def single_columns(self) -> list[str]:
        """The names that each stand for exactly one column."""
        names = (*self.targets, self.group, self.time, self.weight, self.exposure, self.event)
        return [name for name in names if name is not None]


@dataclass(frozen=True)
class Training:
    schema: Schema
    X: pd.DataFrame
    targets: pd.DataFrame
    marks: np.ndarray  # which targets are only limits
    groups: pd.Series | None
    time_column: str | None
    rows_without_target: int
    weights: np.ndarray | None
    label: str
    file_rows: np.ndarray
    names: pd.Series | None  # from the identifier

    @property
    def predictors(self) -> pd.DataFrame:
        """`X` for a model, in types that tell it the durations and the categories."""
        timed = [name for name in self.X if self.schema.units.get(name) == durations.UNIT]
        ticks = {
            name: (self.X[name].to_numpy() * 86400e6).round().astype("m8[us]") for name in timed
        }
        listed = {
            name: self.X[name].astype("category")
            for name in self.X
            if name in self.schema.categories
        }
        return pd.DataFrame({**self.X, **ticks, **listed}, copy=False)

    @property
    def y(self) -> pd.Series | pd.DataFrame | None:
        return self.targets.squeeze(axis=1) if self.targets.shape[1] else None

    def refuse_targets(self, wrong: np.ndarray, problem: str) -> None:
        """An error that names the first target in the file that is wrong, if any is."""
        for i, k in np.argwhere(wrong)[:1]:
            raise InputError(
                f"{self.label}, row {self.file_rows[i]}, column {self.targets.columns[k]!r}: "
                f"{self.targets.iloc[i, k]:.15g} {problem}"
            )


def _targets(
    reader: ValueReader, cells: Cells, roles: Roles, schema: Schema
) -> tuple[pd.DataFrame, np.ndarray]:
    source, found = reader.source, pd.DataFrame(index=range(len(cells)))
    marks = np.zeros((len(cells), len(roles.targets)), np.int8)
    for k, place in enumerate(map(source.require, roles.targets)):
        if (name := source.names[place]) in found:
            raise InputError(f"{name!r} is given as the target twice.")
        advice = "The target must hold numbers, or limits such as <20."
        found[name], schema.units[name], marks[:, k] = reader.limits(cells, place, advice)
        schema.largest[name] = float(found[name].abs().fillna(0).max())
        if found[name].isna().all():
            raise InputError(f"{source.label}: the target {name!r} has no values.")
    schema.targets = list(found)
    if roles.event is not None:
        marks = reader.events(cells, source.require(roles.event), found.to_numpy(), marks)
    return found, marks


def location_places(source: Source, roles: Roles) -> list[int]:
    """Those of the coordinates, east first, or none."""
    if roles.location is None:
        return []
    places = [source.require(name) for name in roles.location.split(",") if "," in roles.location]
    if len(set(places)) != 2 or len(places) != 2:
        raise InputError(
            f"--location takes two columns, written like x,y. It was {roles.location!r}."
        )
    return places[:: -1 if is_north_first([source.names[j] for j in places]) else 1]


def read_training(source: Source, roles: Roles, spelling: Spelling) -> Training:
    told = _told_kinds(source, roles)
    reader = ValueReader(source, spelling)
    schema = Schema(separator=source.separator, encoding=source.encoding)
    cells = _all_rows(source)
    targets, marks = _targets(reader, cells, roles, schema)
    known = targets.notna().any(axis=1).to_numpy() | (not roles.targets)
    cells, targets = cells.where(known), targets[known].reset_index(drop=True)
    y = targets.iloc[:, 0] if roles.targets else None

    time_place = None if roles.time is None else source.require(roles.time)
    for place, name in enumerate(source.names):
        kind = told.get(place) or guess_kind(source.header[place], cells.columns[place])
        schema.kinds[name] = _time_kind(source, cells, place, kind) if place == time_place else kind
    columns = _predictors(reader, cells, schema, targets, {*told, time_place})
    schema.named_by = best_name(source, cells, schema.identifiers)
    groups, weights = None, None
    for place, kind in told.items():
        if kind == "group":
            groups = _groups(source, cells, place)
        elif kind == "weight":
            weights = _numbers(reader, cells, place, schema, "A weight must be a number.")
            refuse_unless_amounts(source, cells, place, weights, "a weight")
    if not columns:
        unused = ", ".join(f"{name} ({kind})" for name, kind in schema.kinds.items())
        raise InputError(f"{source.label} has no column to use as a predictor: {unused}.")
    schema.decimal, schema.date_order = unanimous(reader.marks), unanimous(reader.orders)
    X = pd.DataFrame(columns)
    _refuse_unlabelled_totals(source, cells, X, y)
    if located := location_places(source, roles):
        schema.location = [source.names[place] for place in located]
        schema.lonlat = are_degrees(schema.location, X[schema.location].to_numpy())
        refuse_unless_places(source, cells, located, schema, X)
    time_column = None if time_place is None else source.names[time_place]
    training = Training(
        schema=schema,
        X=X,
        targets=targets,
        marks=marks[known],
        groups=groups,
        time_column=time_column,
        rows_without_target=int((~known).sum()),
        weights=weights,
        label=source.label,
        file_rows=cells.rows,
        names=row_names(source, schema, cells),
    )
    if roles.exposure is not None and y is not None:
        place = source.require(roles.exposure)
        schema.exposure, exposures = source.names[place], X[source.names[place]].to_numpy()
        refuse_unless_amounts(source, cells, place, exposures, "an exposure")
        wrong = (exposures == 0) & (weights is None or weights > 0)
        training.refuse_targets(
            wrong[:, None] & (targets.abs().to_numpy() > 0), "is not 0, though the exposure is."
        )
    return training


def _predictors(
    reader: ValueReader, cells: Cells, schema: Schema, targets: pd.DataFrame, told: set[int | None]
) -> dict[str, Any]:
    """The numbers and dates are read first, since what is in doubt is judged beside them."""
    kinds, places = schema.kinds, {name: place for place, name in enumerate(reader.source.names)}

    def read(name: str) -> np.ndarray:
        advice = (
            f"If the column is not {kinds[name]}s, give --category {name!r} or --ignore {name!r}."
        )
        if kinds[name] == "date":
            is_local, has_utc = zone_marks(cells.columns[places[name]])
            if is_local:
                schema.local_times[name] = has_utc
            return reader.dates(cells, places[name], advice, is_local)
        return _numbers(reader, cells, places[name], schema, advice)

    columns: dict[str, Any] = {
        name: read(name) for name in kinds if kinds[name] in ("number", "date")
    }
    named = [name for name in kinds if kinds[name] == "identifier"]
    numbers = [name for name in columns if kinds[name] == "number" and places[name] not in told]
    serials = serials_among(numbers, columns, targets)
    for name in serials if len(serials) < len(schema.predictors) else ():
        kinds[name] = "identifier"
        del columns[name]
    evidence = Evidence(targets, dict(columns))
    for name in named if targets.size else ():
        kinds[name] = kind_of_named(reader, cells, places[name], evidence)
    for name in schema.predictors:
        if kinds[name] == "category":
            columns[name] = _categories(reader.source, cells, places[name], schema, evidence)
        elif kinds[name] == "text":
            columns[name] = read_texts(cells.columns[places[name]])
        elif name not in columns:
            columns[name] = read(name)
    return {name: columns[name] for name in schema.predictors}


def _told_kinds(source: Source, roles: Roles) -> dict[int, str]:
    for name in source.names:
        source.find(name)  # Refuses a name that two columns share.
    told = dict.fromkeys(location_places(source, roles), "number")
    for kind, names in {
        "target": roles.targets,
        "group": [] if roles.group is None else [roles.group],
        "weight": [] if roles.weight is None else [roles.weight],
        "event": [] if roles.event is None else [roles.event],
        "ignored": roles.ignored,
        "number": [*(roles.numbers or ()), *([] if roles.exposure is None else [roles.exposure])],
        "date": roles.dates,
        "category": roles.categories,
        "text": roles.texts,
    }.items():
        for typed in names or ():
            for name in source.each_named(typed):
                place = source.require(name)
                if told.setdefault(place, kind) != kind:
                    raise InputError(f"{name!r} is given two uses: {told[place]} and {kind}.")
    for kind in ("group", "weight", "event"):
        if list(told.values()).count(kind) > 1:
            raise InputError(f"Only one column can be the {kind}.")
    return dict.fromkeys(map(source.require, roles.unmapped), "unmapped") | told


def _all_rows(source: Source) -> Cells:
    too_many = InputError(
        f"{source.label} has more than {MAX_TRAINING_ROWS:,} rows, the limit for training. "
        "Train on a random sample of them."
    )
    if (source.known_rows or 0) > MAX_TRAINING_ROWS:
        raise too_many
    blocks, rows = [], 0
    for block in source.blocks():
        blocks.append(block)
        rows += len(block)
        if rows > MAX_TRAINING_ROWS:
            raise too_many
    if not blocks:
        raise InputError(f"{source.label} has no rows below its header.")
    return Cells.join(blocks)


def _numbers(
    reader: ValueReader, cells: Cells, place: int, schema: Schema, advice: str
) -> np.ndarray:
    name = reader.source.names[place]
    values, schema.units[name] = reader.numbers(cells, place, advice)
    schema.largest[name] = float(np.nanmax(np.abs(values), initial=0))
    return values


def _categories(
    source: Source, cells: Cells, place: int, schema: Schema, evidence: Evidence
) -> pd.Series:
    name, own = source.names[place], cells.columns[place]
    values = read_categories(own, learn_categories(own, evidence))
    note_merged(source, place, own, values)
    known = schema.categories[name] = sorted(values.dropna().unique())
    if len(known) > MAX_CATEGORIES:
        raise InputError(
            f"{source.label}: {name!r} has {len(known):,} categories. The limit is "
            f"{MAX_CATEGORIES:,}. Leave it out with --ignore {name!r}."
        )
    return values


def _groups(source: Source, cells: Cells, place: int) -> pd.Series:
    groups = read_categories(cells.columns[place], learn_categories(cells.columns[place]))
    if groups.isna().any():
        problem = "is blank, but --group needs a group for every training row."
        raise source.fault(cells, place, groups.isna().to_numpy(), problem)
    return groups


def _time_kind(source: Source, cells: Cells, place: int, kind: str) -> str:
    if kind in ("number", "date"):
        return kind
    if kind in ("target", "group", "weight", "event", "ignored"):
        raise InputError(f"{source.names[place]!r} is given two uses: {kind} and time.")
    # A counter is a fair clock. Anything else fails as a date, with its first cell named.
    first = missing_as_null(cells.columns[place]).drop_null()[:1].to_pylist()
    return "number" if first and first[0].isdigit() else "date"


def _refuse_unlabelled_totals(
    source: Source, cells: Cells, X: pd.DataFrame, y: pd.Series | None
) -> None:
    """One row of sums would stretch the training range over rows that ought to be flagged."""
    numbers = [X[name] for name in X.select_dtypes("number")] + ([] if y is None else [y])
    sums = [
        np.count_nonzero(np.nan_to_num(above := column.to_numpy()[:-1])) >= 5
        and np.nanmin(above) >= 0
        and np.isclose(column.iloc[-1], np.nansum(above), rtol=1e-4, atol=0)
        for column in numbers
    ]
    if sum(sums) >= 2 or (y is not None and sums[-1]):
        raise InputError(
            f"{source.label}, row {cells.rows[-1]} holds the totals of the rows above. Remove it."
        )
