"""Results on a map, with the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.columns.location import in_one_piece
from surefoot.errors import InputError
from surefoot.estimator import one_of
from surefoot.files.formats.raster import open_raster
from surefoot.neighbours import Neighbours
from surefoot.plots.plane import MOST_POINTS
from surefoot.plots.results import result_columns
from surefoot.plots.style import LEGEND, Display, plain

KINDS = {
    "prediction": "viridis",
    "width": "YlOrBr",
    "flagged": ListedColormap(["#DCE6EE", "#E69F00"]),
}
PIXELS, FEWEST_FOR_AN_AREA = 420, 5000
SAMPLES: dict[str, Any] = {"color": "black", "edgecolors": "white", "linewidths": 0.35}


def _as_places(places: ArrayLike | None) -> Floats:
    found = np.array(np.empty((0, 2)) if places is None else places, np.float64)
    if found.ndim != 2 or found.shape[1] != 2:
        raise InputError(f"Places are two columns, east and north. These have shape {found.shape}.")
    return found


def _diagonals(offsets: Floats) -> Floats:
    """Of cells, given the `(n, k, 2)` offsets to their neighbours, nearest first.

    A projected grid in degrees is turned and stretched, so the nearest may all lie in one line.
    """
    east, north = np.moveaxis(offsets, 2, 0)
    lengths = np.hypot(east, north)
    is_across = np.abs(east[:, :1] * north - north[:, :1] * east) > lengths[:, :1] * lengths / 2
    across = lengths[np.arange(len(lengths)), is_across.argmax(axis=1)]
    return np.asarray(np.hypot(lengths[:, 0], across))


@dataclass(eq=False, repr=False)
class MapDisplay(Display):
    """The "prediction", the interval's "width" or the "flagged" area, as `kind` says.

    Cells of a grid, or very many places, are drawn as an area. Fewer are drawn as dots.
    """

    places: Floats
    values: Floats
    samples: Floats
    kind: str
    names: Sequence[str]
    lonlat: bool
    label: str

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Table,
        *,
        kind: str = "prediction",
        coverage: float = 0.9,
        ax: Axes | None = None,
    ) -> Self:
        """For a `SurefootRegressor` with `location_columns`, which holds its samples."""
        check_is_fitted(estimator)
        test = getattr(estimator, "sparsity_test_", None)
        if test is None or (location := test.reference_.location) is None:
            raise InputError("A map needs a SurefootRegressor with location_columns.")
        names = [test.columns_.names[j] for j in location.columns]
        places = pd.DataFrame(test.columns_.encode(X)[:, location.columns], columns=names)
        return cls.from_predictions(
            places, estimator.assess(X, coverage), test.rows_[:, location.columns], kind=kind,
            lonlat=location.on_sphere, ax=ax,
        )  # fmt: skip

    @classmethod
    def from_raster(
        cls,
        path: str | Path,
        samples: ArrayLike | None = None,
        *,
        kind: str = "prediction",
        alpha: float = 0.05,
        target: str = "",
        ax: Axes | None = None,
    ) -> Self:
        """For a GeoTIFF from `surefoot predict`. The `samples` are in its reference system.

        If it maps several targets, name one as `target`.
        """
        with open_raster(Path(path)) as raster:
            height, width = raster.dataset.shape
            step = max(height, width) // PIXELS + 1
            cells = np.add.outer(
                np.arange(0, height, step) * width, np.arange(0, width, step)
            ).ravel()
            results = pd.DataFrame(raster.values_at(cells).T, columns=raster.names)
            places, lonlat = np.column_stack(raster.centres(cells, False)), raster.is_geographic
        targets = [
            own.removesuffix("_prediction") for own in results if own.endswith("_prediction")
        ]
        if targets and "prediction" not in results:
            one_of(target, "target", targets)
            bands = ("prediction", "lower", "upper")
            results = results.rename(columns={f"{target}_{band}": band for band in bands})
        known = ~np.isnan(p_values := result_columns(results, "p_value")[:, 0])
        results = results.assign(flagged=p_values < alpha)[known]
        return cls.from_predictions(
            places[known], results, samples, kind=kind, lonlat=lonlat, target=target, ax=ax
        )

    @classmethod
    def from_predictions(
        cls,
        places: ArrayLike,
        results: pd.DataFrame,
        samples: ArrayLike | None = None,
        *,
        kind: str = "prediction",
        lonlat: bool = False,
        target: str = "",
        ax: Axes | None = None,
    ) -> Self:
        """`places` and `samples` are `(n, 2)`, east first. `results` is a table from `assess`."""
        one_of(kind, "kind", KINDS)
        names = [
            *map(str, getattr(places, "columns", ("longitude", "latitude") if lonlat else "xy"))
        ]
        values = result_columns(results, *(["lower", "upper"] if kind == "width" else [kind]))
        values, points = (
            np.ptp(values, axis=1) if kind == "width" else values[:, 0],
            _as_places(places),
        )
        if len(points) != len(values):
            raise InputError(f"There are {len(points):,} places for {len(values):,} results.")
        if not (known := np.isfinite(points.sum(axis=1))).any():
            raise InputError("No row has a place, so there is no map to draw.")
        label = " of ".join(filter(None, ["interval width" if kind == "width" else kind, target]))
        return cls(
            points[known], values[known], _as_places(samples), kind, names, lonlat, label
        ).plot(ax)

    def _side_by_side(self) -> tuple[Floats, Floats]:
        """The places and the samples. A map across the date line is drawn in one piece."""
        both = np.vstack([self.places, self.samples])
        if self.lonlat:
            both[:, 0] = in_one_piece(both[:, 0])
        return both[: len(self.places)], both[len(self.places) :]

    def _area(self, places: Floats) -> tuple[Floats, tuple[float, float, float, float]] | None:
        """An image in which each pixel has the value of a place close by, and its extent."""
        spans = np.ptp(places, axis=0)
        if len(places) < 16 or not spans.all():
            return None
        some = places[:: len(places) // 1000 + 1]
        # A cell of a grid has others equally far away on either side. Cells need not be square.
        steps = np.array([np.median(np.diff(np.unique(own))) for own in places.T])
        units = steps if np.prod(spans / steps) < 10 * len(places) else np.full(2, spans.max())
        index = Neighbours(places / units)
        distances, found = index.query(some / units, 16)
        _, nearest, second = distances.T[:3]
        is_grid = np.mean((nearest > 0) & (second < 1.02 * nearest)) > 0.8
        if not (is_grid or len(places) >= FEWEST_FOR_AN_AREA) or not np.median(second):
            return None
        reach = 2 * np.median(second)
        if is_grid:
            reach = 0.51 * np.quantile(
                _diagonals((places[found[:, 1:]] - some[:, None]) / units), 0.9
            )
        low, high = (
            places.min(axis=0) - 0.7 * reach * units,
            places.max(axis=0) + 0.7 * reach * units,
        )
        if self.lonlat:
            low[1], high[1] = max(low[1], -90), min(high[1], 90)
        pixels = np.dstack(np.meshgrid(*np.linspace(low, high, 2 * PIXELS + 1)[1::2].T)).reshape(
            -1, 2
        )
        distances, found = index.query(pixels / units, 1)
        image = np.where(distances <= reach, self.values[found], np.nan).reshape(PIXELS, PIXELS)
        return image, (low[0], high[0], low[1], high[1])

    def _draw(self, ax: Axes) -> None:
        (places, samples), is_flags = self._side_by_side(), self.kind == "flagged"
        low, high = (0, 1) if is_flags else np.quantile(self.values, [0.01, 0.99])
        colours: dict[str, Any] = {"cmap": KINDS[self.kind], "norm": Normalize(low, high)}
        shown: Any
        if (area := self._area(places)) is not None:
            shown = ax.imshow(
                area[0], extent=area[1], origin="lower", interpolation="nearest", **colours
            )
        else:
            size = np.clip(12_000 / len(places), 9, 45)
            shown = ax.scatter(
                places[:, 0],
                places[:, 1],
                size,
                self.values,
                marker="s",
                edgecolors="grey",
                lw=0.3,
                **colours,
            )
        handles: list[Any] = []
        if len(samples):
            samples = np.random.default_rng(0).permutation(samples)[:MOST_POINTS]
            size = np.clip(3000 / len(samples), 2.5, 12)
            handles.append(
                ax.scatter(samples[:, 0], samples[:, 1], size, label="samples", **SAMPLES)
            )
        if is_flags:
            handles += [
                Patch(color=shown.cmap(k), label=own)
                for k, own in enumerate(["not flagged", "flagged"])
            ]
        else:
            bar = ax.inset_axes((1.04, 0, 0.045, 1))
            ax.figure.colorbar(shown, cax=bar, label=plain(self.label, 36), extend="both")
        if handles:
            ax.legend(
                handles=handles,
                loc="lower center",
                bbox_to_anchor=(0.5, 1),
                ncols=3,
                columnspacing=1,
                handletextpad=0.3,
                **LEGEND,
            )
        north = np.radians(np.clip(places[:, 1].mean(), -80, 80))
        ax.set_aspect(1 / np.cos(north) if self.lonlat else 1, "datalim" if area is None else "box")
        ax.set(xlabel=plain(self.names[0]), ylabel=plain(self.names[1]))
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.yaxis.set_major_locator(MaxNLocator(5))
        ax.ticklabel_format(style="plain", useOffset=False)
