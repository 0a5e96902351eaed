"""Dated rows, drawn against time after the training rows."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from surefoot.answers.audit import clock
from surefoot.folds.copies import row_codes
from surefoot.model import SurefootRegressor
from surefoot.plots.scales import Scale
from surefoot.plots.style import BLUE, FLAGGED, GREY, LEGEND, TRAINING, plain
from surefoot.report.digest import Digest, of_target
from surefoot.report.page import Picture
from surefoot.report.pictures import MOST_POINTS, picture
from surefoot.targets.target import Target
from surefoot.wording import clipped

MOST_BARS, PAST_SPANS, FEWEST_PAST = 150, 3, 24


def series_columns(model: SurefootRegressor) -> list[str] | None:
    """The categories that name a series, if each of those has one training row at a time."""
    test = model.sparsity_test_
    if (time := clock(model.targets_[0], test)) is None:
        return None
    own = np.flatnonzero(test.reference_.n_categories).tolist()
    rows = test.rows_[test.reference_.used]
    n_series, n_cells = (row_codes(rows[:, some]).max() + 1 for some in (own, [*own, time]))
    is_panel = n_cells > 0.98 * len(rows) and len(rows) >= FEWEST_PAST * n_series
    if not is_panel or (own and model.targets_[0].roles.time is None):
        return None
    return [test.columns_.names[j] for j in own]


def timeline(
    model: SurefootRegressor, target: Target, prefix: str, digest: Digest
) -> Iterator[Picture]:
    test, columns = model.sparsity_test_, model.columns_
    if (time := clock(target, test)) is None or digest.sample is None:
        return
    kept = digest.series or digest.sample.least(" lot", MOST_BARS)
    kept = kept.take(np.argsort(columns.encode(kept.X)[:, time], kind="stable"))
    rows, results = columns.encode(kept.X), of_target(kept.results, prefix)
    x, actual, flagged = rows[:, time], kept.results[f" {prefix}actual"], results["flagged"]
    if np.isnan(x).all():
        return
    own = [*map(columns.names.index, digest.series_by or ())]
    past = np.flatnonzero(
        (test.rows_[:, own] == rows[0, own]).all(axis=1) & np.isfinite(test.rows_[:, time])
    )
    past = past[np.argsort(test.rows_[past, time], kind="stable")]
    start = np.nanmin(x) - PAST_SPANS * (np.nanmax(x) - np.nanmin(x))
    past = past[-max(int(np.sum(test.rows_[past, time] >= start)), FEWEST_PAST) :]
    past = past[:: -(-len(past) // MOST_POINTS) or 1]
    joined = digest.series is not None and target.roles.time is not None and len(x) > 1

    def draw(ax: Axes) -> None:
        if joined:
            ax.plot(
                test.rows_[past, time], target.y[past], color=GREY, lw=0.7, label="training rows"
            )
            ax.fill_between(
                x,
                results["lower"],
                results["upper"],
                color=BLUE,
                alpha=0.25,
                lw=0,
                label="interval",
            )
            ax.plot(x, results["prediction"], color=BLUE, lw=1.1, label="prediction")
        else:
            ax.scatter(
                test.rows_[past, time],
                target.y[past],
                label="training rows",
                **TRAINING,
            )
            ax.vlines(
                x, results["lower"], results["upper"], BLUE, lw=1, alpha=0.6, label="interval"
            )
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

    which = ", ".join(
        clipped(f"{name} {kept.X[name].iloc[0]}", 40) for name in digest.series_by or ()
    )
    caption = (
        f"The first series in the new rows: {which}. " * bool(which)
        + "Only the latest training rows are drawn."
    )
    if len(kept) < digest.n_rows and not which:
        caption += f" So are {len(kept):,} of the {digest.n_rows:,} new rows."
    yield picture(f"{clipped(target.name)} over time", caption, draw)
