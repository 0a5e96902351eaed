"""Deciding what a training column is."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.columns.dates import Dates
from surefoot.columns.marks import EXACT, split_marks
from surefoot.columns.text import as_text, fold, matches, missing_as_null, tidy
from surefoot.columns.words import is_free_text, mean_words
from surefoot.files.cells.durations import RATIO
from surefoot.files.cells.numerals import Numerals, is_numeric, is_word

_ID_NAME = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*)|.*[a-z]I[dD]")
# Names that programs give to row numbers. A real predictor may be called "index" too.
_NO_NAME = re.compile(
    r"(?i)|unnamed: \d+|\.\.\.\d+|__index_level_\d+__|__null_dask_index__|row[ _.]?names"
)
_COUNTER_NAME = re.compile(r"(?i)#|no\.?|nr\.?|index|row([ _.]?(number|num|no))?")
_SAMPLE_ROWS = 20_000
NAME = 4  # words. Shorter texts that all differ are names, unless the targets say otherwise


def guess_kind(title: str, cells: pa.Array) -> str:
    """One of "number", "date", "category", "text", "identifier" and "empty".

    A column of mostly numbers or dates is that kind, so that its odd cells become errors and do
    not turn it into categories.
    """
    # Random, since a fixed step can fall in time with the table's own pattern.
    if len(cells) > _SAMPLE_ROWS:
        places = np.random.default_rng(0).choice(len(cells), _SAMPLE_ROWS, replace=False)
        sample = missing_as_null(cells.take(places)).drop_null()
    if len(cells) <= _SAMPLE_ROWS or len(sample) < 100:
        sample = missing_as_null(cells).drop_null()
    if not len(sample):
        words = pc.unique(tidy(as_text(cells))).to_pylist()
        # A column of "None" and blanks is still information.
        return "category" if len(words) > 1 else "empty"
    if pa.types.is_nested(cells.type) and not matches(sample, r"^[^\[{]").any():
        return "ignored"
    spellings, counts = pc.value_counts(sample).flatten()
    counts = counts.to_numpy()
    if _is_code(title.strip(), spellings, counts, cells):
        return "category" if _distinct_share(cells) <= 0.5 else "identifier"
    if _mostly(Dates.of(spellings).readable(), counts):
        return "date"
    plain = split_marks(spellings)[1] == EXACT  # The classes <20, 20-59 and >60 are no numbers.
    is_numbers = plain.any() and _is_numbers(Numerals.of(spellings.filter(plain)), counts[plain])
    is_numbers = is_numbers and not _is_ratios(spellings)
    if is_numeric(cells.type) or is_numbers:
        return "identifier" if _is_counter(title.strip(), cells) else "number"
    names_rows = len(sample) >= 10 and _distinct_share(cells) > 0.9
    if is_free_text(missing_as_null(cells)) and not (names_rows and mean_words(spellings) < NAME):
        return "text"
    return "identifier" if names_rows else "category"


def kind_but_for_name(title: str, cells: pa.Array) -> str:
    """What an identifier would be under another name. One with no name is a row's number."""
    return "identifier" if _NO_NAME.fullmatch(title.strip()) else guess_kind("value", cells)


def only_counts(title: str, cells: pa.Array) -> bool:
    """Whether an identifier is just the number of a row, here or in an earlier table."""
    values = Numerals.of(cells).values(".")
    return bool(
        _NO_NAME.fullmatch(title.strip())
        or (np.diff(values) == 1).sum() > 0.5 * len(values)
        or (title.strip().lower() in ("order", "index", "row") and np.isfinite(values).all())
    )


def _mostly(fits: np.ndarray, counts: np.ndarray) -> bool:
    """Most distinct values fit, or nearly all cells do."""
    return bool(fits.mean() > 0.5 or counts[fits].sum() >= 0.9 * counts.sum())


def _is_numbers(numerals: Numerals, counts: np.ndarray) -> bool:
    readable, unit = numerals.readable(), numerals.commonest_unit()
    if not is_word(unit):
        return _mostly(readable, counts)
    if _mostly(readable & numerals.has_unit(""), counts):
        return True
    # Classes such as 5A, 5B and 6A are not measurements, but many values in kg and g are.
    one_unit = counts[readable & numerals.has_unit(unit)].sum() >= 0.9 * counts.sum()
    units = pc.count_distinct(numerals.units).as_py()
    return one_unit or (readable.mean() > 0.9 and readable.sum() > 20 * units)


def _is_ratios(spellings: pa.Array) -> bool:
    return bool(matches(spellings, RATIO).any() and matches(spellings, r"^\d+:\d+$").mean() > 0.5)


def _is_code(title: str, spellings: pa.Array, counts: np.ndarray, cells: pa.Array) -> bool:
    """Digits that name something and measure nothing."""
    if _ID_NAME.fullmatch(title):
        # An inner diameter is headed "ID" too, but has decimals.
        return not matches(spellings, r"^\d*[.,]\d*[1-9]\d*$").any()
    if pa.types.is_floating(cells.type) or not _mostly(matches(spellings, r"^\d+$"), counts):
        return False
    # One number typed as 05, or months written 01 to 12, are still numbers.
    padded = matches(spellings, r"^0\d\d+$")
    one_width = pc.count_distinct(pc.utf8_length(spellings)).as_py() == 1
    if counts[padded].sum() >= 2 and (one_width or padded.mean() > 0.2):
        return True
    return bool(matches(spellings, r"^\d{16,}$").mean() > 0.5)


def _is_counter(title: str, cells: pa.Array) -> bool:
    if not (_NO_NAME.fullmatch(title) or _COUNTER_NAME.fullmatch(title)):
        return False
    values = Numerals.of(cells).values(".")
    if not (values == np.round(values)).all():
        return False
    if _NO_NAME.fullmatch(title):
        return _distinct_share(cells) > 0.9 or bool((np.diff(values) == 1).mean() > 0.5)
    return len(values) > 1 and bool((np.diff(values) > 0).all())


def _distinct_share(cells: pa.Array) -> float:
    text = as_text(cells)
    text = text.filter(pc.not_equal(tidy(text), ""))
    distinct = pc.unique(text)
    if len(distinct) <= _SAMPLE_ROWS:
        distinct = pc.unique(fold(distinct))
    return len(distinct) / len(text)
