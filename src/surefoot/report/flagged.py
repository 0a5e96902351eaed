"""The table of flagged rows, each beside the training rows most like it."""

import numpy as np
import pandas as pd

from surefoot.arrays import Floats
from surefoot.columns.cells import CATEGORY
from surefoot.report.digest import Digest
from surefoot.report.page import Cell, Listing, Row, Similar
from surefoot.report.trained import Trained
from surefoot.wording import clipped, short

MOST_COLUMNS, LONGEST_CELL, LONGEST_REASON = 8, 40, 400


def number(value: float) -> Cell:
    return Cell("-" if np.isnan(value) else short(value), float(value))


def p_value(value: float) -> Cell:
    return Cell(f"{value:.3f}" if value >= 0.001 else "< 0.001", float(value))


def _similar(trained: Trained, own: pd.Series, encoded: Floats, result: pd.Series) -> Similar:
    columns, nearest = trained.model.columns_, result["nearest_rows"]
    blamed = [columns.names.index(name) for name in result["columns"]]
    shown = dict.fromkeys([*blamed, *np.argsort(-trained.test.relevance_)[:MOST_COLUMNS].tolist()])
    lines = []
    for j in list(shown)[:MOST_COLUMNS]:
        values = [encoded[j], *trained.test.rows_[nearest, j]]
        cells = [columns.spell(j, value) for value in values]
        if columns.kinds[j] == CATEGORY and encoded[j] < 0:  # A new category has no code to spell.
            cells[0] = repr(own.iloc[j])
        name = clipped(columns.names[j], LONGEST_CELL)
        lines.append((name, j in blamed, [clipped(cell, LONGEST_CELL) for cell in cells]))
    if trained.y is not None:
        responses = [number(value).text for value in (result["actual"], *trained.y[nearest])]
        lines.append((f"{clipped(trained.target, LONGEST_CELL)} (target)", False, responses))
    return Similar(["This row", *(f"No. {place + 1:,}" for place in nearest)], lines)


def flagged_rows(trained: Trained, digest: Digest) -> list[Listing]:
    """The table, unless no row is flagged."""
    if (kept := digest.loneliest) is None:
        return []
    columns, rows = trained.model.columns_, []
    numbers = [name for name in ("prediction", "lower", "upper") if name in kept.results]
    table, encoded = kept.X[columns.names], columns.encode(kept.X)
    for i, (_, result) in enumerate(kept.results.iterrows()):
        cells = [
            Cell(f"{result['row']:,}", result["row"]),
            *([Cell(clipped(result["name"], LONGEST_CELL))] if digest.identifier else []),
            *(number(result[name]) for name in numbers),
            p_value(result["p_value"]),
            Cell(clipped(result["reason"], LONGEST_REASON)),
        ]
        rows.append(Row(cells, _similar(trained, table.iloc[i], encoded[i], result)))
    named = [clipped(digest.identifier[0], 20) or "Name"] if digest.identifier else []
    heads = ["Row", *named, *map(str.capitalize, numbers), "p-value", "Why it is flagged"]
    caption = (
        "The smaller the p-value, the fewer training rows are as lonely. Row is the row of the "
        "file, and No. counts the rows trained on. Press a heading to sort."
    )
    if digest.n_flagged > len(kept):
        caption = (
            f"These are the {len(kept):,} loneliest of {digest.n_flagged:,}; the command's output "
            f"has every row. {caption}"
        )
    return [Listing("Flagged rows", caption, heads, rows)]
