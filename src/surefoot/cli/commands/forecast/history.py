"""The past as series: which column is the time, and what becomes of periods without a row."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from surefoot.answers.future import absent_rows, panel_of, unknown_ahead
from surefoot.arrays import Floats
from surefoot.columns.encoding import Columns
from surefoot.errors import InputError
from surefoot.files.cells.kinds import guess_kind
from surefoot.files.cells.values import Spelling
from surefoot.files.new_rows import Block
from surefoot.files.opening import open_table
from surefoot.files.periods import made_long, with_joined_time
from surefoot.files.source import Cells, Source
from surefoot.files.training import Roles, Training, read_training
from surefoot.folds.copies import row_codes
from surefoot.lazy import lazy
from surefoot.primitives.lookup import labels_of
from surefoot.roles.column_roles import ColumnRoles
from surefoot.series.panel import Panel
from surefoot.wording import count

_TIME_NAME = re.compile(
    r"(?i)t|(.*[ _.-])?(date|time|period|day|week|month|quarter|year)s?([ _.-].*)?"
)
MOST_NAMED = 5
RARELY_ABSENT = 0.01  # of the rows: so few zeros would hardly move a forecast


@dataclass
class History:
    """A wide table's blank cells are unknown, so it `may_lack_zeros` only if it came long."""

    source: Source
    training: Training
    may_lack_zeros: bool

    @lazy
    def _encoded(self) -> tuple[Columns, Floats]:
        training = self.training
        return Columns.learn(training.predictors, training.time_column, training.schema.texts)

    @lazy
    def roles(self) -> ColumnRoles:
        columns, rows = self._encoded
        roles = ColumnRoles.find(columns, self.training.time_column, None, None)
        return roles.with_series(columns, rows)

    @property
    def panel(self) -> Panel:
        return panel_of(self.roles, self._encoded[0])

    @property
    def unknown_ahead(self) -> list[str]:
        columns, rows = self._encoded
        return [columns.names[j] for j in unknown_ahead(rows, self.roles, self.panel)]

    @property
    def n_periods(self) -> int:
        """Of the longest series."""
        ends = self.panel.ends(self._encoded[1])
        return int((ends["last"] - ends["first"]).max()) + 1

    def findings(self) -> Iterator[str]:
        (columns, rows), panel = self._encoded, self.panel
        name, times, ends = columns.names[panel.time], rows[:, panel.time], panel.ends(rows)
        first, last = (
            columns.spell(panel.time, float(own(times))) for own in (np.nanmin, np.nanmax)
        )
        keys = " and ".join(columns.names[j] for j in panel.keys)
        series = f"{len(ends):,} series, one for each {keys}" if keys else "one series"
        yield (
            f"The time is {name}, by the {panel.frequency.name} from {first} to {last}. "
            f"The table holds {series}."
        )
        if n_early := int((ends["last"] < ends["last"].max()).sum()):
            yield f"{n_early:,} of the series end earlier, and each is forecast from its own end."

    def _absent(self, roles: Roles, spelling: Spelling) -> Floats:
        """A row with a blank target is there, and says that the target is unknown."""
        columns, rows = self._encoded
        absent, own = absent_rows(rows, self.roles, columns), [*self.panel.keys, self.panel.time]
        if not self.training.rows_without_target:
            return absent
        ignored = [*(roles.ignored or ()), *roles.targets]
        roles = replace(roles, target=None, time=self.training.time_column, ignored=ignored)
        every = read_training(self.source, roles, spelling).X.reindex(columns=columns.names)
        codes = row_codes(np.vstack([absent, columns.encode(every)])[:, own])
        return absent[~np.isin(codes[: len(absent)], codes[len(absent) :])]

    def _named(self, absent: Floats) -> str:
        columns, own = self._encoded[0], [*self.panel.keys, self.panel.time]
        named = [" ".join(columns.spell(j, row[j]) for j in own) for row in absent[:MOST_NAMED]]
        more = f", and {len(absent) - len(named):,} more" * (len(absent) > len(named))
        return f"{count(len(absent), self.panel.frequency.name)}: {', '.join(named)}{more}"

    def _with_zeros(self, absent: Floats) -> "History":
        """Any other predictor keeps its last value in the series."""
        (columns, rows), old = self._encoded, self.training
        both = np.vstack([rows, absent])
        ordered = pd.DataFrame(both).sort_values(self.panel.time, kind="stable")
        carried = ordered.groupby(labels_of(ordered.to_numpy(), self.panel.keys)).ffill()
        added = columns.decode(carried.sort_index().to_numpy()[len(rows) :])
        zeros = pd.DataFrame(0.0, added.index, old.targets.columns)
        training = replace(
            old,
            X=pd.concat([old.X, added.astype(old.X.dtypes)], ignore_index=True),
            targets=pd.concat([old.targets, zeros], ignore_index=True),
            marks=np.pad(old.marks, [(0, len(added)), (0, 0)]),
            file_rows=np.append(old.file_rows, old.file_rows.max() + 1 + np.arange(len(added))),
            names=None,
        )
        return History(self.source, training, False)

    def settled(self, answer: str | None, roles: Roles, spelling: Spelling) -> "History":
        """With the absent periods as the user's `answer` has them, which is "zero" or "unknown"."""
        is_in_doubt = self.may_lack_zeros and self.training.targets.min().min() > 0
        if not (is_in_doubt or answer) or not len(absent := self._absent(roles, spelling)):
            return self
        if answer is None and len(absent) >= RARELY_ABSENT * len(self.training.X):
            raise InputError(
                f"{self.source.label} has no row for {self._named(absent)}. Was the target zero "
                "then, or is it unknown? Give --absent zero or --absent unknown."
            )
        taken = "zero" if answer == "zero" else "unknown"
        self.source.notes.append(
            f"Taken as {taken}, for want of a row, were {self._named(absent)}."
        )
        return self._with_zeros(absent) if answer == "zero" else self

    def alike(self, source: Source) -> Source:
        """A file of coming rows, with its time joined if ours was."""
        has_time = source.find(self.training.time_column or "") is not None
        return source if has_time or not (joined := with_joined_time(source)) else joined[0]

    def horizon_of(self, blocks: Iterable[Block]) -> int:
        """How many periods these coming rows reach beyond the table."""
        columns, rows = self._encoded
        times = np.hstack([columns.encode(block.X)[:, self.panel.time] for block in blocks])
        last = np.tile(rows[np.nanargmax(rows[:, self.panel.time])], (2, 1))
        last[1, self.panel.time] = np.fmax.reduce(times, initial=last[0, self.panel.time])
        if not (horizon := int(np.diff(self.panel.counts(last))[0])):
            raise InputError("The rows of --future must come after those of the past.")
        return horizon

    def without(self, names: list[str]) -> "History":
        old = self.training
        schema = replace(old.schema, kinds=old.schema.kinds | dict.fromkeys(names, "ignored"))
        return History(self.source, replace(old, schema=schema, X=old.X.drop(columns=names)), False)


