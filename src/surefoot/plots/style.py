"""What all pictures share: a palette safe for colour-blind readers, plain text, and `plot`."""

from abc import ABC, abstractmethod
from typing import Any, Self

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from surefoot.wording import clipped

# Okabe and Ito's palette. Each colour goes with a marker, a dash or a hatch.
COLOURS = ["#555555", "#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#0072B2", "#D55E00"]
MARKERS, HATCHES = "os^vDPX", ["", "///", "...", "\\\\\\", "xxx", "---", "++"]
DASHES: list[Any] = ["-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1))]
GREY, BLUE, RED = COLOURS[0], COLOURS[5], COLOURS[6]

TRAINING: dict[str, Any] = {"s": 7, "color": GREY, "alpha": 0.5, "linewidths": 0}
FLAGGED: dict[str, Any] = {"s": 24, "color": RED, "marker": "x", "linewidths": 1.3}
LEGEND: dict[str, Any] = {"fontsize": "small", "edgecolor": "none", "framealpha": 0.85}


def plain(text: object, most: int = 48) -> str:
    """A user's words on one short line, safe from being read as mathematics."""
    words = "".join(letter if letter.isprintable() else " " for letter in clipped(str(text), most))
    return words.replace("$", r"\$") if rcParams["text.parse_math"] else words


def name_of(y: object) -> str:
    """The name of a response, if it came as a named series."""
    name = getattr(y, "name", None)
    return "y" if name in (None, "") else str(name)


class Display(ABC):
    """As in scikit-learn, a display holds what was computed, and `plot` draws it again."""

    ax_: Axes
    figure_: Figure | SubFigure

    @abstractmethod
    def _draw(self, ax: Axes) -> None: ...

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        if ax is None:
            from matplotlib import pyplot  # Only here, as it picks a backend and keeps state.

            _, ax = pyplot.subplots(layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
        self._draw(ax)
        self.ax_, self.figure_ = ax, ax.figure
        return self
