"""Cells as text, and the form in which two spellings of one word are equal."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.errors import InputError
from surefoot.wording import clock_text

TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}  # in a second

# A spreadsheet column that holds both true numbers and text. `text` shows every cell.
MIXED = pa.struct([("text", pa.string()), ("number", pa.float64())])

DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
# These mean "no value" among numbers and dates. Among text they are words like any other.
_MISSING_MARKERS = pa.array(
    [
        *("", *DASHES, "---", ".", "..", "...", ":", "?", "\\n"),
        *("*" * n for n in range(1, 13)),
        *("na", "n/a", "n.a.", "<na>", "nan", "nat", "none", "null"),
        *("#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!", "#calc!"),
        *("#blocked!", "#busy!", "#connect!", "#external!", "#field!", "#getting_data", "#data!"),
        *("#python!", "#timeout!", "#unknown!"),
    ]
)


def _floats_as_text(cells: pa.Array) -> pa.Array:
    """A whole number has all its digits, as it would in a column without a blank."""
    text, wide = pc.if_else(pc.is_nan(cells), "", cells.cast(pa.string())), cells.cast(pa.float64())
    sizes = np.abs(wide.to_numpy(zero_copy_only=False))
    if (whole := (sizes >= 1e6) & (sizes < 2**63) & (np.rint(sizes) == sizes)).any():
        text = pc.if_else(
            whole, pc.if_else(whole, wide, 0).cast(pa.int64(), safe=False).cast(pa.string()), text
        )
    return text


def _durations_as_text(cells: pa.Array) -> pa.Array:
    ticks, each_second = pc.dictionary_encode(cells.view(pa.int64())), TICKS[cells.type.unit]
    spelled = [clock_text(own, each_second) for own in ticks.dictionary.to_pylist()]
    return pa.array(spelled, pa.string()).take(ticks.indices)


def _as_objects(cells: pa.Array) -> list[Any]:
    try:
        return list(cells.to_pylist())
    except OverflowError:
        raise InputError(
            f"A column of type {cells.type} holds a date outside the years 1 to 9999."
        ) from None


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as strings, with "" for an empty one."""
    kind = cells.type
    if kind == MIXED:
        text = cells.field("text")
    elif pa.types.is_boolean(kind):
        text = pc.if_else(cells, "True", "False")
    elif pa.types.is_floating(kind):
        text = _floats_as_text(cells)
    elif pa.types.is_duration(kind):
        text = _durations_as_text(cells)
    elif pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        text = pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
        if (far := matches(text, "^<")).any():  # Arrow spells no year after 32767.
            spelled = np.datetime_as_string(cells.to_numpy(zero_copy_only=False), "auto")
            text = pc.if_else(far, pa.array(spelled), text)
    else:
        try:
            text = cells.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            shown = [None if cell is None else str(cell) for cell in _as_objects(cells)]
            text = pa.array(shown, pa.string())
    return text.fill_null("")


def _normalised(text: pa.Array) -> pa.Array:
    """Before version 26, Arrow's own function leaves an accent apart from its letter."""
    coded = pc.dictionary_encode(text)
    forms = [unicodedata.normalize("NFKC", own) for own in coded.dictionary.to_pylist()]
    return pa.array(forms, pa.string()).take(coded.indices)


def tidy(text: pa.Array) -> pa.Array:
    """Text without what a reader cannot see: outer spaces, and Unicode's duplicate forms."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        # NFKC would turn 10² into 102.
        raised = pc.match_substring_regex(text, "[0-9][²³¹⁰⁴-⁹¼-¾]")
        text = pc.if_else(raised, text, _normalised(text))
        text = pc.replace_substring_regex(text, r"[\x{200b}\x{200e}\x{200f}\x{feff}]", "")
        text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    return pc.ascii_trim(text, " \t\r\n\0")


def missing_as_null(cells: pa.Array) -> pa.Array:
    """Tidy text of a number or date column, null where a cell stands for no value."""
    text = tidy(as_text(cells))
    return pc.if_else(pc.is_in(pc.ascii_lower(text), _MISSING_MARKERS), None, text)


def fold(text: pa.Array) -> pa.Array:
    """The key by which names and categories are matched."""
    key = pc.utf8_lower(pc.utf8_upper(tidy(text)))
    for pattern, replacement in (
        (r"\s+", " "),
        (r'^"(.*)"$', r"\1"),
        # A trip through a spreadsheet turns the code 07 into 7, and one through pandas into 7.0.
        (r"^(-?)0*(\d+)(\.0+)?$", r"\1\2"),
        (r"^0?(\d\d?:\d\d)(:00)?$", r"\1"),  # 09:30:00 is 9:30
        (r"^'([-=+@])", r"\1"),  # as our own CSV keeps text from being a formula
    ):
        key = pc.replace_substring_regex(key, pattern, replacement)
    if mask(pc.ends_with(key, ".")).any():  # The pattern for any letter is slow to prepare.
        key = pc.replace_substring_regex(key, r"(\pL)\.$", r"\1")
    if (powers := matches(key, r"^-?[1-9](e\+|\.\d+e\+?)\d\d$")).any():  # 100000 as R's 1e+05
        key = pc.if_else(powers, as_text(pc.if_else(powers, key, None).cast(pa.float64())), key)
    return key


def fold_names(names: list[str]) -> list[str]:
    return fold(pa.array(names, pa.string())).to_pylist()


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    """Which cells hold the pattern. A null does not."""
    if text.null_count == len(text):
        return np.zeros(len(text), np.bool_)
    return mask(pc.match_substring_regex(text, pattern))


def mask(truths: pa.Array) -> np.ndarray:
    return truths.fill_null(False).to_numpy(zero_copy_only=False)
