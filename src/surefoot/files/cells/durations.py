"""The spellings of a time of day or a duration: 14:30, 2:30 PM, 36:15:00, 1 day 2:00:00, PT1H30M.

Both are read as days, as the library and a spreadsheet hold them.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.columns.text import TICKS, matches

UNIT = "h:mm"
LONGEST_RACE = 0.25  # days
_CLOCK = (
    r"^(?:(?P<days>-?\d+) days?(?:,? \+?|$))?(?:(?P<minus>-?)(?P<hours>\d+):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?)|(?P<fraction>[.,]\d+))? ?(?:(?P<half>[ap])\.?m\.?)?)?$"
)
_ISO = (
    r"^(?P<minus>-?)p(?:(?P<days>\d+)d)?t(?:(?P<hours>\d+)h)?(?:(?P<minutes>\d+)m)?"
    r"(?:(?P<seconds>\d+(?:\.\d+)?)s)?$"
)
RATIO = r"^\d+:(\d|[6-9]\d|\d{3,})$"  # 16:9 and 1:100 are no times, and 1:20 beside them is none


def is_duration(kind: pa.DataType) -> bool:
    return bool(pa.types.is_duration(kind) or pa.types.is_time(kind))


def stored_days(cells: pa.Array) -> np.ndarray:
    ticks = cells.view(pa.int32() if pa.types.is_time32(cells.type) else pa.int64())
    ticks = ticks.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.asarray(ticks / TICKS[cells.type.unit] / 86400)


def _seconds(parts: pa.StructArray) -> np.ndarray:
    fields = {field.name: parts.field(field.name) for field in parts.type}
    blank = pa.repeat("", len(parts))

    def number(name: str) -> np.ndarray:
        digits = pc.replace_substring(fields.get(name, blank), ",", ".")
        return np.asarray(pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64()))

    hours, half = number("hours"), fields.get("half", blank)
    hours = np.where(
        matches(half, ".") & (hours <= 12), hours % 12 + 12 * matches(half, "p"), hours
    )
    seconds = hours * 3600 + number("minutes") * 60 + number("seconds")
    # Only seconds have decimals, so 4:05.3 is minutes and seconds.
    seconds = np.where(
        matches(fields.get("fraction", blank), "."), seconds / 60 + number("fraction"), seconds
    )
    days = number("days") * 86400
    return np.where(matches(fields["minus"], "-"), -seconds - days, seconds + days)


def spelled_days(text: pa.Array) -> np.ndarray:
    """NaN for what is no duration."""
    text, days = pc.ascii_lower(text), np.full(len(text), np.nan)
    if not matches(text, r"\d:\d|^-?p.*t\d").any():  # Alone, "3 days" is a number with a unit.
        return days
    for pattern in (_CLOCK, _ISO):
        if (found := matches(text, pattern) & matches(text, r"\d")).any():
            days[found] = _seconds(pc.extract_regex(text.filter(found), pattern)) / 86400
    return days


def could_be_minutes(text: pa.Array, days: np.ndarray) -> np.ndarray:
    """The cells such as 59:30 in a column of race times, whose longer ones are like 1:02:10."""
    has_seconds = matches(text, r"^\d+:\d\d(:|[.,])\d")
    longest = np.nanmax(days, where=has_seconds, initial=0)
    most = longest if longest < LONGEST_RACE else max(1, longest)  # Times of day go up to 1.
    return matches(text, r"^\d+:\d\d$") & has_seconds.any() & (days > most)
