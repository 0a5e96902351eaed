"""The columns that a model was fitted on, and any table as one array of floats in their terms."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns import limits
from surefoot.columns.cells import (
    BOOLEAN,
    CATEGORY,
    DATE,
    NUMBER,
    as_dates,
    as_frame_or_numbers,
    as_numbers,
    holds_durations,
    kind_of,
    label,
    zone_of,
)
from surefoot.columns.folding import Folding
from surefoot.columns.time_codes import CODES, as_codes, as_moments, spelling_of
from surefoot.errors import InputError
from surefoot.stored import stored
from surefoot.wording import clock_text

UNSEEN = -1.0  # the code of a category that training lacked


def as_seen_from(rows: Floats, n_categories: Ints, train: Ints, held: Ints) -> Floats:
    """The `held` rows as new ones would be encoded, if only those of `train` were known."""
    found = rows[held]
    for j in np.flatnonzero(n_categories):
        known = np.append(pd.unique(rows[train, j]), UNSEEN)
        found[~np.isin(found[:, j], known) & ~np.isnan(found[:, j]), j] = UNSEEN
    return found


def _categories(cells: pd.Series, name: str, n_known: int = 0) -> list[str]:
    counts: Counter[str] = Counter()
    for value, count in cells.value_counts(sort=False).items():
        counts[label(value)] += count
    seen = +counts
    if n_known + len(seen) > limits.MAX_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {n_known + len(seen):,} categories, and the limit is "
            f"{limits.MAX_CATEGORIES:,}. If it is an identifier, leave it out."
        )
    return sorted(seen, key=lambda category: (-seen[category], category))


def _check_size(n_rows: int, n_columns: int) -> None:
    for count, what in ((n_rows, "sample(s)"), (n_columns, "feature(s)")):
        if count == 0:
            raise InputError(
                f"The training table has 0 {what} (shape=({n_rows}, {n_columns})) "
                "while a minimum of 1 is required."
            )
    for count, limit, what in (
        (n_rows, limits.MAX_TRAINING_ROWS, "rows"),
        (n_columns, limits.MAX_COLUMNS, "columns"),
    ):
        if count > limit:
            raise InputError(f"The training table has {count:,} {what}; the limit is {limit:,}.")


def _has_names(table: pd.DataFrame | Floats) -> bool:
    return isinstance(table, pd.DataFrame) and any(isinstance(c, str) for c in table.columns)


@stored("columns")
@dataclass
class Columns:
    """Names, kinds and categories. A category's code is its place in `categories[j]`.

    Codes run from the most common category to the least, and then any that an update brought. A
    missing value of any kind is NaN. The columns of an array are called `x0`, `x1` and so on, and
    `named` is then false. With a `folding`, these describe the folded columns.
    """

    names: list[str]
    kinds: list[str]
    categories: list[list[str]]
    named: bool
    folding: Folding | None = None
    durations: list[int] = field(default_factory=list)  # the numbers that are days
    zones: dict[int, str] = field(default_factory=dict)  # of the dates that had one
    spellings: dict[int, str] = field(default_factory=dict)  # of a time that came as text or codes

    @classmethod
    def learn(cls, X: Table, time: str | int | None = None) -> tuple["Columns", Floats]:
        """The columns of a training table, and the table encoded. `time` may name one."""
        if sparse.issparse(X):
            _check_size(*X.shape)
        if folding := Folding.learn(X):
            names = folding.names
            columns = cls(names, [NUMBER] * len(names), [[] for _ in names], False, folding)
            return columns, columns.encode(X)
        table = as_frame_or_numbers(X.toarray() if sparse.issparse(X) else X)
        _check_size(*table.shape)
        p, named = table.shape[1], _has_names(table)
        columns = cls([f"x{j}" for j in range(p)], [NUMBER] * p, [[] for _ in range(p)], named)
        if isinstance(table, pd.DataFrame) and named:
            columns.names = [str(name) for name in table.columns]
        if time is not None:
            j = columns.find(time)
            cells, name = pd.DataFrame(table).iloc[:, j], columns.names[j]
            if kind_of(cells, name) != DATE and (spelling := spelling_of(cells, name)):
                columns.kinds[j], columns.spellings[j] = DATE, spelling
        if isinstance(table, pd.DataFrame):
            for j, (name, (_, cells)) in enumerate(zip(columns.names, table.items(), strict=True)):
                if j in columns.spellings:
                    continue
                columns.kinds[j] = kind_of(cells, name)
                if zone := zone_of(cells):
                    columns.zones[j] = zone
                if columns.kinds[j] == CATEGORY:
                    columns.categories[j] = _categories(cells, name)
                elif holds_durations(cells):
                    columns.durations.append(j)
        return columns, columns.encode(table)

    def including(self, X: Table) -> "Columns":
        """With any new categories of `X` added after the old ones."""
        rows, categories = self.encode(X), list(self.categories)
        for j in np.flatnonzero((rows == UNSEEN).any(axis=0) & (self.n_categories > 0)).tolist():
            cells = pd.DataFrame(self.select(X)).iloc[rows[:, j] == UNSEEN, j]
            categories[j] = categories[j] + _categories(cells, self.names[j], len(categories[j]))
        return replace(self, categories=categories)

    @property
    def n_categories(self) -> Ints:
        """The number of categories in each column, 0 where it is not categorical."""
        return np.array([len(categories) for categories in self.categories], np.int64)

    @property
    def coded(self) -> list[int]:
        """The dates that came as numbers, such as 202053."""
        return [j for j, spelling in self.spellings.items() if spelling in CODES]

    @property
    def n_given(self) -> int:
        """The number of columns in the user's table."""
        return len(self.names if self.folding is None else self.folding.places)

    def find(self, column: str | int) -> int:
        """The position of a column that is given by name or by position."""
        if self.folding is not None:
            raise InputError(
                f"No column of so wide a sparse table can have a role, as {column!r} has."
            )
        if isinstance(column, int | np.integer) and 0 <= column < len(self.names):
            return int(column)
        if column not in self.names:
            raise InputError(f"{column!r} is not among the columns {self.names[:20]}.")
        return self.names.index(str(column))

    def select(self, X: Table, model: str = "the model") -> pd.DataFrame | Floats:
        """Our columns of `X`, in our order: by name if both sides have names, else by place."""
        table = X if sparse.issparse(X) else as_frame_or_numbers(X)
        if self.named and isinstance(table, pd.DataFrame) and _has_names(table):
            given = [str(name) for name in table.columns]
            counts = Counter(given)
            if missing := [name for name in self.names if not counts[name]]:
                raise InputError(f"The new rows lack the column {', '.join(map(repr, missing))}.")
            if doubled := [name for name in self.names if counts[name] > 1]:
                raise InputError(f"More than one column is called {doubled[0]!r}.")
            return table if given == self.names else table.iloc[:, [*map(given.index, self.names)]]
        if table.shape[1] != self.n_given:
            raise InputError(
                f"X has {table.shape[1]} features, but {model} is expecting "
                f"{self.n_given} features as input."
            )
        if self.folding is not None:
            return self.folding(table)
        return as_frame_or_numbers(X.toarray()) if sparse.issparse(X) else table

    def encode(self, X: Table, model: str = "the model") -> Floats:
        """`X` as a new C-ordered array of floats, `(n, p)`."""
        table = self.select(X, model)
        if isinstance(table, np.ndarray) and set(self.kinds) <= {NUMBER, BOOLEAN}:
            rows = np.array(table, order="C")
        else:
            rows = np.empty(table.shape)
            for j, (_, cells) in enumerate(pd.DataFrame(table).items()):
                rows[:, j] = self._encode_column(j, cells)
        too_large = np.abs(rows) > limits.LARGEST_NUMBER
        if too_large.any():
            i, j = np.argwhere(too_large)[0]
            raise InputError(
                f"Column {self.names[j]!r} holds {rows[i, j]:g} in row {i + 1}: infinity and "
                f"numbers beyond {limits.LARGEST_NUMBER:g} cannot be used. Leave the cell empty."
            )
        return rows

    def _encode_column(self, j: int, cells: pd.Series) -> Floats:
        if j in self.spellings and kind_of(cells, self.names[j]) != DATE:
            cells = as_moments(cells, self.spellings[j], self.names[j])
        if self.kinds[j] != CATEGORY:
            return as_numbers(cells, self.kinds[j], self.names[j], self.zones.get(j))
        places, values = pd.factorize(cells)
        known = pd.Index(self.categories[j], dtype=object)
        if pd.api.types.infer_dtype(values) == "boolean":  # a file may have spelt them TRUE or true
            spelt = {category.lower(): category for category in reversed(known)}
            values = [spelt.get(str(value).lower(), value) for value in values]
        codes = known.get_indexer(pd.Index([label(value) for value in values], dtype=object))
        return np.asarray(np.append(codes, np.nan)[places])

    def decode(self, rows: Floats) -> pd.DataFrame:
        """A table that `encode` would turn into `rows`."""
        table: dict[int, Any] = dict(enumerate(rows.T))
        for j, (kind, x) in enumerate(zip(self.kinds, rows.T, strict=True)):
            if kind == CATEGORY:
                codes = np.nan_to_num(x, nan=-1).astype(np.int64)
                table[j] = pd.Categorical.from_codes(codes, self.categories[j])
            elif j in self.coded and not np.isnan(x).any():
                table[j] = as_codes(as_dates(x), self.spellings[j])
            elif j in self.zones:
                first = np.ones(len(x), np.bool_)  # of an hour that the clocks go through twice
                table[j] = as_dates(x).tz_localize(self.zones[j], first, "shift_forward")
            elif kind == DATE:
                table[j] = as_dates(x)
            elif kind == BOOLEAN and np.isin(x, [0, 1]).all():
                table[j] = x == 1
        return pd.DataFrame(table).set_axis(self.names, axis=1)

    def value(self, j: int, value: float) -> float | pd.Timestamp:
        """An encoded number or date of column `j` as itself."""
        return (
            pd.Timestamp(round(value * 86400), unit="s") if self.kinds[j] == DATE else float(value)
        )

    def spell(self, j: int, value: float, digits: int = 6) -> str:
        """An encoded value of column `j` as its user would write it."""
        if np.isnan(value):
            return "missing"
        if self.kinds[j] == CATEGORY:
            return repr(self.categories[j][int(value)]) if value >= 0 else "a new category"
        if self.kinds[j] == BOOLEAN and value in (0, 1):
            return str(bool(value))
        if self.kinds[j] == DATE:
            moment = str(np.datetime64(round(value * 86400), "s"))
            return moment.removesuffix("T00:00:00").replace("T", " ")
        if j in self.durations:
            return clock_text(round(value * 86400e6), 10**6)
        whole_digits = len(f"{abs(value):.0f}")
        return f"{value:.{max(digits, whole_digits) if whole_digits < 16 else digits}g}"
