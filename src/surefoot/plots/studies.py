"""The figures of a simulation: a panel for each study."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from surefoot.plots.style import COLOURS, HATCHES, MARKERS
from surefoot.studies.runner import Results
from surefoot.studies.study import Study

Panel = Callable[[Axes, Study], None]


def _space(ax: Axes, study: Study) -> None:
    sample = study.draw(0, 0)
    plane = sample.X[:, :2] if sample.X.shape[1] > 1 else np.column_stack([sample.X, sample.y])
    (x, y), rows, points = plane.T, sample.train, sample.points
    ax.scatter(x[rows], y[rows], s=4, color="#999999", linewidths=0, label="training rows")
    ax.scatter(x[points], y[points], s=22, marker="x", color="#D55E00", label="test points")
    ax.set(xlabel="x1", ylabel="x2" if sample.X.shape[1] > 1 else "y")


def _by_method(table: pd.DataFrame, study: Study) -> list[tuple[str, pd.DataFrame]]:
    return list(table[table["study"] == study.name].groupby("method", sort=False))


def _label_points(ax: Axes, study: Study) -> None:
    depths = study.depth(np.array(study.points, np.float64)).round(3) + 0.0
    labels = [f"{depth:g}" if study.holes else str(i + 1) for i, depth in enumerate(depths)]
    ax.set_xticks(range(len(labels)), labels)
    ax.set_xlabel("depth inside the hole" if study.holes else "test point")


def _bars(table: pd.DataFrame, ax: Axes, study: Study) -> None:
    """Bars stand on the nominal level, so that a shortfall hangs below it."""
    methods = _by_method(table, study)
    for i, (name, rows) in enumerate(methods):
        ax.bar(
            rows["point"].to_numpy(float) - 1.4 + 0.8 * (i + 0.5) / len(methods),
            rows["value"] - study.coverage, 0.8 / len(methods), bottom=study.coverage,
            yerr=2 * rows["standard_error"].fillna(0), error_kw={"linewidth": 0.7}, label=name,
            color=COLOURS[i % len(COLOURS)], hatch=HATCHES[i % len(HATCHES)], edgecolor="white",
            linewidth=0,
        )  # fmt: skip
    ax.axhline(study.coverage, color="black", linewidth=0.8)
    ax.use_sticky_edges = False
    ax.set_ylabel("coverage")
    _label_points(ax, study)


def _curves(table: pd.DataFrame, measure: str, ax: Axes, study: Study) -> None:
    by_depth = measure == "power" and bool(study.holes)
    styles = zip(cycle(COLOURS), cycle(MARKERS))
    for (name, rows), (colour, marker) in zip(_by_method(table, study), styles, strict=False):
        rows = rows.sort_values("depth") if by_depth else rows
        x = rows["depth"] if by_depth else rows["point"].to_numpy(float) - 1
        errors = 2 * rows["standard_error"].fillna(0)
        ax.errorbar(x, rows["value"], errors, color=colour, marker=marker, markersize=4, label=name)
    ax.set_ylabel(measure.replace("_", " "))
    if by_depth:
        ax.axvline(0, color="black", linewidth=0.8)
        ax.set_xlabel("depth inside the hole")
        ax.locator_params(axis="x", nbins=4)
    else:
        _label_points(ax, study)
    if measure == "power":
        ax.axhline(study.alpha, color="black", linewidth=0.8, linestyle=":")
        ax.set_ylim(-0.03, 1.03)


def _grid(studies: list[Study], panel: Panel, shared_y: bool) -> Figure:
    across = 2 if len(studies) == 4 else min(len(studies), 3)
    down = math.ceil(len(studies) / across)
    figure = Figure((max(3.8 * across, 6), 3.1 * down + 0.5), layout="constrained")
    axes = figure.subplots(down, across, squeeze=False, sharey=shared_y).ravel()
    legend: dict[str, Any] = {}
    for ax, study in zip(axes, studies, strict=False):
        panel(ax, study)
        ax.set_title(study.name)
        ax.spines[["top", "right"]].set_visible(False)
        legend |= dict(zip(*ax.get_legend_handles_labels()[::-1], strict=True))
    for ax in axes[len(studies) :]:
        ax.remove()
    figure.legend(
        [*legend.values()],
        [*legend],
        loc="outside upper center",
        ncols=2 * across + 1,
        frameon=False,
    )
    return figure


def study_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Each figure that the results allow, by name. Error bars are two standard errors."""
    with rc_context({"text.parse_math": False}):
        yield "space", _grid(results.studies, _space, shared_y=False)
        for measure in ("exact_coverage", "width", "squared_error", "power"):
            table = results.table[results.table["measure"] == measure]
            studies = [study for study in results.studies if study.name in set(table["study"])]
            if not studies:
                continue
            if measure == "exact_coverage":
                yield "coverage", _grid(studies, partial(_bars, table), shared_y=True)
            else:
                yield measure, _grid(studies, partial(_curves, table, measure), measure == "power")
