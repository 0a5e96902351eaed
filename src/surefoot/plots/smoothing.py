"""How a smoother smooths: its error against `k` or the bandwidth, and the kernels' shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.columns.cells import DATE
from surefoot.columns.response import as_response
from surefoot.engine.windows import WINDOWS
from surefoot.errors import InputError
from surefoot.plots.style import BLUE, COLOURS, DASHES, LEGEND, Display, name_of, plain
from surefoot.regressors.kernel import KernelRegressor
from surefoot.regressors.kernels import kernel_matrix
from surefoot.regressors.knn import KNNRegressor
from surefoot.wording import short

MULTIPLES = 2.0 ** np.arange(-3, 3.1, 0.5)


def _by_bandwidth(model: KernelRegressor, X: Table, y: Floats) -> Floats:
    numeric, errors = model.columns_.n_categories == 0, []
    folds = KFold(min(5, len(y)), shuffle=True, random_state=0)
    for multiple in MULTIPLES:
        widths = model.bandwidth_ * np.where(numeric, multiple, 1)
        trial = clone(model).set_params(bandwidth=widths, degree=model.degree_)
        errors.append(np.mean((cross_val_predict(trial, X, y, cv=folds) - y) ** 2))
    return np.array(errors)


@dataclass(eq=False, repr=False)
class TuningDisplay(Display):
    """The root mean squared error on left-out rows, against `k` or the bandwidth."""

    values: Floats
    errors: Floats
    chosen: float
    setting: str
    target: str

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Table, y: ArrayLike, *, ax: Axes | None = None
    ) -> Self:
        """For a fitted `KNNRegressor`, by leave-one-out, or `KernelRegressor`, by five folds."""
        if not isinstance(estimator, KNNRegressor | KernelRegressor):
            name = type(estimator).__name__
            raise InputError(f"This plot needs a KNNRegressor or a KernelRegressor, not {name}.")
        check_is_fitted(estimator)
        columns, table = estimator.columns_, estimator.columns_.select(X)
        response = as_response(y, len(table))
        if len(response) < 3:
            raise InputError("Errors on left-out rows need at least 3 rows.")
        if isinstance(estimator, KNNRegressor):
            search = clone(estimator).set_params(n_neighbors="auto", metric=estimator.metric_)
            values, errors = search.fit(table, response).candidates_, search.loo_errors_
            chosen, setting = float(estimator.n_neighbors_), "neighbours, k"
        else:
            numeric = np.flatnonzero(columns.n_categories == 0)
            if not len(numeric):
                raise InputError("Only numbers and dates have a bandwidth, and there are none.")
            chosen, setting = 1.0, "multiple of the fitted bandwidths"
            if len(numeric) == 1:
                j = numeric[0]
                unit = " (days)" if columns.kinds[j] == DATE else ""
                chosen, setting = estimator.bandwidth_[j], f"bandwidth of {columns.names[j]}{unit}"
            values, errors = chosen * MULTIPLES, _by_bandwidth(estimator, table, response)
        return cls(np.asarray(values, float), np.sqrt(errors), chosen, setting, name_of(y)).plot(ax)

    def _draw(self, ax: Axes) -> None:
        ax.semilogx(self.values, self.errors, color=BLUE, marker="o", markersize=4)
        ax.axvline(self.chosen, color="black", ls="--", lw=1, label=f"in use: {short(self.chosen)}")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short(value)))
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.set(xlabel=plain(self.setting, 64), ylabel=f"left-out error in {plain(self.target, 30)}")
        ax.legend(**LEGEND)


@dataclass(eq=False, repr=False)
class KernelDisplay(Display):
    """`K(x, centre)` in one dimension, for each kernel by name."""

    x: Floats
    curves: dict[str, Floats]
    centre: float

    @classmethod
    def from_kernels(
        cls, kernels: Sequence[Any] = WINDOWS, *, centre: float = 0, ax: Axes | None = None
    ) -> Self:
        """Each kernel is as for `kernel_matrix`, or a pair of that and a dict of its parameters.

        Kernels of the product `x z`, such as "polynomial", are flat unless `centre` is moved.
        """
        x, curves = centre + np.linspace(-3, 3, 601), {}
        for given in [kernels] if isinstance(kernels, str) or callable(kernels) else kernels:
            kernel, settings = given if isinstance(given, tuple) else (given, {})
            words = [getattr(kernel, "__name__", str(kernel))]
            words += [f"{name} = {value}" for name, value in settings.items()]
            curves[", ".join(words)] = kernel_matrix(x[:, None], [[centre]], kernel, **settings)[
                :, 0
            ]
        return cls(x, curves, centre).plot(ax)

    def _draw(self, ax: Axes) -> None:
        styles = zip(self.curves.values(), cycle(COLOURS[::-1]), cycle(DASHES))
        lines = [ax.plot(self.x, y, color=colour, linestyle=dash)[0] for y, colour, dash in styles]
        ax.set(xlabel="x", ylabel=f"K(x, {self.centre:g})")
        # Set afterwards, as a legend would otherwise skip a name that starts with an underscore.
        legend = ax.legend(lines, ["-"] * len(lines), handlelength=3, **LEGEND)
        for text, name in zip(legend.get_texts(), self.curves, strict=True):
            text.set_text(plain(name))
