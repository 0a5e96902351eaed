"""SurefootRegressor beside its peers: `python benchmarks/intervals.py [PART ...]`."""

from itertools import product

import numpy as np
from designs import ordinary
from interval_peers import PEERS, lightgbm, mapie_around_lightgbm, quantile_forest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor
from tables import ASIDE, KINDS, MAIN, as_numbers, carvings
from timing import THREADS, gather, run_parts, show, timed

from surefoot import ForestRegressor, KNNRegressor, SurefootRegressor
from surefoot.scores import covered, interval_scores
from surefoot.studies.builtin import SCENARIOS, scenario

SEEDS = (5, 6, 7)  # none was used while the model was being designed


def judged(y, intervals):
    coverage = covered(y, intervals).mean()
    score = np.log(interval_scores(y, intervals, 0.8).mean())
    return {"coverage": coverage, "shortfall": max(0.8 - coverage, 0), "score": score}


def ordinary_case(kind, p, n, replicate):
    X, y = ordinary(kind, n + 2000, p, np.random.default_rng([p, n, replicate]))
    records = []
    for model in (SurefootRegressor(), ForestRegressor(), KNNRegressor()):
        model.fit(X[:n], y[:n])
        levels = np.array([0.5, 0.8, 0.9, 0.95])
        ends = model.predict_quantiles(X[n:], np.concatenate([1 - levels, 1 + levels]) / 2)
        seen = {c: covered(y[n:], ends[:, [i, i + 4]]).mean() for i, c in enumerate(levels)}
        records.append({"model": type(model).__name__, "n": n, "table": f"{kind} {p}", **seen})
    return records


def ordinary_rows():
    tables = [("uniform", 2), ("skewed", 5), ("mixed", 12), ("clustered", 30)]
    sizes = {100: 40, 300: 12, 1000: 5, 10_000: 2}
    cases = [(*table, n, r) for table, n in product(tables, sizes) for r in range(sizes[n])]
    results = gather(ordinary_case, cases)
    show("Coverage of ordinary rows", results.groupby(["model", "n"]).mean(numeric_only=True))
    show("By table, at 80%", results.pivot_table(0.8, ["model", "n"], "table"))


def scenario_case(name, replicate):
    study = scenario(name)
    X, means, y, train, _, points = study.draw(1, replicate)
    found = {peer: work(X[train], y[train], X[points], 0.8) for peer, work in PEERS.items()}
    found["surefoot"] = SurefootRegressor().fit(X[train], y[train]).predict_interval(X[points], 0.8)
    records = []
    for model, ends in found.items():
        chances = study.noise.chance_between(ends - means[points, None], X[points])
        widths = np.ptp(ends, axis=1) / (2 * 1.2816 * study.noise.scale)
        records += [
            {"model": model, "point": f"{name} {i}", "coverage": chances[i], "width": widths[i]}
            for i in range(len(ends))
        ]
    return records


def scenarios():
    by_point = (
        gather(scenario_case, product(SCENARIOS, range(20))).groupby(["model", "point"]).mean()
    )
    table = by_point.groupby("model").agg({"coverage": ["min", "mean"], "width": ["mean", "max"]})
    show("The thesis's 30 points (20 replicates; width over the ideal)", table)


def carved_case(c, peers):
    A, B = as_numbers(c.X, c.X_new)
    found = {name: PEERS[name](A, c.y, B, 0.8) for name in peers}
    found["surefoot"] = SurefootRegressor().fit(c.X, c.y).predict_interval(c.X_new, 0.8)
    return [
        {"kind": c.kind, "model": name, **judged(c.y_new, ends)} for name, ends in found.items()
    ]


def show_carved(title, results, ours):
    table = results.groupby(["kind", "model"]).mean()
    best = table.drop(ours, level="model").score.groupby("kind").min()
    table["score"] = np.exp(table.score - best)
    show(f"{title}; score over the best peer's", table.loc[[k for k in KINDS if k in best]])


