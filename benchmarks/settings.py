"""The search for settings, beside a Gaussian process: `python benchmarks/settings.py [SEED]`."""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import qmc
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from timing import gather, show

from surefoot import SurefootRegressor

CLAIM, N_EXPERIMENTS = 0.95, 160
RAISED = ndtr(np.arange(1.645, 3.7, 0.05))  # the claims that the peer may raise its own to
# Each is a function of factors from 0 to 1. The first factor is the cost.
SHAPES = {
    "plane": lambda x: 1.5 * x[:, 0] + x[:, 1] - 0.5 * x[:, 2],
    "hill": lambda x: 2 * x[:, 0] - 3 * (x[:, 1] - 0.6) ** 2 - 2 * (x[:, 2] - 0.4) ** 2,
    "plateau": lambda x: (1 - np.exp(-3 * x[:, 0])) * (1 + x[:, 1]) + 0.2 * x[:, 2],
    "ridge": lambda x: x[:, 0] * (1 + np.sin(3 * x[:, 1] + 2 * x[:, 2])),
}


def one_experiment(seed):
    """The specification is one that a tenth to a third of the settings meet with a 95% chance."""
    rng, name = np.random.default_rng(seed), [*SHAPES][seed % len(SHAPES)]
    shape, n, p = SHAPES[name], int(rng.integers(30, 101)), int(rng.integers(3, 6))
    X, grid = qmc.LatinHypercube(p, seed=seed).random(n).round(3), rng.random((20_000, p))
    noise = shape(grid).std() * rng.uniform(0.1, 0.35)
    y = shape(X) + rng.normal(0, noise, n)
    limit = np.quantile(shape(grid), rng.uniform(0.67, 0.9)) - 1.645 * noise

    def judged(row, method, claim):
        found = {"seed": seed, "shape": name, "method": method, "claim": claim}
        if not len(row):
            return found
        return found | {"true": ndtr((shape(row)[0] - limit) / noise), "cost": row[0, 0]}

    with warnings.catch_warnings(action="ignore"):
        model = SurefootRegressor().fit(pd.DataFrame(X).add_prefix("x"), y)
        found = model.find_settings(at_least=limit, chance=CLAIM, minimise="x0", n=1)
        kernel = ConstantKernel() * Matern(np.ones(p), (0.05, 100), nu=2.5) + WhiteKernel(0.05)
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y)
    means, deviations = process.predict(grid, return_std=True)
    records = [judged(found.iloc[:, :p].to_numpy(), "Surefoot", CLAIM)]
    for claim in RAISED:
        enough = grid[ndtr((means - limit) / deviations) >= claim]
        records.append(judged(enough[np.argsort(enough[:, 0])[:1]], "process", claim))
    return records


def main(seed=0):
    results = gather(one_experiment, [(1000 * seed + k,) for k in range(N_EXPERIMENTS)])
    ours, peers = (results[results["method"] == own] for own in ("Surefoot", "process"))
    safety = peers.groupby("claim")["true"].mean()
    claim = safety.index[min(np.searchsorted(safety, ours["true"].mean()), len(safety) - 1)]
    each = {
        "Surefoot": ours,
        "a process, as it is": peers[peers["claim"] == RAISED[0]],
        f"a process that claims {claim:.1%}": peers[peers["claim"] == claim],
    }
    answered = set.intersection(*(set(own.dropna()["seed"]) for own in each.values()))
    rows = [
        {
            "method": name,
            "true chance": own["true"].mean(),
            "answers": own["true"].notna().mean(),
            "cost where all answer": own[own["seed"].isin(answered)]["cost"].mean(),
        }
        for name, own in each.items()
    ]
    show(f"The cheapest setting that claims {CLAIM:.0%}, in {N_EXPERIMENTS} experiments", rows)
    show("Surefoot, by shape", ours.groupby("shape")["true"].agg(["mean", "count"]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
