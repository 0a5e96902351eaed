"""Where the table is in a sheet: below any titles, above any totals, between blank rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from surefoot.arrays import Ints
from surefoot.columns.text import as_text, fold_names, mask, tidy
from surefoot.errors import InputError
from surefoot.files.source import Cells, Source, note
from surefoot.files.totals import KnownLabels, Subtotals, ends_in_totals
from surefoot.wording import count

HEAD_ROWS = 200


def named_columns(row: Sequence[str], wanted: Sequence[str]) -> int:
    """How many of the wanted names a row holds."""
    return len(set(fold_names(list(row))) & set(fold_names(list(wanted))))


def find_header(
    head: list[list[str]],
    wanted: Sequence[str],
    label: str,
    notes: list[str],
    rows: Ints | None = None,
) -> int:
    """Which of the first rows holds the column names. `rows` are their places, if not in a run."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise InputError(f"{label} is empty.")
    usual = np.percentile([cells for cells in filled if cells], 75, method="higher")
    # Titles and export details are narrower than the table. A header may lack its first name.
    wide = [
        place
        for place, cells in enumerate(filled)
        if cells > 0.6 * usual or (cells and cells == usual - 1 and not head[place][0].strip())
    ]
    candidates = [place for place, cells in enumerate(filled) if cells][:30]
    named = {place: named_columns(head[place], wanted) for place in candidates}
    best = max(candidates, key=lambda place: (named[place], place in wide))
    header = best if named[best] else wide[0]
    if above := sum(map(bool, filled[:header])):
        number = 1 + (header if rows is None else rows[header])
        notes.append(f"{label}: skipped {count(above, 'row')} above the header, row {number}.")
    return header


def only_data_rows(source: Source, categories: dict[str, list[str]]) -> Source:
    """Without blank rows, subtotals and totals. None of the `categories` labels a total."""
    known = KnownLabels.of(source, categories)
    return replace(source, blocks=lambda: _data_rows(source, known))


def _data_rows(source: Source, known: KnownLabels) -> Iterator[Cells]:
    label, notes = source.label, source.notes
    held, subtotals, summing = None, Subtotals(), list[int]()
    unhidden = Subtotals()
    for block in source.blocks():
        if len(block := block.where(~_blank(block))):
            summing += block.rows[is_sum := subtotals(known.hidden(block))].tolist()
            for row in block.rows[unhidden(block) & ~is_sum][:1] if known.keys else ():
                text = "is kept, since training has its category, but it seems to hold totals"
                note(notes, f"{label}: row {row} {text}. If it does, remove it.")
            block = block.where(~is_sum)
        if not len(block):
            continue
        # A short last block could be the totals row alone, with nothing to compare it with.
        if held is not None and len(block) < HEAD_ROWS:
            block = Cells.join([held, block])
        elif held is not None:
            yield held
        held = block
    if held is None:
        return
    while len(held) > 1 and ends_in_totals(known.hidden(held)):
        summing.append(int(held.rows[-1]))
        held = held.slice(0, len(held) - 1)
    if len(summing) == 1:
        note(notes, f"{label}: left out row {summing[0]}, which holds totals.")
    elif summing:
        listed = ", ".join([*map(str, sorted(summing)[:8]), *["..."] * (len(summing) > 8)])
        note(
            notes,
            f"{label}: left out {len(summing):,} rows that hold subtotals or totals ({listed}).",
        )
    yield held


def _blank(block: Cells) -> np.ndarray:
    blank = np.ones(len(block), dtype=bool)
    for column in block.columns:
        blank &= mask(pc.equal(tidy(as_text(column)), ""))
        if not blank.any():
            break
    return blank
