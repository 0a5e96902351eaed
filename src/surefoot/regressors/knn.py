"""Regression on the k nearest training rows."""

from collections.abc import Iterable
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.response import as_response
from surefoot.engine.sample_quantiles import METHODS, sample_quantiles
from surefoot.engine.threads import map_blocks
from surefoot.engine.weighted import Weights
from surefoot.errors import InputError
from surefoot.estimator import all_or_nothing, is_auto, one_of, whole_number
from surefoot.forecasts.distribution import Distribution
from surefoot.forecasts.forecast import values_needed
from surefoot.forecasts.scaled import Scaled
from surefoot.forecasts.weighted import NearestRows
from surefoot.neighbours import Neighbours, content_order
from surefoot.regressors import knn_choice
from surefoot.regressors.base import check_enough_rows
from surefoot.regressors.knn_metric import METRICS, Metric
from surefoot.regressors.knn_polynomial import NeighbourPolynomial
from surefoot.regressors.residuals import LocalResiduals
from surefoot.regressors.smoother import Smoother
from surefoot.stored import stored

LARGEST_K = 256
LEFT_OUT_ROWS = 3000


@stored("KNNRegressor")
class KNNRegressor(Smoother):
    """The mean and the sample quantiles of the `k` nearest training rows.

    Parameters
    ----------
    n_neighbors : int or "auto"
        "auto" chooses by leave-one-out: one `k` for the mean, the weights and the CDF, and one
        for each quantile level, never too small for that level.
    metric : "euclidean", "mahalanobis", "cosine" or "auto"
        "auto" chooses by leave-one-out squared error.
    quantile_method : str
        One of R's nine types, under NumPy's name. Only "weibull", type 6, has the stated
        coverage on new rows. "linear" is type 7.
    degree : 0, 1 or 2
        1 and 2 fit a line or a quadratic through the neighbours. Quantiles then come from
        leave-one-out residuals near the row, and `quantile_method` plays no part.
    scale : bool
        Whether each number is divided by its column's standard deviation.
    n_jobs : int or None

    Attributes
    ----------
    n_neighbors_ : int
    metric_ : str
    candidates_, loo_errors_ : arrays
        The values of `k` tried, and their mean squared errors. Empty if nothing was chosen.

    Examples
    --------
    >>> x, y = [[0], [1], [2], [3], [4], [5]], [1, 3, 5, 6, 9, 10]
    >>> KNNRegressor(n_neighbors=2).fit(x, y).predict([[0.4], [1.6], [3.2], [4.8]])
    array([2. , 4. , 7.5, 9.5])
    """

    n_neighbors_: int
    metric_: str
    distance_: Metric
    neighbours_: Neighbours
    places_: Ints
    polynomial_: NeighbourPolynomial | None
    band_sizes_: Ints | None
    residuals_: LocalResiduals | None
    candidates_: Ints
    loo_errors_: Floats

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        metric: str = "euclidean",
        quantile_method: str = "weibull",
        degree: int = 0,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.quantile_method = quantile_method
        self.degree = degree
        self.scale = scale
        self.n_jobs = n_jobs

    @all_or_nothing
    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Index `X`, `(n, p)`, and choose what was left to "auto"."""
        one_of(self.metric, "metric", [*METRICS, "auto"])
        one_of(self.quantile_method, "quantile_method", METHODS)
        one_of(self.degree, "degree", [0, 1, 2])
        rows = self._learn_columns(X)
        response, n = as_response(y, len(rows)), len(rows)
        auto = is_auto(self.n_neighbors)
        self.n_train_ = n
        self.n_neighbors_ = 1 if auto else whole_number(self.n_neighbors, "n_neighbors")
        if self.n_neighbors_ > n:
            raise InputError(f"n_neighbors={self.n_neighbors_} is more than n_samples={n} rows.")
        self.band_sizes_ = self.residuals_ = None
        self.candidates_, self.loo_errors_ = np.empty(0, np.int64), np.empty(0)

        names = METRICS if is_auto(self.metric) else (self.metric,)
        if n == 1 or not (auto or is_auto(self.metric)):
            self._index(names[0], rows, response)
        else:
            self._choose(names, rows, response)
        if self.polynomial_ is not None and n > 1:
            self._learn_residuals(self.polynomial_)
        return self

    def _choose(self, names: tuple[str, ...], rows: Floats, response: Floats) -> None:
        tried = [self._leave_out(name, rows, response) for name in names]
        best = knn_choice.first_best(np.array([errors.min() for errors, _, _ in tried]))
        self.loo_errors_, responses, left_out = tried[best]
        if names[best] != self.metric_:
            self._index(names[best], rows, response)
        if not is_auto(self.n_neighbors):
            return
        self.n_neighbors_ = int(self.candidates_[knn_choice.first_best(self.loo_errors_)])
        if not self.degree:
            self.band_sizes_ = knn_choice.band_sizes(
                responses, left_out, len(rows), self.quantile_method
            )

    def _index(self, name: str, rows: Floats, response: Floats) -> None:
        self.metric_ = name
        self.distance_ = Metric.learn(name, rows, self.columns_.n_categories, self.scale)
        points = self.distance_.points(rows)
        indexed = content_order(points, response)
        self.neighbours_ = Neighbours(points[indexed])
        by_response = np.argsort(response[indexed])
        self.order_ = indexed[by_response]
        self.y_ = response[self.order_]
        self.places_ = np.empty(len(rows), np.int32)  # of each indexed point, in `y_`
        self.places_[by_response] = np.arange(len(rows))
        self.polynomial_ = None
        if self.degree:
            self.polynomial_ = NeighbourPolynomial.learn(
                rows[self.order_],
                self.columns_.n_categories,
                int(self.degree),
                is_auto(self.n_neighbors),
            )

    def _others(self, own: Ints, k: int) -> Ints:
        """The places in `y_` of the neighbours of the indexed points `own`, without themselves."""
        _, found = self.neighbours_.query(self.neighbours_.points[own], k, own, self.n_jobs)
        return self.places_[found]

    def _leave_out(
        self, name: str, rows: Floats, response: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """One search at the largest `k`: errors by `k`, neighbours' responses, the rows' own."""
        self._index(name, rows, response)
        n, fit = len(rows), self.polynomial_
        ks = fit.candidates(n - 1) if fit else knn_choice.candidates(min(n - 1, LARGEST_K))
        if not is_auto(self.n_neighbors):
            ks = np.array([min(self.n_neighbors_, n - 1)])
        self.candidates_ = ks
        # The same rows for every metric, evenly spread over the responses.
        size = min(n, LEFT_OUT_ROWS, fit.affordable_rows(ks[-1]) if fit else n)
        spread = np.linspace(0, n - 1, size).astype(np.int64)
        found = self._others(np.argsort(self.places_)[spread], int(ks[-1]))
        responses, left_out = self.y_[found], self.y_[spread]
        if fit is None:
            return knn_choice.squared_errors(responses, left_out, ks), responses, left_out
        errors = [np.mean(fit.residuals(self.y_, spread, found[:, :k]) ** 2) for k in ks]
        return np.array(errors), responses, left_out

    def _learn_residuals(self, fit: NeighbourPolynomial) -> None:
        own = np.arange(min(self.n_train_, LEFT_OUT_ROWS))  # the index is in random order
        found = self._others(own, min(self.n_neighbors_, self.n_train_ - 1))
        residuals = fit.residuals(self.y_, self.places_[own], found)
        self.residuals_ = LocalResiduals.learn(self.neighbours_.points[own], residuals, self.n_jobs)

    def _nearest(self, rows: Floats, k: int) -> Ints:
        """The places in `y_` of each row's neighbours, nearest first."""
        return self.places_[self.neighbours_.query(self.distance_.points(rows), k)[1]]

    def _block_rows(self) -> int:
        return max(1, min(1024, 2**22 // self.n_neighbors_))

    def _weights(self, rows: Floats) -> Iterable[Weights]:
        found, fit = np.sort(self._nearest(rows, self.n_neighbors_), axis=1), self.polynomial_
        yield Weights.of_neighbours(found, fit.weights(fit.queries(rows), found) if fit else None)

    def _distribution(self, rows: Floats) -> Distribution:
        means, residuals = partial(self._means, rows), self.residuals_
        if residuals is None:
            pieces, quantiles = partial(self._weights, rows), partial(self._quantiles, rows)
            return NearestRows(means, pieces, self.y_, quantiles)
        return Scaled(
            means, lambda: residuals.scales(self.distance_.points(rows)), residuals.standardised
        )

    def _quantiles(self, rows: Floats, levels: Floats) -> Floats:
        if self.band_sizes_ is None:
            ordered = self.y_[np.sort(self._nearest(rows, self.n_neighbors_), axis=1)]
            return sample_quantiles(ordered, levels, self.quantile_method)
        sizes, method = self.band_sizes_, self.quantile_method
        k = knn_choice.neighbours_needed(sizes, levels)

        def work(block: slice) -> Floats:
            responses = self.y_[self._nearest(rows[block], k)]
            return knn_choice.banded_quantiles(responses, sizes, levels, method)

        # An extreme level needs many more neighbours than the mean does.
        return np.concatenate(map_blocks(work, len(rows), max(1, 2**20 // k), None))

    def _check_coverage(self, coverage: float) -> None:
        if self.quantile_method != "weibull" and not self.degree:
            return
        check_enough_rows(self.n_train_, coverage)
        k, needed = self.n_neighbors_, values_needed(coverage)
        if self.band_sizes_ is None and not self.degree and k < needed:
            raise InputError(
                f"{k} neighbours support a coverage of at most {(k - 1) / (k + 1):.3g}. For "
                f"{coverage:g}, use n_neighbors={needed} or more, or 'auto'."
            )
