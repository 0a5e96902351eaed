"""A jump in a dated table, beside MAPIE's adaptive method: `python benchmarks/updates.py`."""

import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
from dated import ASIDE, MAIN, with_calendar
from interval_peers import lightgbm
from mapie.regression import TimeSeriesRegressor
from mapie.subsample import BlockBootstrap
from timing import gather, run_parts, show

from surefoot import SurefootRegressor, interval_coverage, interval_score

COVERAGE, TRAINED, JUMP, N_PERIODS = 0.9, 0.7, 1.25, 40


def stream(name, n_periods=N_PERIODS, jump=JUMP):
    """The last 30% of the times are cut into periods. The jump comes after a quarter of those."""
    X, y = (MAIN | ASIDE)[name]()
    order = np.argsort(X["date"].to_numpy(), kind="stable")
    X, y = X.iloc[order].reset_index(drop=True), y[order]
    shares = (X["date"].rank(method="dense") - 1).to_numpy() / X["date"].nunique()
    periods = np.floor((shares - TRAINED) / (1 - TRAINED) * n_periods).clip(-1).astype(int)
    return X, np.where(periods >= n_periods // 4, (y * jump).round(3), y), periods


def ours(X, y, periods):
    old, ends, seconds = periods < 0, [], []
    SurefootRegressor(time_column="date").fit(X[old][-400:], y[old][-400:])
    start = time.process_time()
    model = SurefootRegressor(time_column="date").fit(X[old], y[old])
    fitting = time.process_time() - start
    for period in np.unique(periods[~old]):
        own = periods == period
        ends.append(model.predict_interval(X[own], COVERAGE))
        start = time.process_time()
        model.update(X[own], y[own])
        seconds.append(time.process_time() - start)
    return np.vstack(ends), np.median(seconds) / fitting


def adaptive(X, y, periods, gamma):
    """Adaptive conformal inference round LightGBM, whose errors are also brought up to date."""
    X, old, ends = pd.get_dummies(with_calendar(X)).to_numpy(float), periods < 0, []
    cv = BlockBootstrap(n_resamplings=10, n_blocks=10, random_state=0)
    model = TimeSeriesRegressor(lightgbm(), method="aci", cv=cv, agg_function="mean")
    with warnings.catch_warnings(action="ignore"):
        model.fit(X[old], y[old])
        for period in np.unique(periods[~old]):
            own = periods == period
            found = model.predict(X[own], True, COVERAGE, allow_infinite_bounds=True)[1][..., 0]
            ends.append(np.clip(found, min(y.min(), 0), 2 * y.max()))
            model.adapt_conformal_inference(X[own], y[own], gamma, COVERAGE, ensemble=True)
            model.update(X[own], y[own], ensemble=True)
    return np.sort(np.vstack(ends), axis=1)


def one_table(name, peer=adaptive):
    X, y, periods = stream(name)
    (ends, cost), truth = ours(X, y, periods), y[periods >= 0]
    # MAPIE takes a step for each row, so the step is scaled to a period's rows. The best is kept.
    steps = np.array([0.01, 0.05, 0.25]) * N_PERIODS / len(truth)
    theirs = min(
        (peer(X, y, periods, step) for step in steps),
        key=lambda found: interval_score(truth, found, COVERAGE),
    )
    ratio = interval_score(truth, ends, COVERAGE) / interval_score(truth, theirs, COVERAGE)
    return [
        {
            "table": name,
            "coverage": interval_coverage(truth, ends),
            "score": ratio,
            "peer's coverage": interval_coverage(truth, theirs),
            "update over fit": cost,
        }
    ]


def main_tables():
    show("Main tables; score over MAPIE's", gather(one_table, [(name,) for name in MAIN]))


def set_aside():
    show("Tables set aside; score over MAPIE's", gather(one_table, [(name,) for name in ASIDE]))


def pace_case(name, n_periods, jump):
    X, y, periods = stream(name, n_periods, jump)
    coverage = interval_coverage(y[periods >= 0], ours(X, y, periods)[0])
    return [{"table": name, "periods": n_periods, "jump": jump, "coverage": coverage}]


def paces():
    results = gather(pace_case, product(MAIN, [12, 100], [0.8, 1.0, JUMP]))
    show("Coverage", results.pivot_table("coverage", "table", ["periods", "jump"]))


if __name__ == "__main__":
    run_parts(main_tables, set_aside, paces)
