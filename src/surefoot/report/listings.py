"""The tables of new rows: those that are flagged, and the first of the others."""

from collections.abc import Callable, Iterator

import numpy as np

from surefoot.columns.cells import CATEGORY, DATE, ORDERED
from surefoot.report import cells
from surefoot.report.digest import Digest, Kept
from surefoot.report.opened import LONGEST_CELL, Opening
from surefoot.report.page import Cell, Listing, Opened, Row
from surefoot.wording import clipped, label_text

LONGEST_REASON, MOST_NUMBERS = 400, 9
SOUGHT, MOST_SOUGHT = (CATEGORY, ORDERED, DATE), 12


def heading(name: str, prefixes: list[str]) -> str:
    """`fat_chance_above_20` becomes `fat: chance above 20`."""
    prefix = max((own for own in prefixes if name.startswith(own)), key=len, default="")
    words = name.removeprefix(prefix).replace("_", " ", 2)
    return (
        f"{clipped(prefix[:-1], 20)}: {clipped(words)}"
        if prefix
        else clipped(words[0].upper() + words[1:])
    )


def _columns(kept: Kept, digest: Digest, flagged: bool) -> Iterator[tuple[str, list[Cell]]]:
    results, prefixes = kept.results, digest.prefixes
    yield "Row", [Cell(f"{row:,}", row) for row in results[" row"]]
    for name in digest.identifiers:
        yield (
            clipped(name, 20) or "Name",
            [Cell(clipped(own, LONGEST_CELL)) for own in results[f" name {name}"]],
        )
    for name in digest.series_by:
        yield (
            clipped(name, 20),
            [Cell(clipped(label_text(own), LONGEST_CELL)) for own in kept.X[name]],
        )
    for name in digest.located:
        yield clipped(name, 20), [Cell(f"{x:.8g}", x) if x == x else Cell("") for x in kept.X[name]]
    # The numbers for each target come before the p-value.
    for name in results.columns[: results.columns.get_loc("p_value")][:MOST_NUMBERS]:
        is_chance = any(name.startswith(f"{prefix}chance_") for prefix in prefixes)
        cell: Callable[[float], Cell] = cells.share if is_chance else cells.number
        yield heading(name, prefixes), [*map(cell, results[name])]
    for prefix in prefixes[: MOST_NUMBERS // 3]:
        if f"{prefix}lower" in results and (actual := results[f" {prefix}actual"]).notna().any():
            yield heading(f"{prefix}actual", prefixes), [*map(cells.number, actual)]
    yield "p-value", [*map(cells.p_value, results["p_value"])]
    if flagged:
        yield (
            "Why it is flagged",
            [Cell(clipped(own, LONGEST_REASON)) for own in digest.test.reasons(kept.X)["reason"]],
        )


def _words(kept: Kept, digest: Digest) -> list[str]:
    """What a search looks in: each row's names, and its categories and dates."""
    columns = digest.test.columns_
    named = [
        name for name, kind in zip(columns.names, columns.kinds, strict=True) if kind in SOUGHT
    ]
    parts = [kept.results[f" name {name}"] for name in digest.identifiers]
    parts += [kept.X[name] for name in dict.fromkeys([*digest.series_by, *named[:MOST_SOUGHT]])]
    parts = parts if digest.identifiers else [kept.results[" row"], *parts]
    return [
        " ".join(clipped(label_text(own), 200) for own in row) for row in zip(*parts, strict=True)
    ]


def _kinds(kept: Kept, digest: Digest, flagged: bool) -> list[str]:
    results, missed = kept.results, np.zeros(len(kept), np.bool_)
    for own in (prefix for prefix in digest.prefixes if f"{prefix}lower" in results):
        actual = results[f" {own}actual"]
        missed |= ((actual < results[f"{own}lower"]) | (actual > results[f"{own}upper"])).to_numpy()
    return [("flagged" if flagged else "ordinary") + " missed" * own for own in missed.tolist()]


def _listing(kept: Kept, digest: Digest, opening: Opening, flagged: bool) -> Listing:
    heads, columns = zip(*_columns(kept, digest, flagged), strict=True)
    opened = map(Opened, opening.similar(kept), opening.accounts(kept))
    parts = zip(
        zip(*columns, strict=True),
        opened,
        _words(kept, digest),
        _kinds(kept, digest, flagged),
        strict=True,
    )
    rows = [Row([*own], inside, False, words, kinds) for own, inside, words, kinds in parts]
    n = digest.n_flagged if flagged else digest.n_rows - digest.n_flagged
    which = f"{len(kept):,} most unusual" if flagged else f"first {len(kept):,}"
    caption = [
        f"These are the {which} of {n:,} in all." * (n > len(kept)),
        "The smaller the p-value, the less the row is like the training rows.",
        "Row is the row of the table, or the cell of a raster."
        if digest.located
        else "Row is the row of the table.",
        "No. counts the rows trained on." * (opening.finder is None),
        "Press a heading to sort.",
    ]
    title = "Flagged rows" if flagged else "Rows that are not flagged"
    return Listing(title, " ".join(filter(None, caption)), [*heads], rows, searched=True)


def new_rows(digest: Digest, opening: Opening, predicted: bool) -> list[Listing]:
    """Without predictions, there is nothing to say of a row that is not flagged."""
    kinds = [(digest.loneliest, True), (digest.others if predicted else None, False)]
    return [_listing(kept, digest, opening, flagged) for kept, flagged in kinds if kept]