def _candidates(source: Source, roles: Roles) -> Iterator[tuple[Source, str]]:
    """Dates, then a year with a part of it, and then numbers that are named like a time."""
    if roles.time is not None:
        yield source, roles.time
        return
    cells = Cells.join([*source.blocks()] or [Cells([], np.empty(0))])
    taken = [source.find(name) for name in [*roles.targets, *(roles.ignored or ())]]
    kinds = {
        source.names[j]: guess_kind(source.header[j], column)
        for j, column in enumerate(cells.columns)
        if j not in taken
    }

    def finest_first(names: list[str]) -> Iterator[tuple[Source, str]]:
        names.sort(key=lambda name: -len(cells.columns[source.require(name)].unique()))
        return ((source, name) for name in names)

    yield from (dates := [*finest_first([name for name in kinds if kinds[name] == "date"])])
    if dates:
        return
    if joined := with_joined_time(source):
        yield joined
        return
    counters = [name for name in kinds if kinds[name] in ("number", "identifier")]
    yield from finest_first([name for name in counters if _TIME_NAME.fullmatch(name)])


def names_to_expect(path: Path, sheet: str | None, roles: Roles, encoding: str | None) -> list[str]:
    """In a wide table the target's name is not a header, and may well be in a cell below it."""
    if path.is_file():
        with suppress(InputError), open_table(path, sheet, (), encoding) as source:
            if made_long(source, roles.targets[0]):
                return []
    return roles.single_columns


def read_history(source: Source, roles: Roles, spelling: Spelling) -> History:
    long = made_long(source, roles.targets[0])
    tried = []
    for own, time in [long] if long else _candidates(source, roles):
        training = read_training(own, replace(roles, time=time), spelling)
        tried.append(History(own, training, may_lack_zeros=long is None))
        if tried[-1].roles.panel is not None:
            return tried[-1]
    if not tried:
        source.require(roles.targets[0])
        raise InputError(
            f"{source.label} has no column that looks like a time. Name it with --time."
        )
    return tried[0]
