"""The simulation lab's speed and memory: `python benchmarks/studies.py [PART ...]`."""

import multiprocessing
from dataclasses import replace

import numpy as np
import statsmodels.api as sm
from quantile_forest import RandomForestQuantileRegressor
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits
from timing import memory_mb, run_parts, show, timed

from surefoot.scores import covered
from surefoot.studies import simulate
from surefoot.studies.builtin import scenario

STUDY = scenario("II")
STUDY = replace(STUDY, methods={k: m for k, m in STUDY.methods.items() if k != "surefoot"})
LEVELS = [0.1, 0.9]


def peer_replicate(replicate):
    """The same fits and predictions as ours, with the forest also out of bag."""
    sample = STUDY.draw(0, replicate)
    (X, _, y, train, _, points), rows = sample, sample.judged
    terms = np.column_stack([np.ones(len(X)), np.sin(10 * X[:, 0]), X[:, 1] ** 2])
    control = sm.QuantReg(y[train], terms[train])
    ends = [np.column_stack([terms[rows] @ control.fit(level).params for level in LEVELS])]
    forest = RandomForestQuantileRegressor(
        min_samples_leaf=5, max_features=1, max_samples_leaf=None
    )
    ends.append(forest.fit(X[train], y[train]).predict(X[rows], LEVELS))
    forest.predict(X[points], "mean")
    for k in (30, 10):
        found = (
            NearestNeighbors(n_neighbors=k).fit(X[train]).kneighbors(X[rows], return_distance=False)
        )
        ends.append(np.quantile(y[found], LEVELS, axis=1).T)
    out_of_bag = covered(y[train], forest.predict(X[train], LEVELS, oob_score=True)).mean()
    return [out_of_bag, *(covered(y[rows], each).mean() for each in ends)]


def replicate():
    with threadpool_limits(1):
        ours = timed(lambda: simulate(STUDY, 100, n_jobs=1))[0] / 100
        peers = timed(lambda: [peer_replicate(r) for r in range(10)])[0] / 10
    show(
        "Seconds for a replicate, on one core",
        [{"ours": ours, "peers": peers, "ratio": peers / ours}],
        4,
    )


def workers():
    one, two = (timed(lambda n=n: simulate(STUDY, 400, n_jobs=n), warm_up=n > 1)[0] for n in (1, 2))
    show("Seconds for 400 replicates", [{"one worker": one, "two": two, "ratio": one / two}])


def peak_memory(replicates):
    simulate(STUDY, replicates, n_jobs=1)
    return {
        "replicates": replicates,
        "MB": memory_mb(),
    }


def memory():
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        show("Peak memory", pool.map(peak_memory, [100, 1000], chunksize=1), 0)


if __name__ == "__main__":
    run_parts(replicate, workers, memory)
