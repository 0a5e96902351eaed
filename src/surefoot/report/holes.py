"""The report on the holes in the training rows."""

from functools import partial

import pandas as pd

from surefoot.plots import SparsityMapDisplay
from surefoot.plots.scales import Scale, ranked_columns
from surefoot.plots.sparsity_map import MOST_HOLES
from surefoot.report import pictures
from surefoot.report.alarms import model_warnings
from surefoot.report.cells import number, p_value
from surefoot.report.page import Cell, Listing, Page, Picture, Row
from surefoot.report.points import Point
from surefoot.report.trained import Trained
from surefoot.wording import count

MOST_MAPS, MOST_NAMED = 4, 3


def _maps(trained: Trained, holes: pd.DataFrame) -> list[Picture]:
    test, names = trained.test, trained.test.columns_.names
    ranked = ranked_columns(test.columns_, test.rows_, test.relevance_)
    if len(ranked) < 2:
        return [pictures.spread(Scale.of(test.columns_, j), test.rows_[:, j], None) for j in ranked]
    pairs = dict.fromkeys(
        tuple(sorted(list(dict.fromkeys([*map(names.index, own), *ranked]))[:2]))
        for own in [own for own in holes["columns"] if len(own) < 3] or [[]]
    )
    caption = (
        "Hatching marks where these two columns have few rows. Holes have their numbers in the "
        "table. One that needs a third column cannot be seen here."
    )
    return [
        pictures.picture(
            " and ".join(names[j][:40] for j in pair),
            caption,
            partial(
                lambda pair, ax: SparsityMapDisplay.from_estimator(test, pair, holes=holes, ax=ax),
                pair,
            ),
        )
        for pair in list(pairs)[:MOST_MAPS]
    ]


def holes_page(trained: Trained, holes: pd.DataFrame, subject: str) -> Page:
    """`holes` is from `find_holes`."""
    headline, listings = "The training data has no holes.", []
    point = Point("No gap stands out.", "Every empty region inside the data could be chance.")
    if len(holes):
        more = "at least " if len(holes) >= MOST_HOLES else ""
        headline = f"The training data has {more}{count(len(holes), 'hole')}."
        point = Point(
            "Collect new rows here first.",
            "A hole is an empty region with data all round it, where predictions rest on less "
            "evidence.",
            tuple(holes["description"][:MOST_NAMED]),
        )
        rows = [
            Row([number(i), number(round(missing)), p_value(p), Cell(text)])
            for i, (missing, p, text) in enumerate(
                holes[["missing_rows", "p_value", "description"]].itertuples(index=False), 1
            )
        ]
        caption = "Missing rows is how many the hole would hold at the density round it."
        listings = [Listing("Holes", caption, ["Hole", "Missing rows", "p-value", "Where"], rows)]
    return Page(
        subject,
        headline,
        [point, *model_warnings(trained.model, trained.y), *trained.points()],
        _maps(trained, holes),
        listings,
    )
