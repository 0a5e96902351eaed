"""Kernel regression: the bandwidth search beside statsmodels and R's np, and large tables.

python benchmarks/kernel.py [search] [scaling] [coverage]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tables
from timing import THREADS, run_r, show, timed

from surefoot import ConditionalVarianceRegressor, KernelRegressor, interval_coverage

NP = """
options(np.messages = FALSE); suppressMessages(library(np))
d <- read.table(commandArgs(TRUE)[1])
seconds <- system.time(b <- npregbw(xdat = d[1:2], ydat = d[[3]], regtype = "ll"))[3]
cat(seconds, format(b$bw, digits = 17))
"""


def truth(X):
    return np.sin(10 * X[:, 0]) + X[:, 1] ** 2


def draw(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 2))
    return X, truth(X) + rng.normal(0, 0.5, n)


def by_definition(X, y, bandwidth, points, leave_out=False):
    """Gaussian local linear fits, computed without the library."""
    fits = []
    for i, point in enumerate(points):
        design = np.column_stack([np.ones(len(X)), (X - point) / bandwidth])
        w = np.exp(-0.5 * np.sum(design[:, 1:] ** 2, axis=1))
        w[i] *= not leave_out
        fits.append(np.linalg.solve(design.T * w @ design, design.T @ (w * y))[0])
    return np.array(fits)


def search():
    from statsmodels.nonparametric.kernel_regression import KernelReg

    X, y = draw(1000)
    runs = {
        f"Surefoot, n_jobs={n}": timed(
            lambda n=n: KernelRegressor(degree=1, n_jobs=n).fit(X, y).bandwidth_
        )
        for n in (1, THREADS)
    }
    runs["statsmodels"] = timed(lambda: KernelReg(y, X, "cc", "ll").bw, repeats=1, warm_up=False)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "table.txt", np.column_stack([X, y]))
        if (answer := run_r(NP, path)) is not None:
            runs["np"] = answer[0], np.array(answer[1:])
    rows = [
        {
            "who": who,
            "seconds": round(seconds, 3),
            "times ours on one thread": round(seconds / runs["Surefoot, n_jobs=1"][0], 1),
            "leave-one-out error": f"{np.mean((y - by_definition(X, y, h, X, True)) ** 2):.11f}",
        }
        for who, (seconds, h) in runs.items()
    ]
    show("Bandwidth search: local linear, 1,000 rows, 2 predictors", rows)


def fit_and_predict(X, y, new, **settings):
    model = KernelRegressor(degree=1, n_jobs=THREADS, **settings).fit(X, y)
    return model, model.predict(new)


def scaling():
    rows = []
    for bandwidth in ("auto", [0.03, 0.1]):
        for n in (10_000, 100_000):
            (X, y), (new, _) = draw(n), draw(n, seed=1)
            seconds, (model, means) = timed(
                partial(fit_and_predict, X, y, new, bandwidth=bandwidth)
            )
            exact = by_definition(X, y, model.bandwidth_, new[:300])
            gaps = {
                "from exact": means[:300] - exact,
                "from truth": means[:300] - truth(new[:300]),
                "exact from truth": exact - truth(new[:300]),
            }
            errors = {name: np.sqrt(np.mean(gap**2)) for name, gap in gaps.items()}
            rows.append({"bandwidth": str(bandwidth), "rows": n, "seconds": seconds, **errors})
    show("Fit, and predict as many rows; root mean square differences", rows, 4)

    X, y = tables.load("ggplot2", "diamonds", "price", [], most=52_000)
    new, actual, X, y = X[50_000:], y[50_000:], X[:50_000], y[:50_000]
    work = partial(KernelRegressor(n_jobs=THREADS).fit, X, y)
    seconds, model = timed(work, repeats=1, warm_up=False)
    finer = KernelRegressor(bandwidth=model.bandwidth_, degree=model.degree_, n_jobs=THREADS)
    row = {
        "seconds to fit": seconds,
        "error": np.sqrt(np.mean((model.predict(new) - actual) ** 2)),
        "without the limit on cells": np.sqrt(
            np.mean((finer.fit(X, y).predict(new) - actual) ** 2)
        ),
    }
    show("50,000 diamonds, 9 mixed columns; root mean square error of 2,000 others", [row], 1)


def coverage():
    rng, rows = np.random.default_rng(0), []
    for spec in tables.MAIN + tables.OTHER:
        X, y = tables.load(*spec)
        new = rng.random(len(y)) < 0.3
        ends = KernelRegressor(n_jobs=THREADS).fit(X[~new], y[~new]).predict_interval(X[new], 0.8)
        rows.append(
            {"table": spec[1], "new": new.sum(), "covered": interval_coverage(y[new], ends)}
        )
    rows.append({"table": "mean", "new": 0, "covered": np.mean([r["covered"] for r in rows])})
    show("80% intervals of KernelRegressor() on a random 30% of real tables", rows)

    rows = []
    for _ in range(100):
        x = rng.normal(0, 2, (4000, 1))
        y = 1 + 0.5 * x[:, 0] + (0.5 + 0.8 * x[:, 0] ** 2) * rng.normal(size=4000)
        model = ConditionalVarianceRegressor().fit(x[:1000], y[:1000])
        ends, new = model.predict_interval(x[1000:], 0.8), y[1000:]
        quiet, _, noisy = np.array_split(np.argsort(np.abs(x[1000:, 0])), 3)
        thirds = [interval_coverage(new[third], ends[third]) for third in (quiet, noisy)]
        rows.append([*thirds, *(model.history()["x0"].iloc[[-1, 0]] - 0.5) ** 2])
    names = ("quiet third", "noisy third", "squared error of slope", "that of least squares")
    means = dict(zip(names, np.mean(rows, axis=0), strict=True))
    show("ConditionalVarianceRegressor: 100 simulations of 1,000 rows", [means], 4)


if __name__ == "__main__":
    for part in (search, scaling, coverage):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
