"""Dated rows that make no series, drawn against time after the training rows."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from surefoot.answers.audit import clock
from surefoot.model import SurefootRegressor
from surefoot.plots.scales import Scale
from surefoot.plots.style import BLUE, FLAGGED, LEGEND, TRAINING, plain
from surefoot.report.digest import Digest, of_target
from surefoot.report.page import Picture
from surefoot.report.pictures import MOST_POINTS, picture
from surefoot.targets.target import Target
from surefoot.wording import clipped

MOST_BARS, PAST_SPANS, FEWEST_PAST = 150, 3, 24


def timeline(
    model: SurefootRegressor, target: Target, prefix: str, digest: Digest
) -> Iterator[Picture]:
    test, columns = model.sparsity_test_, model.columns_
    if (time := clock(target, test)) is None or digest.sample is None or digest.series:
        return
    kept = digest.sample.least(" lot", MOST_BARS)
    kept = kept.take(np.argsort(columns.encode(kept.X)[:, time], kind="stable"))
    rows, results = columns.encode(kept.X), of_target(kept.results, prefix)
    x, actual, flagged = rows[:, time], kept.results[f" {prefix}actual"], results["flagged"]
    if np.isnan(x).all():
        return
    past = np.flatnonzero(np.isfinite(test.rows_[:, time]))
    past = past[np.argsort(test.rows_[past, time], kind="stable")]
    start = np.nanmin(x) - PAST_SPANS * (np.nanmax(x) - np.nanmin(x))
    n_dated = len(past)
    past = past[-max(int(np.sum(test.rows_[past, time] >= start)), FEWEST_PAST) :]
    past = past[:: -(-len(past) // MOST_POINTS) or 1]
    label = "made-up rows" if test.reference_.is_made_up else "training rows"

    def draw(ax: Axes) -> None:
        ax.scatter(test.rows_[past, time], target.given[past], label=label, **TRAINING)
        ax.vlines(x, results["lower"], results["upper"], BLUE, lw=1, alpha=0.6, label="interval")
        ax.scatter(x, results["prediction"], 9, BLUE, lw=0, label="prediction")
        if actual.notna().any():
            ax.scatter(x, actual, 7, "black", lw=0, zorder=3, label="actual")
        if flagged.any():
            ax.scatter(
                x[flagged], results["prediction"][flagged], zorder=4, label="flagged", **FLAGGED
            )
        ax.set_ylabel(plain(target.name, 30))
        Scale.of(columns, time).label(ax.xaxis)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, **LEGEND)

    caption = f"Grey is {len(past):,} of the {n_dated:,} {label}."
    if len(kept) < digest.n_rows:
        caption += f" Only {len(kept):,} of the {digest.n_rows:,} new rows are drawn."
    yield picture(f"{clipped(target.name)} over time", caption, draw)
