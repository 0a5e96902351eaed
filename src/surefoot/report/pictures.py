"""The pictures of a report. They are drawn without pyplot, and so without a screen."""

import base64
import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, PercentFormatter

from surefoot.arrays import Floats
from surefoot.plots.scales import Scale
from surefoot.plots.style import BLUE, LEGEND, RED, TRAINING, plain
from surefoot.report.page import Picture

MOST_POINTS, MOST_VECTOR_POINTS = 2000, 200
# Text stays text, so the browser's fonts supply any script. The salt makes ids repeatable.
SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "surefoot",
    "font.size": 11,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture(title: str, caption: str, draw: Callable[[Axes], object]) -> Picture:
    """What `draw` puts on a pair of axes, at a size that can be read on a phone."""
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, image = Figure((5.2, 4), layout="constrained"), io.BytesIO()
        draw(ax := figure.subplots())
        if isinstance(ticks := ax.xaxis.get_major_locator(), AutoLocator):
            ticks.set_params(nbins=5)  # room for labels of six digits
        for marks in ax.collections:
            marks.set_rasterized(len(np.asarray(marks.get_offsets())) > MOST_VECTOR_POINTS)
        figure.savefig(
            image,
            format="svg",
            dpi=170,
            bbox_inches="tight",
            pad_inches=0.2,
            metadata={"Date": None, "Creator": None},
        )
    address = f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
    return Picture(title, caption, address)


def left_out(actual: Floats, predicted: Floats, target: str) -> Picture:
    shown = np.random.default_rng(0).permutation(len(actual))[:MOST_POINTS]

    def draw(ax: Axes) -> None:
        ax.scatter(predicted[shown], actual[shown], **{**TRAINING, "color": BLUE, "s": 11})
        ax.axline((actual.mean(),) * 2, slope=1, color="black", ls="--", lw=1, label="no error")
        ax.set(xlabel=f"predicted {plain(target, 30)}", ylabel=f"actual {plain(target, 30)}")
        ax.legend(loc="upper left", **LEGEND)

    caption = "Each dot is a training row, predicted by a fit that had not seen it."
    return picture("Errors on left-out rows", caption, draw)


def spread(scale: Scale, old: Floats, new: Floats | None) -> Picture:
    """One column's values in the training rows and in the new ones."""

    def draw(ax: Axes) -> None:
        edges = np.arange(len(scale.levels) + 1) - 0.5
        if not scale.levels:
            edges = scale.grid(old if new is None else np.append(old, new), 31, 0.01)
        looks: list[dict[str, Any]] = [
            {"fill": True, "color": "#BBBBBB", "label": "training rows"},
            {"color": RED, "hatch": "///", "linewidth": 1.3, "label": "new rows"},
        ]
        for x, look in zip((old, new), looks, strict=True):
            if x is not None:
                ax.stairs(np.histogram(x[~np.isnan(x)], edges)[0] / len(x), edges, **look)
        scale.label(ax.xaxis)
        ax.set_ylabel("share of rows")
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.legend(**LEGEND)

    caption = "Blanks, and categories that are new or rare, are not drawn."
    return picture(f"Values of {scale.name[:60]}", caption, draw)


def ranking(table: pd.DataFrame) -> Picture:
    """The table of a comparison."""
    ran = table.dropna(subset="squared_error")

    def draw(ax: Axes) -> None:
        means, errors = ran["squared_error"].to_numpy(), ran["squared_error_se"].to_numpy()
        low, middle, high = np.sqrt(np.maximum(means + np.outer([-1, 0, 1], errors), 0))
        places = np.arange(len(ran))
        ax.errorbar(middle, places, xerr=[middle - low, high - middle], fmt="o", color=BLUE)
        ax.set_yticks(places, [plain(name) for name in ran.index])
        ax.set(xlabel="typical error (root mean square)", xlim=(0, None))
        ax.set_ylim(len(ran) - 0.5, -0.5)

    caption = "By cross-validation; smaller is better. Lines reach one standard error each way."
    return picture("Error of each method", caption, draw)
