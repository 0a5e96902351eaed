"""Tables that spread their time over several columns, as tables with one time column."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.columns.dates import Dates
from surefoot.columns.text import as_text, missing_as_null, tidy
from surefoot.files.source import Cells, Source

FEWEST_PERIODS = 4
_YEAR = r"(?i)(?:x|yr|fy ?)?((?:18|19|20|21)\d\d)(?:\.0)?"
_SUMMARY = re.compile(r"(?i)(grand )?(total|sum|average|mean)|column \d+")
# For each column that may stand beside a year, the letter before its number in a date.
_LETTERS = {"week": "W", "month": "M", "quarter": "Q"}


def _free(name: str, source: Source) -> str:
    return name if source.find(name) is None else _free(f"{name}_", source)


def _period_headers(source: Source) -> dict[int, str]:
    """By position. The World Bank writes a year as `2020` or as `2020 [YR2020]`."""
    names = [re.sub(r" \[\w+\]$", "", name) for name in source.names]
    years = {j: match[1] for j, name in enumerate(names) if (match := re.fullmatch(_YEAR, name))}
    is_date = Dates.of(pa.array(names, pa.string())).readable()
    return max(years, {j: names[j] for j in np.flatnonzero(is_date).tolist()}, key=len)


def made_long(source: Source, target: str) -> tuple[Source, str] | None:
    """From a table with a column for each period: one with a row for each, and its time's name."""
    periods = _period_headers(source)
    if len(periods) < FEWEST_PERIODS or source.find(target) is not None:
        return None
    kept = [j for j, name in enumerate(source.names) if j not in periods]
    kept = [j for j in kept if not _SUMMARY.fullmatch(source.names[j])]
    time = _free("year" if all(map(str.isdigit, periods.values())) else "period", source)

    def blocks() -> Iterator[Cells]:
        for cells in source.blocks():
            places, rows = np.divmod(np.arange(len(cells) * len(periods)), len(periods))[::-1]
            values = pa.concat_arrays([as_text(cells.columns[j]) for j in periods])
            columns = [cells.columns[j].take(rows) for j in kept]
            columns.append(pa.array([*periods.values()]).take(places))
            yield Cells([*columns, values.take(places * len(cells) + rows)], cells.rows[rows])

    header = [*(source.header[j] for j in kept), time, target]
    return replace(source, header=header, blocks=blocks, known_rows=None), time


def with_joined_time(source: Source) -> tuple[Source, str] | None:
    """From a table with a year and a week, month or quarter: one with a date too, and its name."""
    year = source.find("year")
    part = next((name for name in _LETTERS if source.find(name) is not None), None)
    if year is None or part is None:
        return None
    places, letter = [year, source.require(part)], _LETTERS[part]

    def blocks() -> Iterator[Cells]:
        for cells in source.blocks():
            years, parts = (tidy(missing_as_null(cells.columns[j])) for j in places)
            parts = pc.replace_substring_regex(parts, r"^(\d)$", r"0\1") if letter == "M" else parts
            parts = pc.replace_substring_regex(parts, r"^(\d+)$", letter + r"\1")
            joined = pc.binary_join_element_wise(years, parts, " ")
            yield Cells([*cells.columns, joined], cells.rows)

    time = _free("period", source)
    return replace(source, header=[*source.header, time], blocks=blocks), time
