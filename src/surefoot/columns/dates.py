"""Spellings of a date: 2024-01-31, 31/01/2024, 1/31/24 2:30 PM, 31 Jan 2024, 2024-W05, 2024Q1."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.columns.text import mask, matches, missing_as_null

FIRST_DAY, LAST_DAY = np.datetime64("0000-01-01"), np.datetime64("9999-12-31")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_WEEKDAY = r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +(?:at )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<east>[-+]\d\d):?(?P<east_minutes>\d\d)?)?)?$"
)
# Read as day first here. The two are exchanged if the column proves to be month first.
_EITHER_ORDER = rf"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}"
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
    _EITHER_ORDER,
    # Nobody puts the month first between points. 01.02.10 is a date, but 1.2.10 a version.
    r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
    r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",
    rf"{_DAY}\.?[-/ ]?(?P<month>{_NAME})[.,]?[-/ ]?{_YEAR}",
    rf"(?P<month>{_NAME})\.?[-/ ]{_DAY},?[-/ ]{_YEAR}",
    rf"(?P<month>{_NAME})\.?[-/ ](?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}})[-/ ](?P<month>{_NAME})",
    r"(?P<year>(?:18|19|20|21)\d\d)(?:-| ?m)(?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    rf"(?P<month>{_NAME})-(?P<year>\d\d)",  # as Excel shows a month
    r"(?P<year>\d{4})[-/ ]?w(?P<week>\d\d?)",
    r"w(?P<week>\d\d?)[-/ ](?P<year>\d{4})",
    r"(?P<year>\d{4})[-/ ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[-/ ]?(?P<year>\d{4})",
)


@dataclass
class Dates:
    """A column read both ways, before its order of day and month is known.

    Each reading is NaT for missing values and for what is no date. A week or a quarter is its first
    day. Times with a zone become UTC, unless they are read as `local`: as they are written.
    """

    day_first: np.ndarray
    month_first: np.ndarray
    filled: np.ndarray

    @classmethod
    def of(cls, cells: pa.Array, local: bool = False) -> "Dates":
        if local and getattr(cells.type, "tz", None):
            cells = pc.local_timestamp(cells)
        if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            stored = cells.to_numpy(zero_copy_only=False)
            days = stored.astype("datetime64[D]")
            times = np.where((days >= FIRST_DAY) & (days <= LAST_DAY), stored, np.datetime64("NaT"))
            times = times.astype("datetime64[us]")
            return cls(times, times, ~np.isnat(stored))
        text = missing_as_null(cells)
        # Dates repeat, so each spelling is read once.
        coded = pc.dictionary_encode(text.fill_null(""))
        day_first, month_first = _read(pc.ascii_lower(coded.dictionary), local)
        codes = coded.indices.to_numpy()
        return cls(day_first[codes], month_first[codes], mask(text.is_valid()))

    def readable(self) -> np.ndarray:
        return ~(np.isnat(self.day_first) & np.isnat(self.month_first))

    def ambiguous(self) -> np.ndarray:
        both = ~(np.isnat(self.day_first) | np.isnat(self.month_first))
        return both & (self.day_first != self.month_first)

    def proven_order(self) -> str | None:
        """The order, "dmy" or "mdy", if these cells show it."""
        lead = int(np.isnat(self.month_first).sum() - np.isnat(self.day_first).sum())
        if (np.isnat(self.month_first) == np.isnat(self.day_first)).all():
            return None
        return "dmy" if lead >= 0 else "mdy"

    def values(self, order: str) -> np.ndarray:
        return self.month_first if order == "mdy" else self.day_first


def zone_marks(cells: pa.Array) -> tuple[bool, bool]:
    """Whether any time is marked as a local one, by its offset; and whether any is as UTC."""
    if pa.types.is_timestamp(cells.type):
        is_utc = cells.type.tz in ("UTC", "Etc/UTC", "+00:00")
        return bool(cells.type.tz) and not is_utc, is_utc
    text = pc.ascii_lower(pc.unique(missing_as_null(cells)).drop_null())
    offsets = matches(text, r":\d\d.*[-+]\d\d(:?\d\d)?$") & ~matches(text, "[-+]00(:?00)?$")
    return bool(offsets.any()), bool(matches(text, r":\d\d.*(z|utc|gmt)$").any())


def _read(text: pa.Array, local: bool) -> tuple[np.ndarray, np.ndarray]:
    day_first = np.full(len(text), "NaT", dtype="datetime64[us]")
    month_first = day_first.copy()
    # C's ctime puts the year last, as in "wed dec  1 09:30:00 2021".
    text = pc.replace_substring_regex(text, r" +(\d\d?) (\d\d:\d\d:\d\d) (\d{4})$", r" \1 \3 \2")
    left = np.flatnonzero(matches(text, r"\d"))
    for spelling in _SPELLINGS:
        pattern = _WEEKDAY + spelling + _TIME
        found = matches(text.take(left), pattern)
        if not found.any():
            continue
        places, left = left[found], left[~found]
        fields = _fields(pc.extract_regex(text.take(places), pattern), local)
        day_first[places] = month_first[places] = _assemble(fields)
        if spelling == _EITHER_ORDER:
            exchanged = fields | {"day": fields["month"], "month": fields["day"]}
            month_first[places] = _assemble(exchanged)
    return day_first, month_first


def _fields(parts: pa.StructArray, local: bool) -> dict[str, np.ndarray]:
    """The parts as numbers, with `clock` the seconds since midnight, or NaN if no time."""
    text = {field.name: parts.field(field.name) for field in parts.type}

    def number(name: str) -> np.ndarray:
        digits = pc.if_else(pc.equal(text[name], ""), "0", text[name])
        return digits.cast(pa.float64()).to_numpy()

    month = 3 * number("quarter") - 2 if "quarter" in text else np.ones(len(parts))
    if "month" in text:
        named = pc.index_in(pc.utf8_slice_codeunits(text["month"], 0, 3), pa.array(_MONTHS))
        month = number("month") if named.null_count else named.to_numpy() + 1
    year = number("year")
    # POSIX's rule for a two-digit year: 69 is 1969 and 68 is 2068.
    year = year + np.where(matches(text["year"], "^..$"), np.where(year < 69, 2000, 1900), 0)
    hour, minute, second = number("hour"), number("minute"), number("second")
    valid = (hour < 24) & (minute < 60) & (second < 61)
    hour = np.where(matches(text["half"], "m"), hour % 12 + 12 * matches(text["half"], "p"), hour)
    east = number("east") * 60 + np.copysign(number("east_minutes"), number("east"))
    clock = np.where(valid, (hour * 60 + minute - east * (not local)) * 60 + second, np.nan)
    day = number("day") if "day" in text else np.ones(len(parts))
    found = {"year": year, "month": month, "day": day, "clock": clock}
    return found | ({"week": number("week")} if "week" in text else {})


def _assemble(fields: dict[str, np.ndarray]) -> np.ndarray:
    year, month, day = (fields[name].astype(np.int64) for name in ("year", "month", "day"))
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    if "week" in fields:  # By ISO 8601, a week belongs to the year that has its Thursday.
        thursdays = np.busday_offset(days, fields["week"].astype(np.int64) - 1, "forward", "Thu")
        valid &= thursdays.astype("datetime64[Y]") == months.astype("datetime64[Y]")
        days = thursdays - np.timedelta64(3, "D")
    valid &= ~np.isnan(fields["clock"])
    clock = np.round(np.nan_to_num(fields["clock"]) * 1e6).astype("timedelta64[us]")
    return np.where(valid, days + clock, np.datetime64("NaT", "us"))
