"""Kernel regression over sites: fitted values, their weights, and slopes in the bandwidths."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.engine.compiler import vectorised
from surefoot.engine.local_polynomial import count_terms, dot, fit_polynomial, solve
from surefoot.engine.threads import map_blocks
from surefoot.engine.windows import GAUSSIAN, LAPLACE, bandwidth_slopes, select, weigh
from surefoot.stored import stored

EMPTY_WINDOW_SHARPNESS = 5.0  # the Gaussian with the variance of an Epanechnikov window


@stored("window")
@dataclass(frozen=True)
class Window:
    """How sites are weighted and fitted.

    A differing category multiplies a weight by `exp(-penalty)`. A window is widened until it holds
    `least_rows`, and `limit` bounds the weights of a polynomial.
    """

    kind: int
    degree: int
    penalties: Floats
    limit: float = np.inf
    least_rows: float = 0.0


@stored("sites")
@dataclass
class Sites:
    """Sites in ascending order of their first number. `of_row` is the site of each training row."""

    numbers: Floats  # (d, N)
    codes: Floats  # (c, N)
    counts: Floats
    of_row: Ints

    @classmethod
    def of(cls, numbers: Floats, codes: Floats, cells: Ints | None = None) -> "Sites":
        """One site for each row of `numbers` and `codes`, or one at the centroid of each cell."""
        counts = np.ones(len(numbers))
        if cells is not None:
            counts = np.bincount(cells).astype(np.float64)
            numbers = np.column_stack([np.bincount(cells, axis) / counts for axis in numbers.T])
            codes = codes[np.unique(cells, return_index=True)[1]]
        order = np.argsort(numbers[:, 0], kind="stable")
        places = np.argsort(order)
        of_row = places if cells is None else places[cells]
        return cls(numbers[order].T.copy(), codes[order].T.copy(), counts[order], of_row)

    def fit(
        self, window: Window, y: Floats, numbers: Floats, codes: Floats, own: Ints | None = None,
        *, slopes: bool = False, weights: bool = False, n_jobs: int | None = None,
    ) -> tuple[Floats, Floats, Floats]:  # fmt: skip
        """Means `(n,)` of `y` at the queries, which leave out the training rows `own`.

        If asked, also their slopes `(n, d + c)` in `log(h)` and `-log(penalty)`, and the weights
        `(n, N)` of the sites.
        """
        n, d = numbers.shape
        numbers, codes = np.ascontiguousarray(numbers), np.ascontiguousarray(codes)
        totals = np.bincount(self.of_row, y) / self.counts
        site, left = (np.full(n, -1), np.zeros(n)) if own is None else (self.of_row[own], y[own])
        out = (
            np.empty(n),
            np.zeros((n, slopes * (d + len(self.codes)))),
            np.zeros((n, weights * len(totals))),
        )

        def work(block: slice) -> None:
            _fit(
                window.kind, count_terms(d, window.degree), window.limit, window.least_rows,
                self.numbers, self.codes, window.penalties, self.counts, totals, numbers[block],
                codes[block], site[block], left[block], *(part[block] for part in out),
            )  # fmt: skip

        map_blocks(work, n, 256, n_jobs)
        return out


@vectorised
def _fit(
    asked: int, m: int, limit: float, least_rows: float, numbers: Floats, codes: Floats,
    penalties: Floats, counts: Floats, y: Floats, points: Floats, point_codes: Floats, own: Ints,
    own_y: Floats, means: Floats, slopes: Floats, weights: Floats,
) -> None:  # fmt: skip
    d, n_sites = numbers.shape
    terms, factor = np.ones((max(m, 1 + d), n_sites)), np.zeros((m, m))
    w, tilt, near_y = np.zeros(n_sites), np.zeros(n_sites), np.zeros(n_sites)
    pull, beta, found = np.zeros(n_sites), np.zeros(m), np.zeros(n_sites, np.uint32)
    for q in range(len(points)):
        kind, sharpness, site = asked, 1.0, own[q]
        shared = site >= 0 and counts[site] > 1
        while True:
            skip = -1 if shared else site
            k = select(
                kind, sharpness, numbers, codes, penalties, points[q], point_codes[q], skip, w,
                found,
            )  # fmt: skip
            if k == 0 and kind > LAPLACE:
                kind, sharpness = GAUSSIAN, EMPTY_WINDOW_SHARPNESS
                continue
            for j in range(d if m > 1 or kind > LAPLACE or slopes.shape[1] else 0):
                column, offsets, at = numbers[j], terms[1 + j], points[q, j]
                for i in range(k):
                    offsets[i] = column[found[i]] - at
            weigh(kind, sharpness, terms, d, w, k)
            for i in range(k):
                near_y[i] = y[found[i]]
                w[i] *= counts[found[i]]
            for i in range(k if shared else 0):
                if found[i] == site:  # take the row itself out of its cell
                    rest = counts[site] - 1
                    near_y[i] += (near_y[i] - own_y[q]) / rest
                    w[i] *= rest / counts[site]
                    for j in range(d):
                        terms[1 + j, i] *= counts[site] / rest
            total = dot(w, terms[0], k)
            if total >= least_rows or sharpness < 1e-12:
                break
            sharpness /= 2
        for i in range(k):
            w[i] *= 1 / total
        mean = dot(w, near_y, k)
        for i in range(k):
            near_y[i] -= mean
            pull[i] = w[i] * near_y[i]
        means[q], share = mean, 0.0
        if m > 1 and kind == asked:
            share = fit_polynomial(terms, d, w, k, limit, factor, tilt)
            means[q] += share * dot(pull, tilt, k)
        for i in range(k if weights.shape[1] else 0):
            weights[q, found[i]] = w[i] * (1 + share * (tilt[i] - 1))
        if slopes.shape[1] == 0 or kind != asked:
            continue
        # A fit moves with log(w_i) by that row's weight in it times that row's local residual.
        if share > 0:
            for a in range(m):
                beta[a] = dot(pull, terms[a], k)
            solve(factor, beta)
            for a in range(m):
                term, size = terms[a], beta[a]
                for i in range(k):
                    near_y[i] -= size * term[i]
            for i in range(k):
                pull[i] = (1 - share) * pull[i] + share * w[i] * tilt[i] * near_y[i]
        for j in range(len(codes)):
            column, at, total = codes[j], point_codes[q, j], 0.0
            for i in range(k):
                total += pull[i] * (column[found[i]] != at)
            slopes[q, d + j] = total * penalties[j]
        bandwidth_slopes(kind, terms, d, pull, k, slopes[q])
