"""An audit's pictures and tables."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from surefoot.answers.audit import UNDECIDED, Audit, segment_name
from surefoot.plots.style import BLUE, LEGEND, RED, plain
from surefoot.report import cells
from surefoot.report.page import Cell, Listing, Page, Picture, Row
from surefoot.report.pictures import picture
from surefoot.report.points import Point, percent
from surefoot.wording import clipped

MOST_DRAWN, MOST_TICKS, MOST_LISTED = 14, 12, 200
LIMITS = "Lines are 95% limits. A cross is a failure beyond chance."


def _points(ax: Axes, table: pd.DataFrame, measure: str, upright: bool) -> None:
    places, failed = np.arange(len(table)), table["failed"].to_numpy()
    lines = ax.vlines if upright else ax.hlines
    lines(
        places,
        table[f"{measure}_low"],
        table[f"{measure}_high"],
        np.where(failed, RED, BLUE).tolist(),
        alpha=0.6,
    )
    for own, colour, marker in ((~failed, BLUE, "o"), (failed, RED, "X")):
        x, y = (places[own], table[measure][own])[:: 1 if upright else -1]
        ax.scatter(x, y, 50 if marker == "X" else 18, colour, marker=marker, lw=0, zorder=3)


def _by_period(audit: Audit, measure: str, ax: Axes) -> None:
    table = audit.periods
    _points(ax, table, measure, upright=True)
    ticks = np.arange(len(table))[:: -(-len(table) // MOST_TICKS)]
    labels = [plain(own.removeprefix("week of "), 16) for own in table.index[ticks]]
    ax.set_xticks(ticks, labels, rotation=45, ha="right", rotation_mode="anchor", fontsize="small")
    if measure == "bias":
        ax.axhline(0, color="black", ls="--", lw=1)
        ax.set_ylabel(f"predicted less actual {plain(audit.target, 16)}")
    else:
        ax.axhline(
            audit.coverage, color="black", ls="--", lw=1, label=f"{100 * audit.coverage:g}% aim"
        )
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set_ylabel("intervals that held")
        ax.legend(loc="lower left", **LEGEND)


def _by_segment(audit: Audit, ax: Axes) -> None:
    table = audit.segments.sort_values("p_value", kind="stable")[:MOST_DRAWN]
    _points(ax, table, "coverage", upright=False)
    ax.axvline(audit.coverage, color="black", ls="--", lw=1)
    labels = [plain(segment_name(*own), 35) for own in table.index]
    ax.set_yticks(range(len(table)), labels, fontsize="small")
    ax.set(xlabel="intervals that held", ylim=(len(table) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def audit_pictures(audit: Audit) -> Iterator[Picture]:
    name = clipped(audit.target)
    if len(audit.periods) > 1:
        yield picture(
            f"Coverage of {name} by period", LIMITS, partial(_by_period, audit, "coverage")
        )
        caption = f"Above the line, predictions were too high. {LIMITS}"
        yield picture(f"Bias in {name} by period", caption, partial(_by_period, audit, "bias"))
    if len(audit.segments):
        caption = f"Of {len(audit.segments):,} segments, some are low by chance. {LIMITS}"
        yield picture(
            f"The segments where {name} was covered least", caption, partial(_by_segment, audit)
        )


def _listing(title: str, table: pd.DataFrame, names: list[str]) -> Listing:
    rows = [
        Row(
            [
                Cell(clipped(name, 100)),
                cells.number(own["rows"]),
                cells.share(own["coverage"]),
                Cell(
                    f"{percent(own['coverage_low'])} to {percent(own['coverage_high'])}",
                    own["coverage_low"],
                ),
                cells.number(own["width"]),
                cells.number(own["bias"]),
                Cell("Failed beyond chance" * own["failed"]),
            ],
            marked=own["failed"],
        )
        for name, own in zip(names, table[:MOST_LISTED].to_dict("records"), strict=False)
    ]
    caption = f"These are {len(rows):,} of {len(table):,}. " * (len(table) > len(rows))
    caption += "Bias is the mean of the prediction less the outcome. Press a heading to sort."
    return Listing(
        title, caption, ["Part", "Rows", "Held", "95% limits", "Width", "Bias", "Finding"], rows
    )


def audit_listings(audit: Audit) -> Iterator[Listing]:
    name, segments = clipped(audit.target), audit.segments.sort_values("p_value", kind="stable")
    if len(audit.periods) > 1:
        yield _listing(f"{name} by period", audit.periods, [*audit.periods.index])
    if len(segments):
        names = [segment_name(*own) for own in segments.index]
        yield _listing(f"{name} by segment, the weakest first", segments, names)


def held(audit: Audit) -> Point:
    """For an audit without a finding."""
    if audit.is_undecided:
        return Point(UNDECIDED, audit.summary())
    lead = f"{percent(audit.overall['coverage']).capitalize()} of the intervals held."
    return Point(lead, f"{audit.summary()} No segment or period failed beyond chance.")


def audit_page(audits: list[Audit], warnings: list[Point], subject: str) -> Page:
    points = [*warnings, *(held(audit) for audit in audits if audit.findings.empty)]
    headline = "The intervals held as often as chance allows."
    if any(audit.is_undecided for audit in audits):
        headline = UNDECIDED
    if not audits:
        headline = "The model holds all these rows already, so there is nothing new to judge."
    headline = warnings[0].lead if warnings else headline
    pictures = [own for audit in audits for own in audit_pictures(audit)]
    return Page(
        subject,
        headline,
        points,
        pictures,
        [own for audit in audits for own in audit_listings(audit)],
    )
