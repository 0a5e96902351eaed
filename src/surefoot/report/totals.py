"""Totals on a page."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from surefoot.columns.cells import DATE
from surefoot.plots.scales import Scale
from surefoot.plots.style import BLUE, plain
from surefoot.report import cells
from surefoot.report.listings import heading
from surefoot.report.page import Cell, Listing, Picture, Row
from surefoot.report.pictures import picture
from surefoot.targets.new_rows import prefixes
from surefoot.wording import clipped, label_text, short

MOST_LISTED, MOST_DRAWN = 400, 20


def _draw(labels: pd.Series, ends: pd.DataFrame, name: str, ax: Axes) -> None:
    means, lower, upper = ends.to_numpy().T
    if labels.dtype.kind == "M":
        x = (labels - pd.Timestamp(0)) / pd.Timedelta(days=1)
        ax.fill_between(x, lower, upper, color=BLUE, alpha=0.25, lw=0)
        ax.plot(x, means, color=BLUE)
        Scale(str(labels.name), DATE, []).label(ax.xaxis)
        ax.set_ylabel(f"total {plain(name, 30)}")
        return
    shown = np.sort(np.argsort(-np.abs(means), kind="stable")[:MOST_DRAWN])
    ax.hlines(places := np.arange(len(shown)), lower[shown], upper[shown], BLUE, alpha=0.5, lw=3)
    ax.scatter(means[shown], places, 18, BLUE)
    ax.set_yticks(
        places, [plain(label_text(own), 20) for own in labels.iloc[shown]], fontsize="small"
    )
    ax.set(xlabel=f"total {plain(name, 30)}", ylim=(len(shown) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(lambda value, _: short(value))
    ax.locator_params("x", nbins=4)


def totals_pictures(table: pd.DataFrame, names: list[str]) -> Iterator[Picture]:
    """`table` has the labels, three columns for each target, and the counts."""
    labels = table.iloc[:, 0]
    many = len(table) > MOST_DRAWN and labels.dtype.kind != "M"
    caption = "Each total, with its interval." + f" The {MOST_DRAWN} largest are drawn." * many
    for k, name in enumerate(names if len(table) > 1 else ()):
        draw = partial(_draw, labels, table.iloc[:, 1 + 3 * k : 4 + 3 * k], name)
        yield picture(f"Total {clipped(name)} by {clipped(str(labels.name))}", caption, draw)


def totals_listing(table: pd.DataFrame, names: list[str]) -> Listing:
    heads = [
        clipped(str(table.columns[0]), 20),
        *(heading(own, prefixes(names)) for own in table.columns[1:]),
    ]
    rows = [
        Row([Cell(clipped(label_text(label))), *map(cells.number, values)])
        for label, *values in table[:MOST_LISTED].itertuples(index=False)
    ]
    caption = f"These are the first {len(rows):,} of {len(table):,}. " * (len(table) > len(rows))
    caption += "A total's interval allows for the errors that its rows share."
    return Listing("Totals", caption, heads, rows)
