"""The spellings of a number: 1450.5, 1,450.5, 1.450,5, $1 450, (12), 12%, 12 kg."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.columns.marks import EXACT, split_marks
from surefoot.columns.response import as_written
from surefoot.columns.text import MIXED, mask, matches, missing_as_null
from surefoot.files.cells import durations
from surefoot.lazy import lazy

_GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}"
_PARTS = (
    r"^(?P<sign>[-+(]?) ?(?P<before>(?:[A-Z]{0,2}\p{Sc}|[^[:ascii:]]|(?:USD|EUR|GBP|CHF|JPY) )?) ?"
    rf"(?P<late_sign>[-(]?)(?P<digits>[.,]?\d(?:[\d.,{_GROUPING}]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r" ?(?P<after>(?:[%\p{Sc}]|[\pL°/]*(?:m|ft|in|yd)[23]|[\pL°][\pL°/]*)?)(?P<close>\)?)$"
)


def _grammar(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # India's 12,34,567
    return rf"^[-+]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?$"


_GRAMMAR = {".": _grammar(".", "," + _GROUPING), ",": _grammar(",", "." + _GROUPING)}


def is_word(unit: str) -> bool:
    """True of kg and m2, but not of $, US$ or %."""
    return unit[-1:].isalnum()


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


@dataclass
class Numerals:
    """A column split into digits and units, before its decimal mark is known.

    `stored` holds the cells that the file keeps as true numbers, and any durations. `digits` holds
    those that it spells. `filled` is false for missing values. `units` is None if no cell has a
    unit. `plain` is set if every cell is written as programs write numbers, which is far quicker
    to read. `marks` tell which cells are only limits, such as <20.
    """

    stored: np.ndarray
    digits: pa.Array
    filled: np.ndarray
    units: pa.Array | None = None
    plain: np.ndarray | None = None
    marks: np.ndarray | int = EXACT

    @classmethod
    def of(cls, cells: pa.Array) -> "Numerals":
        if is_numeric(cells.type):
            # Arrow's own way from a decimal can miss the nearest float.
            cells = cells.cast(pa.string()) if pa.types.is_decimal(cells.type) else cells
            stored = _floats(cells.cast(pa.float64(), safe=False))
            stored = as_written(stored) if cells.type == pa.float32() else stored
            return cls(stored, pa.nulls(len(cells), pa.string()), ~np.isnan(stored))
        if durations.is_duration(cells.type):
            stored = durations.stored_days(cells)
            units = pa.array(np.where(np.isnan(stored), "", durations.UNIT))
            return cls(stored, pa.nulls(len(cells), pa.string()), ~np.isnan(stored), units)
        text = missing_as_null(cells)
        filled = mask(text.is_valid())
        stored = np.full(len(cells), np.nan)
        if cells.type == MIXED:
            stored = _floats(cells.field("number"))
            text = pc.if_else(np.isnan(stored), text, None)
        try:
            # The first cells go first because a cast that fails is slow.
            text[:100].cast(pa.float64())
            return cls(stored, text, filled, plain=_floats(text.cast(pa.float64())))
        except pa.ArrowInvalid:
            pass
        text, marks = split_marks(text)
        parts = pc.extract_regex(text, _PARTS)
        sign, before, late_sign, digits, after, close = parts.flatten()
        signs = pc.binary_join_element_wise(sign, late_sign, close, "")
        minus = pc.if_else(pc.is_in(signs, pa.array(["-", "()"])), "-", "")
        digits = pc.binary_join_element_wise(minus, digits, "")
        digits = pc.if_else(pc.is_in(signs, pa.array(["", "+", "-", "()"])), digits, None)
        units = pc.ascii_trim_whitespace(pc.binary_join_element_wise(before, after, ""))
        if (timed := ~np.isnan(days := durations.spelled_days(text))).any():
            stored, units = np.where(timed, days, stored), pc.if_else(timed, durations.UNIT, units)
            digits = pc.if_else(timed, None, digits)
        return cls(stored, digits, filled, units.fill_null(""), marks=marks)

    @lazy
    def _fits(self) -> dict[str, np.ndarray]:
        return {mark: matches(self.digits, grammar) for mark, grammar in _GRAMMAR.items()}

    def readable(self) -> np.ndarray:
        """The cells that are numbers under one decimal mark or the other."""
        return self._fits["."] | self._fits[","] | ~np.isnan(self.stored)

    def marked(self) -> np.ndarray:
        """The cells whose value depends on the decimal mark."""
        return matches(self.digits, "[.,]")

    def proven_mark(self) -> str | None:
        """The decimal mark, if these cells show it."""
        if not self.marked().any():
            return None
        point, comma = self._fits["."], self._fits[","]
        for_point, for_comma = (point & ~comma).sum(), (comma & ~point).sum()
        if for_point or for_comma:
            return "." if for_point >= for_comma else ","
        # Whatever writes 1.450 with its last zero as a decimal would not write a bare 950.
        if matches(self.digits, r"^-?\d{3}$").any():
            for thousands, decimal in (".,", ",."):
                if matches(self.digits, rf"[{thousands}]\d\d0$").any():
                    return decimal
        return None

    def commonest_unit(self) -> str:
        if self.units is None:
            return ""
        units = self.units.filter(pc.not_equal(self.units, ""))
        if not len(units):
            return ""
        units, counts = pc.value_counts(units).flatten()
        return units[int(np.argmax(counts))].as_py()

    def has_unit(self, unit: str) -> np.ndarray:
        if self.units is None:
            return np.full(len(self.filled), unit == "")
        return mask(pc.equal(self.units, unit))

    def values(self, mark: str) -> np.ndarray:
        """The numbers, with NaN for missing values and for what is no number under this mark."""
        spelled = self.plain
        if spelled is None or (mark == "," and self.marked().any()):
            digits = pc.if_else(self._fits[mark], self.digits, None)
            thousands = "," if mark == "." else "."
            digits = pc.replace_substring_regex(digits, f"[{thousands}{_GROUPING}]", "")
            digits = pc.replace_substring(digits, ",", ".")
            spelled = _floats(digits.cast(pa.float64()))
            percent = self.has_unit("%")
            if percent.any():
                # Moving the point gives the very float that 0.123 gives, and 12.3 / 100 does not.
                short = percent & ~matches(digits, "[eE]")
                moved = pc.binary_join_element_wise(pc.if_else(short, digits, None), "e-2", "")
                spelled = np.where(percent, spelled / 100, spelled)
                spelled = np.where(short, _floats(moved.cast(pa.float64())), spelled)
        return np.where(np.isnan(self.stored), spelled, self.stored)


def _floats(numbers: pa.Array) -> np.ndarray:
    return numbers.to_numpy(zero_copy_only=False)
