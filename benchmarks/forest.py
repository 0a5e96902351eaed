"""The forest and the neighbour search beside their peers: `python benchmarks/forest.py [PART]`."""

import multiprocessing
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from quantile_forest import RandomForestQuantileRegressor
from scipy.spatial import cKDTree
from sklearn.datasets import make_friedman1
from sklearn.neighbors import NearestNeighbors
from tables import as_numbers, load
from timing import THREADS, memory_mb, run_parts, run_r, show, timed

from surefoot import ForestRegressor, KNNRegressor
from surefoot.scores import pinball_losses

LEVELS = [0.1, 0.5, 0.9]
SETTINGS = {"min_samples_leaf": 5, "max_features": 3, "n_jobs": THREADS, "random_state": 0}
RANGER = """
library(ranger); a <- commandArgs(TRUE); train <- read.csv(a[1]); new <- read.csv(a[2])
levels <- c(.1, .5, .9); seconds <- c()
for (i in 1:3) seconds[i] <- system.time({
  fit <- ranger(y ~ ., train, num.trees = 100, mtry = 3, min.bucket = 5, quantreg = TRUE,
                num.threads = as.integer(a[3]), seed = 1, verbose = FALSE)
  q <- predict(fit, new, type = "quantiles", quantiles = levels,
               num.threads = as.integer(a[3]))$predictions
})[["elapsed"]]
r <- new$y - q
cat(median(seconds), mean(r * (rep(levels, each = nrow(r)) - (r < 0))))
"""


def friedman(n, seed=0):
    X, y = make_friedman1(n * 7 // 5, noise=1, random_state=seed)
    return X[:n], y[:n], X[n:], y[n:]


def diamonds():
    X, y = load("ggplot2", "diamonds", "price", [], most=None)
    new = np.random.default_rng(0).random(len(y)) < 0.2
    return X[~new], y[~new], X[new], y[new]


def race(X, y, X_new, y_new, ranger=False):
    A, B = as_numbers(pd.DataFrame(X), pd.DataFrame(X_new))
    # The same share of the columns, where categories have become indicators.
    settings = {**SETTINGS, "max_features": round(3 * A.shape[1] / X.shape[1])}
    ours = ForestRegressor(**SETTINGS)
    runs = {"surefoot": (ours, lambda: ours.fit(X, y).predict_quantiles(X_new, LEVELS))}
    for name, kept in (("quantile-forest, whole leaves", None), ("quantile-forest, one value", 1)):
        peer = RandomForestQuantileRegressor(max_samples_leaf=kept, **settings)
        runs[name] = peer, lambda peer=peer: peer.fit(A, y).predict(B, LEVELS)
    rows = []
    for name, (model, work) in runs.items():
        seconds, quantiles = timed(work, warm_up=model is ours or len(y) < 5000)
        loss, size = pinball_losses(y_new, quantiles, LEVELS).mean(), len(pickle.dumps(model))
        rows.append({"model": name, "seconds": seconds, "loss": loss, "MB": size / 1e6})
    if ranger:
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "train.csv"), Path(folder, "new.csv")
            for path, table, response in zip(paths, (A, B), (y, y_new), strict=True):
                pd.DataFrame(table).add_prefix("x").assign(y=response).to_csv(path, index=False)
            if found := run_r(RANGER, *paths, THREADS):
                rows.append({"model": "ranger", "seconds": found[0], "loss": found[1]})
    return pd.DataFrame(rows)


def show_races(title, *races):
    table = pd.concat(races).groupby("model", sort=False).mean()
    show(title, table.assign(times_ours=table.seconds / table.seconds.iloc[0]), 4)


def large():
    show_races("Friedman, 50,000 rows", race(*friedman(50_000), ranger=True))


def small():
    # The loss on 400 rows varies by 1% with a forest's seed alone, so this takes ten tables.
    show_races("Friedman, 1,000 rows", *(race(*friedman(1000, seed)) for seed in range(10)))


def real():
    show_races("diamonds", race(*diamonds()))


def neighbours():
    rows = []
    for p in (2, 8, 30):
        X, X_new = np.split(np.random.default_rng(0).normal(size=(70_000, p)), [50_000])
        rows.append({"columns": p, **neighbour_seconds(X, X.sum(axis=1), X_new)})
    show("Seconds for 30 neighbours of 20,000 rows among 50,000", rows)


def neighbour_seconds(X, y, X_new):
    ours, brute = KNNRegressor(30, n_jobs=THREADS), NearestNeighbors(algorithm="brute")
    runs = {
        "surefoot intervals": lambda: ours.fit(X, y).predict_interval(X_new),
        "brute force": lambda: brute.fit(X).kneighbors(X_new, 30),
    }
    if X.shape[1] < 30:  # at 30 columns the tree is many times slower than brute force
        runs["cKDTree"] = lambda: cKDTree(X).query(X_new, 30, workers=THREADS)
    return {name: timed(work)[0] for name, work in runs.items()}


def time_and_memory(n):
    def work(X, y, X_new, _):
        ForestRegressor(**SETTINGS).fit(X, y).predict_quantiles(X_new, LEVELS)

    work(*friedman(n // 7))  # loads the compiled loops
    data = friedman(n)
    held = memory_mb("VmRSS")
    seconds, _ = timed(lambda: work(*data), warm_up=False)
    return {"rows": n, "seconds": seconds, "peak MB": memory_mb(), "added MB": memory_mb() - held}


def scaling():
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.map(time_and_memory, [50_000, 500_000], chunksize=1)
    show("Ten times the training rows and the new rows, each in a fresh process", rows)


if __name__ == "__main__":
    run_parts(large, small, real, neighbours, scaling)
