"""Coverage and false alarms at every size: `python benchmarks/sweep.py [PART ...]`."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import norm
from timing import gather, run_parts, show

from surefoot import SurefootRegressor

N_NEW, GROUP_ROWS = 400, 4
KINDS = list(product([False, True], repeat=3))  # copies, groups, missing values
# The sizes at which some rule changes: holes are cut, folds share their tuning, there are five
# folds, boosting watches rows, holes are cut from a sample, not every fold is fitted.
SWITCHES = [40, 400, 600, 2500, 6001, 10_000]


def draw(n, copies, groups, missing, rng):
    """`n` distinct rows and their groups; then new rows, with their target's mean and deviation."""
    labels = np.append(np.arange(n) // (GROUP_ROWS if groups else 1), n + np.arange(N_NEW))
    X = rng.normal(size=(n + N_NEW, 3))
    effects = np.zeros(n + N_NEW)
    if groups:
        X = (X + rng.normal(size=(n + N_NEW, 3))[labels]) / np.sqrt(2)
        effects = rng.normal(0, 0.5, n + N_NEW)[labels]
    means = X[:, 0] + np.sin(2 * X[:, 1])
    y = means + effects + rng.normal(0, 0.5, n + N_NEW)
    if missing:
        X[rng.random(X.shape) < 0.15] = np.nan
    train = np.tile(np.arange(n), 2 if copies else 1)
    old = X[train], y[train], labels[train] if groups else None
    return old, X[n:], means[n:], np.hypot(0.5, 0.5 * groups)


def one_case(n, copies, groups, missing, replicate=0):
    rng = np.random.default_rng([n, copies, groups, missing, replicate])
    old, new, means, deviation = draw(n, copies, groups, missing, rng)
    with warnings.catch_warnings(action="ignore"):
        table = SurefootRegressor().fit(*old).assess(new, 0.9)
    lower, upper = (norm.cdf(table[end], means, deviation) for end in ("lower", "upper"))
    kind = "+".join(np.array(["copies", "groups", "missing"])[[copies, groups, missing]])
    found = {"coverage": np.mean(upper - lower), "flagged": table["flagged"].mean()}
    return [{"n": n, "kind": kind or "plain", **found}]


def small_tables():
    results = gather(one_case, [(n, *kind) for n in range(20, 131) for kind in KINDS])
    results["rows"] = pd.cut(results["n"], [19, 39, 59, 79, 99, 130])
    for measure in ("coverage", "flagged"):
        table = results.pivot_table(measure, "kind", "rows", observed=True)
        show(f"{measure.capitalize()}, at 90% and 5%", table)
    by_size = results.groupby("n")[["coverage", "flagged"]].mean()
    show("Over the sizes, each a mean of eight tables", by_size.agg(["min", "mean", "max"]))


def switches():
    cases = [
        (n, *kind, replicate)
        for switch in SWITCHES
        for n, kind, replicate in product(
            [switch - 1, switch], KINDS, range(3 if switch < 999 else 1)
        )
    ]
    by_size = gather(one_case, cases).groupby("n")[["coverage", "flagged"]]
    show("Both sides of each switch", by_size.agg(["mean", "sem"]))


if __name__ == "__main__":
    run_parts(small_tables, switches)
