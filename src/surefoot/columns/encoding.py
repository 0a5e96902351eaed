"""The columns that a model was fitted on, and any table as one array of floats in their terms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns import limits
from surefoot.columns.cells import (
    BOOLEAN,
    CATEGORY,
    DATE,
    NUMBER,
    ORDERED,
    TEXT,
    as_dates,
    as_frame_or_numbers,
    as_numbers,
    holds_durations,
    kind_of,
    label,
    zone_of,
)
from surefoot.columns.folding import Folding
from surefoot.columns.marks import limits_in
from surefoot.columns.time_codes import (
    CODES,
    as_codes,
    as_moments,
    order_of,
    packed_days,
    spelling_of,
)
from surefoot.columns.vocabulary import Vocabulary
from surefoot.columns.words import Words, is_free_text, opening
from surefoot.errors import InputError
from surefoot.lazy import lazy
from surefoot.stored import stored
from surefoot.wording import clock_text

UNSEEN = -1.0  # the code of a category that training lacked
LISTED = CATEGORY, ORDERED, TEXT  # the kinds that have `categories`


def as_seen_from(rows: Floats, n_categories: Ints, train: Ints, held: Ints) -> Floats:
    """The `held` rows as new ones would be encoded, if only those of `train` were known."""
    found = rows[held]
    for j in np.flatnonzero(n_categories):
        known = np.append(pd.unique(rows[train, j]), UNSEEN)
        found[~np.isin(found[:, j], known) & ~np.isnan(found[:, j]), j] = UNSEEN
    return found


def strangeness_of(codes: Floats) -> Floats:
    """Of encoded texts, from 0 to 1."""
    return np.maximum(UNSEEN - codes, 0)


def _texts(cells: pd.Series) -> pd.Series:
    """A blank cell is a missing one."""
    texts = cells.astype("string").str.strip()
    return texts.mask(texts == "")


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
    return isinstance(table, pd.DataFrame) and any(
        isinstance(c, str) for c in table.columns.tolist()
    )


@stored("columns")
@dataclass
class Columns:
    """Names, kinds and categories. A category's code is its place in `categories[j]`.

    Codes run from the most common category to the least, and then any that an update brought. A
    missing value of any kind is NaN. The columns of an array are called `x0`, `x1` and so on, and
    `named` is then false. With a `folding`, these describe the folded columns.

    Ordered categories are numbers: their places in the declared order. A known text's code is its
    place in `categories[j]` too. A new one's lies below `UNSEEN`, by how strange its words are.
    """

    names: list[str]
    kinds: list[str]
    categories: list[list[str]]
    named: bool
    folding: Folding | None = None
    durations: list[int] = field(default_factory=list)  # the numbers that are days
    zones: dict[int, str] = field(default_factory=dict)  # of the dates that had one
    spellings: dict[int, str] = field(default_factory=dict)  # of dates that came as text or codes
    vocabularies: dict[int, Vocabulary] = field(default_factory=dict)  # of the free text
    limited: list[int] = field(default_factory=list)  # the numbers that had cells such as <20
    pooled: list[int] = field(default_factory=list)  # their last category stands for all others

    @classmethod
    def learn(
        cls,
        X: Table,
        time: str | int | None = None,
        texts: Sequence[str | int] | None = None,
        plain: bool = False,
    ) -> tuple["Columns", Floats]:
        """The columns of a training table, and the table encoded.

        `time` may name one, and `texts` all that are free text. If the columns are to be `plain`,
        free text and ordered categories are categories like any other.
        """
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
        told = [columns.find(own) for own in ([texts] if isinstance(texts, str) else texts or ())]
        if isinstance(table, pd.DataFrame) or told:
            for j, (_, cells) in enumerate(pd.DataFrame(table).items()):
                if j in told:
                    columns.kinds[j] = TEXT
                elif j not in columns.spellings:
                    columns.kinds[j] = columns._kind(j, cells, texts is None and not plain, plain)
                columns._learn_values(j, cells)
        return columns, columns.encode(table)

    def _kind(self, j: int, cells: pd.Series, finds_text: bool, plain: bool) -> str:
        """Strings may spell dates, numbers or sentences. A pandas categorical is what it says."""
        if (kind := kind_of(cells, self.names[j])) != CATEGORY:
            return kind
        if isinstance(cells.dtype, pd.CategoricalDtype):
            return ORDERED if cells.cat.ordered and not plain else CATEGORY
        if order := order_of(cells, self.names[j]) or packed_days(cells):
            self.spellings[j] = order
            return DATE
        if limits_in(cells) is not None:
            self.limited.append(j)
            return NUMBER
        return TEXT if finds_text and is_free_text(pa.array(_texts(cells))) else CATEGORY

    def _learn_values(self, j: int, cells: pd.Series) -> None:
        if zone := zone_of(cells):
            self.zones[j] = zone
        if self.kinds[j] == CATEGORY:
            self.categories[j] = _categories(cells, self.names[j])
        elif self.kinds[j] == ORDERED:
            self.categories[j] = [label(own) for own in cells.cat.categories]
        elif self.kinds[j] == TEXT:
            self.categories[j] = _texts(cells).dropna().unique().tolist()
            self.vocabularies[j] = Vocabulary.of(Words.of(self.categories[j]))
        elif holds_durations(cells):
            self.durations.append(j)

    def including(self, X: Table) -> "Columns":
        """With any new categories of `X` added after the old ones."""
        rows, categories = self.encode(X), list(self.categories)
        for j in np.flatnonzero((rows == UNSEEN).any(axis=0) & (self.n_categories > 0)).tolist():
            cells = pd.DataFrame(self.select(X)).iloc[rows[:, j] == UNSEEN, j]
            categories[j] = categories[j] + _categories(cells, self.names[j], len(categories[j]))
        vocabularies = dict(self.vocabularies)
        for j in self.texts:
            new = _texts(pd.DataFrame(self.select(X)).iloc[rows[:, j] < 0, j]).unique().tolist()
            categories[j] = categories[j] + new
            vocabularies[j] = vocabularies[j].including(Words.of(new))
        return replace(self, categories=categories, vocabularies=vocabularies)

    @property
    def n_categories(self) -> Ints:
        """The number of categories in each column, 0 where it is not categorical."""
        pairs = zip(self.categories, self.kinds, strict=True)
        return np.array([len(own) * (kind == CATEGORY) for own, kind in pairs], np.int64)

    @property
    def texts(self) -> list[int]:
        return [*self.vocabularies]

    @property
    def ordered(self) -> list[int]:
        return [j for j, kind in enumerate(self.kinds) if kind == ORDERED]

    def texts_at(self, j: int, codes: Floats) -> list[str]:
        """The known texts with these codes. A missing one is empty."""
        known = np.array([*self.categories[j], ""], object)
        return list(known[np.nan_to_num(codes, nan=-1).astype(np.int64)])

    @lazy
    def _codes(self) -> list[dict[str, int]]:
        return [{name: code for code, name in enumerate(own)} for own in self.categories]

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
            given = [str(name) for name in table.columns.tolist()]
            if given == self.names and len(set(given)) == len(given):
                return table
            counts = Counter(given)
            if missing := [name for name in self.names if not counts[name]]:
                raise InputError(f"The new rows lack the column {', '.join(map(repr, missing))}.")
            if doubled := [name for name in self.names if counts[name] > 1]:
                raise InputError(f"More than one column is called {doubled[0]!r}.")
            return table.iloc[:, [*map(given.index, self.names)]]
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
        if (
            set(self.kinds) <= {NUMBER, BOOLEAN}
            and (cells := np.asarray(table)).dtype.kind in "fiu"
        ):
            rows = np.array(cells, np.float64, order="C")
        else:
            rows = np.empty(table.shape)
            frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
            for j, (_, own) in enumerate(frame.items()):
                rows[:, j] = self.encode_column(j, own)
        too_large = np.abs(rows) > limits.LARGEST_NUMBER
        if too_large.any():
            i, j = np.argwhere(too_large)[0]
            raise InputError(
                f"Column {self.names[j]!r} holds {rows[i, j]:g} in row {i + 1}: infinity and "
                f"numbers beyond {limits.LARGEST_NUMBER:g} cannot be used. Leave the cell empty."
            )
        return rows

    def encode_column(self, j: int, cells: pd.Series) -> Floats:
        if j in self.spellings and kind_of(cells, self.names[j]) != DATE:
            cells = as_moments(cells, self.spellings[j], self.names[j])
        if self.kinds[j] not in LISTED:
            return as_numbers(cells, self.kinds[j], self.names[j], self.zones.get(j))
        places, values = (_texts(cells) if self.kinds[j] == TEXT else cells).array.factorize()
        values, known = np.asarray(values, object), self._codes[j]
        if pd.api.types.infer_dtype(values) == "boolean":  # a file may have spelt them TRUE or true
            spelt = {category.lower(): category for category in reversed(known)}
            values = np.array([spelt.get(str(value).lower(), value) for value in values], object)
        codes = np.array([*(known.get(label(value), UNSEEN) for value in values), np.nan])
        if j in self.pooled:
            codes[codes == UNSEEN] = len(known) - 1
        if self.kinds[j] == TEXT and len(new := np.flatnonzero(codes == UNSEEN)):
            codes[new] -= (
                self.vocabularies[j].strangeness(Words.of(pd.Series(values[new]))).round(6)
            )
        return np.asarray(codes[places])

    def decode(self, rows: Floats) -> pd.DataFrame:
        """A table that `encode` would turn into `rows`."""
        table: dict[int, Any] = dict(enumerate(rows.T))
        for j, (kind, x) in enumerate(zip(self.kinds, rows.T, strict=True)):
            if kind in LISTED:
                codes = np.fmax(np.rint(x), -1).astype(np.int64)
                cells = pd.Categorical.from_codes(codes, self.categories[j], kind == ORDERED)
                table[j] = cells.astype(str) if kind == TEXT else cells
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
        if self.kinds[j] == TEXT:
            return repr(opening(self.categories[j][int(value)])) if value >= 0 else "a new text"
        if self.kinds[j] in LISTED:
            known = self.categories[j]
            return (
                repr(known[min(round(value), len(known) - 1)]) if value >= 0 else "a new category"
            )
        if self.kinds[j] == BOOLEAN and value in (0, 1):
            return str(bool(value))
        if self.kinds[j] == DATE:
            moment = str(np.datetime64(round(value * 86400), "s"))
            return moment.removesuffix("T00:00:00").replace("T", " ")
        if j in self.durations:
            return clock_text(round(value * 86400e6), 10**6)
        whole_digits = len(f"{abs(value):.0f}")
        return f"{value:.{max(digits, whole_digits) if whole_digits < 16 else digits}g}"
