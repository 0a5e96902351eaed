"""Where the table is in a sheet: below any titles, above any totals, between blank rows."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.errors import InputError
from surefoot.files.source import Cells, note
from surefoot.files.text import as_text, fold, fold_names, mask, matches, tidy
from surefoot.wording import count

HEAD_ROWS = 200

_TOTAL = (
    r"^((grand |sub-?)?totals?|sum|average|mean|summe|gesamt(summe|ergebnis)?|totaal|totale"
    r"|total général|somme|suma|итого|合计|合計) ?:?$"
)


def named_columns(row: Sequence[str], wanted: Sequence[str]) -> int:
    """How many of the wanted names a row holds."""
    return len(set(fold_names(list(row))) & set(fold_names(list(wanted))))


def find_header(head: list[list[str]], wanted: Sequence[str], label: str, notes: list[str]) -> int:
    """Which of the first rows holds the column names."""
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
        notes.append(f"{label}: skipped {count(above, 'row')} above the header, row {header + 1}.")
    return header


def data_rows(blocks: Iterable[Cells], label: str, notes: list[str]) -> Iterator[Cells]:
    """The blocks without their blank rows, and without totals at the end of the last."""
    held = None
    for block in blocks:
        block = block.where(~_blank(block))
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
    while len(held) > 1 and _ends_in_totals(held):
        note(notes, f"{label}: left out row {held.rows[-1]}, which holds totals.")
        held = held.where(held.rows != held.rows[-1])
    yield held


def _blank(block: Cells) -> np.ndarray:
    blank = np.ones(len(block), dtype=bool)
    for column in block.columns:
        blank &= mask(pc.equal(tidy(as_text(column)), ""))
        if not blank.any():
            break
    return blank


def _ends_in_totals(block: Cells) -> bool:
    last = fold(pa.concat_arrays([as_text(column[-1:]) for column in block.columns]))
    first = int(matches(last, ".").argmax())
    if not matches(last, _TOTAL)[first]:
        return False
    # "Total" is also a company and "mean" a method. As a category it would occur above too.
    above = fold(pc.unique(as_text(block.columns[first][:-1])))
    return not mask(pc.equal(above, last[first])).any()
