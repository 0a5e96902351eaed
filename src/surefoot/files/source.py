"""An opened table, whatever its format: a header and blocks of untouched cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

import numpy as np
import pyarrow as pa

from surefoot.columns.limits import MAX_COLUMNS
from surefoot.columns.text import as_text, fold_names
from surefoot.errors import InputError
from surefoot.lazy import lazy

# Cells rather than rows, so that a block of a wide table is no larger than one of a narrow table.
BLOCK_CELLS = 120_000


@dataclass(frozen=True)
class Cells:
    """Some rows of a file as they were saved, and the row numbers that a spreadsheet shows."""

    columns: list[pa.Array]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, keep: np.ndarray) -> "Cells":
        if keep.all():
            return self
        chosen = pa.array(keep)
        return Cells([column.filter(chosen) for column in self.columns], self.rows[keep])

    def slice(self, start: int, stop: int) -> "Cells":
        return Cells([column[start:stop] for column in self.columns], self.rows[start:stop])

    @staticmethod
    def join(blocks: list["Cells"]) -> "Cells":
        if len(blocks) == 1:
            return blocks[0]
        pieces = zip(*(block.columns for block in blocks), strict=True)
        rows = np.concatenate([block.rows for block in blocks])
        return Cells([pa.concat_arrays(piece) for piece in pieces], rows)


@dataclass
class Source:
    """`blocks()` starts from the first row each time, and never yields an empty block.

    `encoding` is that of a text file that is not Unicode.
    """

    label: str
    header: list[str]
    blocks: Callable[[], Iterator[Cells]]
    separator: str | None = None
    encoding: str | None = None
    known_rows: int | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def is_csv(self) -> bool:
        return self.separator is not None

    @lazy
    def names(self) -> list[str]:
        """The header without stray spaces, and with a name for each column that has none."""
        names = [" ".join(cell.split()) for cell in self.header]
        return [name or f"column {place}" for place, name in enumerate(names, 1)]

    @lazy
    def _keys(self) -> list[str]:
        return fold_names(self.names)

    def find(self, name: str) -> int | None:
        """The position of a column. Letter case counts only where it tells two columns apart."""
        places = [place for place, own in enumerate(self.names) if own == name]
        if not places:
            [wanted] = fold_names([name])
            places = [place for place, key in enumerate(self._keys) if key == wanted]
        if len(places) > 1:
            raise InputError(
                f"{self.label}: columns {places[0] + 1} and {places[1] + 1} are both named "
                f"{name!r}. Rename one."
            )
        return places[0] if places else None

    def each_named(self, typed: str) -> list[str]:
        """Such a name as `a,b` is two columns, unless one column has it."""
        return [typed] if self.find(typed) is not None else typed.split(",")

    def require(self, name: str, advice: str = "") -> int:
        place = self.find(name)
        if place is not None:
            return place
        if close := get_close_matches(name, self.names, n=1, cutoff=0.75):
            known = f"Did you mean {close[0]!r}?"
        else:
            more = ", ..." if len(self.names) > 20 else "."
            known = f"Its columns are {', '.join(name[:60] for name in self.names[:20])}{more}"
        if not name.isascii() and self.is_csv and not "".join(self.names).isascii():
            advice = "If those letters look wrong, give --encoding."
        raise InputError(f"{self.label} has no column {name!r}. {known} {advice}".strip())

    def fault(self, cells: Cells, place: int, wrong: np.ndarray, problem: str) -> InputError:
        """An error that points at the first cell for which `wrong` is true."""
        first = int(wrong.argmax())
        shown = as_text(cells.columns[place].slice(first, 1))[0].as_py()
        return InputError(
            f"{self.label}, row {cells.rows[first]}, column {self.names[place]!r}: "
            f"{shown[:60]!r} {problem}"
        )


def check_width(n_columns: int, label: str) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{label} has {n_columns:,} columns. The limit is {MAX_COLUMNS:,}.")


def note(notes: list[str], sentence: str) -> None:
    """Add a sentence once, however many times the file is read."""
    if sentence not in notes:
        notes.append(sentence)
