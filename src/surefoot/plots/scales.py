"""A column of the user's table as an axis of a picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from surefoot.arrays import Floats
from surefoot.columns.cells import BOOLEAN, DATE
from surefoot.columns.encoding import Columns
from surefoot.errors import InputError
from surefoot.plots.style import plain

Feature = str | int
MOST_LEVELS = 20
FEW_VALUES = 20
# In days. Matplotlib's ticks must stay in the years 1 to 9999, and tables hold 9999-12-31.
CALENDAR_REACH = 1000 * 365


def ranked_columns(columns: Columns, rows: Floats, relevance: Floats | None) -> list[int]:
    """The columns that vary, best to draw first: continuous ones, and then by their relevance."""
    distinct = np.array([len(np.unique(x[~np.isnan(x)])) for x in rows[:5000].T])
    continuous = (distinct > FEW_VALUES) & (columns.n_categories == 0)
    order = np.lexsort((np.zeros(len(distinct)) if relevance is None else -relevance, ~continuous))
    order = order[~np.isin(order, columns.texts)]
    return [int(j) for j in order if distinct[j] > 1 or np.ptp(np.nan_to_num(rows[:, j])) > 0]


def choose_columns(
    columns: Columns,
    rows: Floats,
    relevance: Floats | None,
    asked: Sequence[Feature] | None,
    n: int,
) -> list[int]:
    """The positions of `n` columns, given by name or position, or else the best to draw."""
    usable, names = ranked_columns(columns, rows, relevance), columns.names
    if asked is None:
        if len(usable) < n:
            raise InputError(f"This plot needs {n} varying predictor(s), not {len(usable)}.")
        return usable[:n]
    places = []
    for feature in [asked] if isinstance(asked, str | int) else asked:
        places.append(columns.find(feature))
        if places[-1] not in usable:
            raise InputError(f"Column {names[places[-1]]!r} does not vary in the training rows.")
    if len(set(places)) != n or len(places) != n:
        raise InputError(f"This plot needs {n} different predictor(s), not {asked!r}.")
    return places


@dataclass
class Scale:
    """Values are as `Columns` encodes them. Its days since 1970 are Matplotlib's dates too."""

    name: str
    kind: str
    levels: list[str]  # the commonest categories, or nothing for a number or a date

    @classmethod
    def of(cls, columns: Columns, j: int) -> "Scale":
        kind = columns.kinds[j]
        levels = ["False", "True"] if kind == BOOLEAN else columns.categories[j][:MOST_LEVELS]
        return cls(columns.names[j], kind, levels)

    def grid(self, values: Floats, n: int, margin: float) -> Floats:
        """Every level, or up to `n` points over the values and a share `margin` past each end."""
        if self.levels:
            return np.arange(len(self.levels), dtype=np.float64)
        low, high = np.nanmin(values), np.nanmax(values)
        extra = margin * (high - low or 1)
        if np.any(values % 1 > 0):
            return np.linspace(low - extra, high + extra, n)
        # No row lies between two whole days or counts.
        return np.unique(np.linspace(np.floor(low - extra), np.ceil(high + extra), n).round())

    def spread(self, values: Floats, seed: int = 0) -> Floats:
        """Where rows are drawn: jittered within a level, and nowhere if it is not on the axis."""
        if not self.levels:
            return values
        jitter = np.random.default_rng(seed).uniform(-0.25, 0.25, len(values))
        return np.where((values >= 0) & (values < len(self.levels)), values + jitter, np.nan)

    def label(self, axis: Axis) -> None:
        axis.set_label_text(plain(self.name))
        if self.levels:
            labels = [plain(level, 16) for level in self.levels]
            crowded = axis is axis.axes.xaxis and len(labels) * max(map(len, labels)) > 40
            slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
            axis.set_ticks(range(len(labels)), labels, minor=False, **slant)
        elif self.kind == DATE and np.abs(axis.get_view_interval()).max() > CALENDAR_REACH:
            axis.set_major_formatter(lambda days, _: f"{1970 + days / 365.2425:.0f}")
        elif self.kind == DATE:
            axis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
            axis.set_major_formatter(ConciseDateFormatter(locator))
