"""The tables of new rows: those that are flagged, and the first of the others."""

from collections.abc import Callable, Iterator

from surefoot.report import cells
from surefoot.report.digest import Digest, Kept
from surefoot.report.opened import LONGEST_CELL, Opening
from surefoot.report.page import Cell, Listing, Row
from surefoot.wording import clipped

LONGEST_REASON, MOST_NUMBERS = 400, 9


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
    if digest.identifier:
        head = clipped(digest.identifier[0], 20) or "Name"
        yield head, [Cell(clipped(name, LONGEST_CELL)) for name in results[" name"]]
    for name in digest.located:
        yield clipped(name, 20), [Cell(f"{x:.8g}", x) if x == x else Cell("") for x in kept.X[name]]
    # The numbers for each target come before the p-value.
    for name in results.columns[: results.columns.get_loc("p_value")][:MOST_NUMBERS]:
        is_chance = any(name.startswith(f"{prefix}chance_") for prefix in prefixes)
        cell: Callable[[float], Cell] = cells.share if is_chance else cells.number
        yield heading(name, prefixes), [*map(cell, results[name])]
    if prefixes == [""] and "lower" in results and results[" actual"].notna().any():
        yield "Actual", [*map(cells.number, results[" actual"])]
    yield "p-value", [*map(cells.p_value, results["p_value"])]
    if flagged:
        yield (
            "Why it is flagged",
            [Cell(clipped(own, LONGEST_REASON)) for own in digest.test.reasons(kept.X)["reason"]],
        )


def _listing(kept: Kept, digest: Digest, opening: Opening, flagged: bool) -> Listing:
    heads, columns = zip(*_columns(kept, digest, flagged), strict=True)
    parts = zip(
        zip(*columns, strict=True), opening.similar(kept), opening.accounts(kept), strict=True
    )
    rows = [Row([*own], similar, accounts) for own, similar, accounts in parts]
    n = digest.n_flagged if flagged else digest.n_rows - digest.n_flagged
    which = f"{len(kept):,} loneliest" if flagged else f"first {len(kept):,}"
    caption = [
        f"These are the {which} of {n:,}; the command's output has every row." * (n > len(kept)),
        "The smaller the p-value, the fewer training rows are as lonely.",
        "Row is the row of the file, or the cell of a raster."
        if digest.located
        else "Row is the row of the file.",
        "No. counts the rows trained on." * (opening.finder is None),
        "Press a heading to sort.",
    ]
    title = "Flagged rows" if flagged else "Rows that are not flagged"
    return Listing(title, " ".join(filter(None, caption)), [*heads], rows)


def new_rows(digest: Digest, opening: Opening, predicted: bool) -> list[Listing]:
    """Without predictions, there is nothing to say of a row that is not flagged."""
    kinds = [(digest.loneliest, True), (digest.others if predicted else None, False)]
    return [_listing(kept, digest, opening, flagged) for kept, flagged in kinds if kept]
