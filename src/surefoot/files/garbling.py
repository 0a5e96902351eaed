"""Words of a new file that may match nothing in training only because a file was misread.

No guess of an encoding is always right, so none may turn a known word into a new one.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from surefoot.columns.text import fold_names, tidy
from surefoot.errors import InputError
from surefoot.files.schema import Schema
from surefoot.files.source import Source


def _accented(words: Iterable[str]) -> list[str]:
    return [word for word in words if not word.isascii()]


def _misread(words: list[str], encoding: str | None) -> set[str]:
    """As they would come out of a UTF-8 file that was read in this encoding."""
    found = [word.encode().decode(encoding, "replace") for word in words] if encoding else []
    return set(tidy(pa.array(found, pa.string())).to_pylist())


@dataclass(frozen=True)
class Garbling:
    """If the encoding `is_given`, only a word that is plainly a known one misread is refused."""

    source: Source
    schema: Schema
    is_given: bool

    @property
    def _is_possible(self) -> bool:
        return bool(self.source.encoding or self.schema.encoding)

    def _are_garbled(self, strange: list[str], known: list[str]) -> bool:
        if not strange or not self.is_given:
            return bool(strange)
        in_training = _misread(strange, self.schema.encoding).intersection(known)
        return bool(in_training or _misread(known, self.source.encoding).intersection(strange))

    def _error(self, found: str, known: list[str]) -> InputError:
        beside = f", which has {known[0][:60]!r}" if known else ""
        ours, theirs = self.source.encoding or "Unicode", self.schema.encoding or "Unicode"
        return InputError(
            f"{found} matches nothing in training{beside}. {self.source.label} was read as {ours} "
            f"and the training file as {theirs}, and one of those may be wrong. Give the right "
            "--encoding, and --train-encoding if the files differ. The value then counts as new "
            "if it still matches nothing."
        )

    def check_names(self) -> None:
        source, schema = self.source, self.schema
        if not self._is_possible:
            return
        used = [name for name, kind in schema.kinds.items() if kind not in ("ignored", "empty")]
        lacking = [
            name for name in _accented([*used, *schema.targets]) if source.find(name) is None
        ]
        keys = set(fold_names([*schema.kinds, *schema.targets]))
        strange = [name for name in _accented(source.names) if fold_names([name])[0] not in keys]
        if lacking and self._are_garbled(strange, lacking):
            raise self._error(f"{source.label}: the column {strange[0][:60]!r}", lacking)

    def check_categories(self, name: str, values: pd.Series, rows: np.ndarray) -> None:
        if not self._is_possible:
            return
        known = _accented(self.schema.categories[name])
        strange = _accented(values[~values.isin(known)].dropna().unique())
        if self._are_garbled(strange, known):
            where = f"row {rows[(values == strange[0]).argmax()]}, column {name!r}"
            raise self._error(f"{self.source.label}, {where}: {strange[0][:60]!r}", known)
