"""Six laws on problems with a known truth: `python benchmarks/trials.py [SEED [PROBLEMS]]`."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from plain_peers import as_filled_numbers, quantile_forest, ridge
from problems import MOST_ROWS, N_NEW, TRAITS, Problem
from timing import gather, show

import surefoot as sf

COVERAGE, TOTALS = 0.9, (10, 100, N_NEW)
LEVELS = np.array([0.001, 0.05, 0.3, 0.5, 0.8, 0.95, 0.999])
N_SAMPLED, N_DRAWS = 100, 2000
STANDARD_ERRORS = 3.0  # some 300 means are judged at once


def _fitted(problem):
    return sf.SurefootRegressor(**problem.settings).fit(*problem.training())


def _updated(model, problem):
    at = problem.updated
    y, marks = problem.recorded(problem.y[at], at)
    if len(model.target_names_) > 1:
        y = pd.DataFrame({"y": y, "other": np.nan})
    groups = None if problem.groups is None else problem.groups[at]
    return model.update(problem.X[at], y, groups, marks)


def _saved_and_loaded(model):
    with tempfile.TemporaryDirectory() as folder:
        sf.save(model, Path(folder) / "model")
        return sf.load(Path(folder) / "model")


def _first(model):
    return model.for_target(model.target_names_[0])


def _score(problem, ends):
    """A score under a hundredth of the target's standard deviation counts as that much."""
    y = problem.y[problem.new]
    return max(sf.interval_score(y, ends, COVERAGE), y.std() / 100)


def _own_score(problem, model):
    return _score(problem, _first(model).predict_interval(problem.X[problem.new], COVERAGE))


def peers_score(problem):
    """The peers get the table without its blemish, extra columns, words or censoring."""
    X = problem.without("extra").X.drop(columns="remark", errors="ignore")
    A, B = as_filled_numbers(X[: problem.n], X[problem.new])
    y = problem.y[: problem.n]
    # Whole leaves of a large table with ties do not fit in memory.
    forest = quantile_forest(A, y, B, COVERAGE, None if problem.n < 3000 else 10)
    return min(_score(problem, forest), _score(problem, ridge(A, y, B, COVERAGE)))


