"""The compiled way to kernel weights, for kernels that fall off with distance."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.mixed import Mixed
from surefoot.columns.space import snap
from surefoot.engine.cells import merge_rows
from surefoot.engine.kernel_fits import Sites, Window
from surefoot.neighbours import content_order
from surefoot.stored import stored


def shuffled(mixed: Mixed, rows: Floats, y: Floats) -> Ints:
    """A random order of the rows that depends neither on their units nor on how they came."""
    numbers = snap(mixed.numbers(rows, np.ones(rows.shape[1])))
    return content_order(np.hstack([numbers, mixed.codes(rows)]), y)


@stored("window smoother")
@dataclass
class WindowSmoother:
    """Training rows under a window of given widths. It smooths any values over those rows."""

    mixed: Mixed
    widths: Floats
    axes: Ints  # narrowest first
    window: Window
    sites: Sites

    @classmethod
    def of(
        cls, mixed: Mixed, rows: Floats, widths: Floats, window: Window, most_cells: int | None
    ) -> "WindowSmoother":
        """With `most_cells`, near rows are merged into no more cells than that."""
        axes = np.argsort(widths[mixed.sources], kind="stable") if len(mixed.sources) else [0]
        numbers, codes = mixed.numbers(rows, widths)[:, axes], mixed.codes(rows)
        cells = None
        if most_cells is not None:
            rounded = snap(mixed.numbers(rows, np.ones(len(widths)))) / (
                widths[mixed.sources] if len(mixed.sources) else 1
            )
            cells = merge_rows(rounded, codes, window.penalties, most_cells)
        return cls(mixed, widths, np.asarray(axes), window, Sites.of(numbers, codes, cells))

    def _queries(self, rows: Floats) -> tuple[Floats, Floats]:
        return self.mixed.numbers(rows, self.widths)[:, self.axes], self.mixed.codes(rows)

    def means(
        self, y: Floats, rows: Floats, own: Ints | None = None, n_jobs: int | None = None
    ) -> Floats:
        """The fit to `y` at `rows`, each without its training row `own`."""
        return self.sites.fit(self.window, y, *self._queries(rows), own, n_jobs=n_jobs)[0]

    def weights(self, rows: Floats) -> Floats:
        """Dense weights `(n, n_train)` for a few rows. The rows of a cell share its weight."""
        y = np.zeros(len(self.sites.of_row))
        of_sites = self.sites.fit(self.window, y, *self._queries(rows), weights=True)[2]
        return np.asarray((of_sites / self.sites.counts)[:, self.sites.of_row])
