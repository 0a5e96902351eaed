"""Numbers, counts and names, as a reader wants them."""

from collections.abc import Collection
from datetime import datetime


def short(value: float) -> str:
    """Four figures, and no exponent at everyday sizes."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.4g}"


def clipped(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def label_text(label: object) -> str:
    """A label that may be a number, a date or missing."""
    if label is None or label != label:
        return "(blank)"
    if isinstance(label, float):
        return f"{label:.10g}"
    return str(label).removesuffix(" 00:00:00") if isinstance(label, datetime) else str(label)


def free_prefix(ours: Collection[str], taken: Collection[str]) -> str:
    """What must start all `ours`, if anything, for none of them to be a name that is `taken`."""
    prefix = ""
    while any(prefix + name in taken for name in ours):
        prefix += "surefoot_"
    return prefix


def clock_text(ticks: int, each_second: int) -> str:
    """A duration as hours, minutes and seconds, such as 36:05:00."""
    seconds, rest = divmod(abs(ticks), each_second)
    whole = f"{'-' * (ticks < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return whole + f".{rest * 10**9 // each_second:09}".rstrip("0").rstrip(".")