def _totals(problem, model):
    """How often each size is covered, and how often it would be at half the width."""
    X, y, found = problem.X[problem.new], problem.y[problem.new], {}
    groups = None if problem.groups is None else problem.groups[problem.new]
    for size in TOTALS:
        table = model.predict_total(X, np.arange(N_NEW) // size, COVERAGE, groups)
        truth = y.reshape(-1, size).sum(axis=1)
        ends = table[["lower", "upper"]].to_numpy()
        halved = (ends + table[["prediction"]].to_numpy()) / 2
        slack = 1e-9 * np.abs(truth)[:, None] * [-1, 1]  # Sums differ in their last digits.
        found[f"total of {size}"] = sf.interval_coverage(truth, ends + slack)
        # No width can be halved once the total is known as exactly as its values are written.
        known = np.ptp(ends, axis=1) <= max(np.diff(np.unique(y)).min(), size * y.std() / 1e3)
        inside = (halved[:, 0] <= truth) & (truth <= halved[:, 1])
        found[f"halved {size}"] = inside[~known].mean() if not known.all() else np.nan
    return found


def _agreement(problem, model):
    """How far samples are from the mean, in standard errors, and chances from quantiles."""
    forecast = model.forecast(problem.X[problem.new][:N_SAMPLED])
    draws, means = forecast.sample(N_DRAWS, 0), forecast.mean()
    error = np.sqrt(draws.var(axis=1).sum() / N_DRAWS) + 1e-7 * np.abs(means).sum() + 1e-300
    misses = [
        np.maximum(forecast.chance_below(at) - level, level - 1 + forecast.chance_above(at)).max()
        for level, at in zip(LEVELS, forecast.quantiles(LEVELS).T, strict=True)
    ]
    middle = float(np.median(means))
    misses.append(np.abs(forecast.cdf([middle])[:, 0] + forecast.chance_above(middle) - 1).max())
    return {"samples": abs(draws.mean(axis=1).sum() - means.sum()) / error, "chances": max(misses)}


def trial(seed, most_rows=MOST_ROWS, peers=peers_score):
    """One record of all that the laws speak of. Scores are logarithms of ratios."""
    problem = Problem.draw(seed, most_rows)
    traits, X, y = problem.traits, problem.X[problem.new], problem.y[problem.new]
    found = {"seed": seed, "rows": problem.n, **traits}
    with warnings.catch_warnings(action="ignore"):
        model = _fitted(problem)
        fitted_score = _own_score(problem, model)
        nuisances = [trait for trait in ("extra", "blemish") if traits[trait] != "none"]
        if nuisances:
            trait = nuisances[seed % len(nuisances)]
            plain = _own_score(problem, _fitted(problem.without(trait)))
            found[f"cost of {trait}"] = np.log(fitted_score / plain)
        if traits["then"] == "update":
            model = _updated(model, problem)
            found["cost of then"] = np.log(_own_score(problem, model) / fitted_score)
        elif traits["then"] == "save and load":
            model = _saved_and_loaded(model)
    model = _first(model)
    table = model.assess(X, COVERAGE)
    ends = table[["lower", "upper"]].to_numpy()
    found |= {
        "coverage": sf.interval_coverage(y, ends),
        "has ties": len(np.unique(y)) < 0.9 * len(y) or traits["signal"] == "exact",
        "flagged": table["flagged"].mean(),
        "no width": int((table["flagged"] & (table["lower"] == table["upper"])).sum()),
        "score": np.log(_score(problem, ends) / peers(problem)),
    }
    return [found | _totals(problem, model) | _agreement(problem, model)]


def by_trait(results):
    """The problems of each value of each trait, of each size, and all of them."""
    yield "all", results
    sizes = pd.cut(results["rows"], [0, 60, 200, 1000, 5000, np.inf])
    for trait, values in {"rows": sizes, **results[[*TRAITS]]}.items():
        for value, own in results.groupby(values, observed=True):
            yield f"{trait}: {value}", own


# Each law's number, a measure, and the limits of its mean.
MEANS = [
    (1, "coverage", COVERAGE, 1),
    (1, "coverage without ties", 0, COVERAGE + 0.03),
    *((2, f"total of {size}", 0.85, 1) for size in TOTALS),
    *((2, f"halved {size}", 0, COVERAGE) for size in TOTALS),
    (4, "flagged", 0.02, 0.06),
    (5, "score", -np.inf, np.log(1.25)),
    *((6, f"cost of {trait}", -np.inf, np.log(1.1)) for trait in ("extra", "blemish", "then")),
]


def breaches(results):
    """A line for each law that a single problem, or a trait's problems together, breaks."""
    results = results.assign(
        **{"coverage without ties": results["coverage"].mask(results["has ties"])}
    )
    singles = {
        "1: covers under 0.75": (results["rows"] >= 200) & (results["coverage"] < 0.75),
        "3: samples miss the mean": results["samples"] > 5,
        "3: chances disagree with quantiles": results["chances"] > 1e-6,
        "4: a flagged row has no width": results["no width"] > 0,
    }
    for law, broken in singles.items():
        if broken.any():
            seeds = results["seed"][broken].tolist()
            yield f"Law {law} in {len(seeds)}, as with seeds {seeds[:8]}"
    for name, own in by_trait(results):
        for law, measure, low, high in MEANS:
            values = own.get(measure, pd.Series()).dropna()
            if len(values) < 8:
                continue
            mean, margin = values.mean(), STANDARD_ERRORS * values.sem()
            if not low - margin <= mean <= high + margin:
                mean = np.exp(mean) if law >= 5 else mean
                yield f"Law {law}: {measure} is {mean:.3f} over {len(values)} problems ({name})"


def report(results):
    measures = ["coverage", "flagged", *(f"total of {size}" for size in TOTALS), "score"]
    measures += [f"halved {N_NEW}", "cost of extra", "cost of blemish", "cost of then"]
    table = pd.DataFrame({name: own[measures].mean() for name, own in by_trait(results)}).T
    ratios = table.filter(regex="score|cost").columns
    table[ratios] = np.exp(table[ratios])
    show(f"{len(results):,} problems, at 90%", table)
    print(f"\nScores over 1.25: {np.mean(results['score'] > np.log(1.25)):.1%}.", end=" ")
    print(f"Least coverage from 200 rows on: {results.query('rows >= 200')['coverage'].min():.3f}.")
    print("\n".join(breaches(results)) or "All six laws hold.")


def main(seed=0, n_problems=1000):
    report(gather(trial, [(1_000_000 * seed + i,) for i in range(n_problems)]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
