"""The sparsity test beside its peers: `python benchmarks/sparsity.py [PART ...]`."""

from itertools import product

import numpy as np
import pandas as pd
from designs import ordinary, thesis_predictors, without_ball
from scipy.spatial import cKDTree
from scipy.special import gamma
from sklearn.ensemble import IsolationForest, RandomForestRegressor
from sklearn.neighbors import LocalOutlierFactor
from tables import ASIDE, MAIN, OTHER, as_numbers, carvings
from timing import THREADS, run_parts, show, timed

from surefoot import SparsityTest


def flags(X, y, X_new, peers=True):
    """Each method's flags on the new rows, all set to 5% false alarms."""
    found = {"surefoot": SparsityTest(n_jobs=THREADS).fit(X, y).p_values(X_new) < 0.05}
    if not peers:
        return found
    found["thesis"] = SparsityTest("mean_distance").fit(X).p_values(X_new) < 0.05
    A, B = as_numbers(pd.DataFrame(X), pd.DataFrame(X_new))
    spread = np.where(A.std(axis=0) > 0, A.std(axis=0), 1)
    A, B = A / spread, B / spread
    lof = LocalOutlierFactor(novelty=True, contamination=0.05)
    found["LOF"] = lof.fit(A).predict(B) < 0
    forest = IsolationForest(n_estimators=50, contamination=0.05, random_state=0)
    found["IsolationForest"] = forest.fit(A).predict(B) < 0
    if y is not None:  # CAST weights predictors by importance, and takes the nearest distance
        model = RandomForestRegressor(20, min_samples_leaf=5, max_features=0.5, random_state=0)
        weights = model.fit(A, y).feature_importances_
        A, B = A * weights, B * weights
    tree = cKDTree(A)
    found["CAST-like"] = tree.query(B)[0] > np.quantile(tree.query(A, 2)[0][:, 1], 0.95)
    return found


def rates(cases):
    """The mean share flagged, from (label, flags) pairs."""
    rows = [{"case": case, **{k: v.mean() for k, v in found.items()}} for case, found in cases]
    return pd.DataFrame(rows).groupby("case", sort=False).mean()


def false_alarms():
    rng, rows = np.random.default_rng(0), []
    kinds = ["uniform", "clustered", "skewed", "mixed", "duplicates"]
    for kind, p, n, with_y in product(kinds, [2, 8, 50], [200, 1000, 10_000], [False, True]):
        for _ in range({200: 40, 1000: 8, 10_000: 1}[n]):
            X, y = ordinary(kind, n + max(n // 2, 500), p, rng)
            found = flags(X[:n], y[:n] if with_y else None, X[n:], peers=False)["surefoot"]
            rows.append({"kind": kind, "p": p, "n": n, "y": with_y, "flagged": found.mean()})
    table = pd.DataFrame(rows).groupby(["kind", "p", "n", "y"]).flagged.mean()
    for by in ("p", "n", "y"):
        show(f"Ordinary rows flagged, by {by}", table.groupby(["kind", by]).mean().unstack())


def power():
    rng, cases = np.random.default_rng(1), []
    for design in ("normal", "uniform", "beta"):
        centre = np.full(2, 0.3 if design == "beta" else 0.5)
        inward = np.full(2, 0.5**0.5) if design == "beta" else np.array([1.0, 0])
        depths = np.array([-0.05, 0.01, 0.03, 0.06, 0.1])
        for replicate in range(400):
            X = without_ball(thesis_predictors(design, 1000, rng), centre)
            found = flags(X, None, centre + np.outer(depths - 0.1, inward), replicate < 50)
            cases += [
                (f"{design} {depth:+}", {name: hits[[i]] for name, hits in found.items()})
                for i, depth in enumerate(depths)
            ]
    show("Power by depth inside the rim (400 replicates; 50 for the peers)", rates(cases))


def dimensions():
    rng, cases = np.random.default_rng(2), []
    for d, _ in product((3, 5), range(8)):
        radius = (0.03 * gamma(d / 2 + 1) / np.pi ** (d / 2)) ** (1 / d)
        X, drawn = without_ball(rng.random((5000, d)), 0.5, radius), rng.random((15_000, d))
        inside = drawn[np.linalg.norm(drawn - 0.5, axis=1) < radius]
        cases.append((f"3% ball in {d} dimensions", flags(X, None, inside)))
    for replicate in range(100):
        X = without_ball(rng.random((1000, 2)), 0.5)
        y = 6.75 + X @ [10, 18.8] + 41 * X.prod(axis=1) + rng.normal(0, 3, len(X))
        X = np.hstack([X, rng.random((len(X), 20))])
        centres = np.hstack([np.full((20, 2), 0.5), rng.random((20, 20))])
        cases.append(("IV + 20 irrelevant", flags(X, y, centres, replicate < 20)))
    show("Power in more dimensions", rates(cases))


def real():
    for title, tables in (("main", MAIN), ("other", OTHER), ("set-aside", ASIDE)):
        carved = (c for seed in (3, 4, 5) for c in carvings(tables, seed))
        found = [
            (c.kind, flags(c.X, c.y, c.X_new, i < 8 * len(tables))) for i, c in enumerate(carved)
        ]
        show(f"Carved {title} tables (3 seeds; 1 for the peers)", rates(found))


def batches():
    rng, rows = np.random.default_rng(3), []
    for kind, _ in product(["uniform", "skewed", "mixed"], range(150)):
        X, y = ordinary(kind, 5500, 5, rng)
        test, new = SparsityTest(n_jobs=THREADS).fit(X[:500], y[:500]), X[500:]
        row = {f"alarm at {m}": test.check_batch(new[:m]).alarm for m in (20, 200, 5000)}
        shifts = test.check_batch(new[:200].assign(x0=new.x0 + X.x0.std())).shifts
        named = [shift.column for shift in shifts]
        rows.append(
            {"kind": kind, **row, "named first": named[:1] == ["x0"], "alone": named == ["x0"]}
        )
    show("Batches against 500 rows (150 replicates)", pd.DataFrame(rows).groupby("kind").mean())


def holes():
    rng, rows = np.random.default_rng(4), []
    for design, _ in product(("normal", "uniform"), range(200)):
        X = thesis_predictors(design, 1000, rng)
        found = SparsityTest().fit(without_ball(X, 0.5)).find_holes()
        off = [np.hypot(c.get("x0", 9) - 0.5, c.get("x1", 9) - 0.5) for c in found.centre]
        false = len(SparsityTest().fit(X).find_holes()) > 0
        rows.append({"design": design, "found": min(off, default=1) < 0.05, "false": false})
    show("find_holes (200 replicates)", pd.DataFrame(rows).groupby("design").mean())


def speed():
    rows = []
    for p in (2, 8):
        X, X_new = np.random.default_rng(5).normal(size=(2, 100_000, p))
        test, lof = SparsityTest(n_jobs=THREADS), LocalOutlierFactor(novelty=True, n_jobs=THREADS)
        ours, _ = timed(lambda: test.fit(X).p_values(X_new))  # noqa: B023
        peer, _ = timed(lambda: lof.fit(X).predict(X_new), 3 if p == 2 else 1, p == 2)  # noqa: B023
        rows.append({"columns": p, "surefoot": ours, "LOF": peer, "ratio": ours / peer})
    show("Seconds to fit 100,000 rows and test as many", rows)


if __name__ == "__main__":
    run_parts(false_alarms, power, dimensions, real, batches, holes, speed)