def real():
    cases = [(c, list(PEERS)) for seed in SEEDS for c in carvings(MAIN, seed)]
    show_carved("Main tables", gather(carved_case, cases), "surefoot")


def set_aside():
    cases = [(c, list(PEERS)) for seed in SEEDS[:1] for c in carvings(ASIDE, seed)]
    show_carved("Tables set aside", gather(carved_case, cases), "surefoot")


def wrapped_case(c):
    A, B = as_numbers(c.X, c.X_new)
    found = {
        "surefoot": SurefootRegressor(lightgbm()).fit(A, c.y).predict_interval(B, 0.8),
        "MAPIE": mapie_around_lightgbm(A, c.y, B, 0.8),
    }
    return [
        {"kind": c.kind, "model": name, **judged(c.y_new, ends)} for name, ends in found.items()
    ]


def wrapping():
    cases = [(c,) for c in carvings(MAIN, SEEDS[0]) if c.kind in ("band", "tail")]
    show_carved("Around LightGBM", gather(wrapped_case, cases), "surefoot")


def point_case(c):
    A, B = as_numbers(c.X, c.X_new)
    found = {
        "surefoot": SurefootRegressor().fit(c.X, c.y).predict(c.X_new),
        "random forest": RandomForestRegressor(random_state=0).fit(A, c.y).predict(B),
        "LightGBM": lightgbm().fit(A, c.y).predict(B),
    }
    return [{name: np.log(np.mean((mean - c.y_new) ** 2)) for name, mean in found.items()}]


def points():
    errors = gather(point_case, [(c,) for c in carvings(MAIN, SEEDS[0]) if c.kind == "random"])
    ratios = np.exp(errors.surefoot.mean() - errors.mean())
    show("Our squared error over each model's, in geometric mean", ratios.to_frame("ratio"))


def awkward_case(kind, replicate):
    rng = np.random.default_rng(replicate)
    X = rng.normal(size=(3000, 4))
    signal = X[:, 0] + np.sin(2 * X[:, 1])
    y = {
        "Cauchy noise": signal + rng.standard_cauchy(3000) / 3,
        "one wild value": signal + rng.normal(size=3000) / 3 + 1e9 * (np.arange(3000) == 0),
    }[kind].astype(float)
    found = {
        "surefoot": SurefootRegressor().fit(X[:1000], y[:1000]).predict_interval(X[1000:], 0.8),
        "quantile-forest": quantile_forest(X[:1000], y[:1000], X[1000:], 0.8),
    }
    return [
        {
            "kind": kind,
            "model": name,
            **judged(y[1000:], ends),
            "width": np.median(np.ptp(ends, axis=1)),
        }
        for name, ends in found.items()
    ]


def awkward():
    kinds = ["Cauchy noise", "one wild value"]
    table = gather(awkward_case, product(kinds, range(5))).groupby(["kind", "model"]).mean()
    show("Awkward responses (median width)", table.assign(score=np.exp(table.score)))


def speed_at(n):
    X, y = make_friedman1(n * 7 // 5, noise=1, random_state=0)
    model = SurefootRegressor(n_jobs=THREADS)
    ours, table = timed(lambda: model.fit(X[:n], y[:n]).assess(X[n:], 0.8), warm_up=n < 5000)
    peer, _ = timed(lambda: quantile_forest(X[:n], y[:n], X[n:], 0.8), warm_up=n < 5000)
    coverage = covered(y[n:], table[["lower", "upper"]].to_numpy()).mean()
    return {"rows": n, "surefoot": ours, "peer": peer, "ratio": ours / peer, "coverage": coverage}


def speed():
    show("Seconds to fit and assess, beside quantile-forest", [speed_at(2000), speed_at(50_000)])


if __name__ == "__main__":
    run_parts(ordinary_rows, scenarios, real, set_aside, wrapping, points, awkward, speed)
