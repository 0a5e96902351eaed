"""The tables behind the stored files of format 2 and later, and the models that those hold.

A file is made once, by the release that brings in its format, and never again.
"""

import numpy as np
import pandas as pd
from scipy import sparse

import surefoot as sf

N_NEW = 250
QUANTILES = [0.003, 0.1, 0.437, 0.9, 0.99]


def houses(n, seed):
    """The legacy generator's stream is frozen, so these rows never change."""
    rng = np.random.RandomState(seed)
    X = pd.DataFrame(
        {
            "area": rng.uniform(40, 200, n).round(1),
            "rooms": rng.randint(1, 7, n),
            "town": rng.choice(["York", "Bath", "Ely"], n),
            "street": [f"street {k}" for k in rng.randint(70, size=n)],
            "garden": rng.rand(n) < 0.4,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.randint(0, 900, n), "D"),
            "slope": np.where(rng.rand(n) < 0.1, np.nan, rng.normal(size=n).round(2)),
            "lon": rng.normal(np.arange(n) % 8 * 0.3, 0.02).round(4),
            "lat": rng.normal(52 + np.arange(n) % 8 % 3 * 0.4, 0.02).round(4),
            "years": rng.uniform(0.5, 4, n).round(2),
        },
        index=pd.Index([f"H{seed}-{i}" for i in range(n)], name="house"),
    )
    means = 50 + 2 * X["area"] + 60 * (X["town"] == "Bath") + 20 * X["garden"] + 15 * X["lon"]
    Y = pd.DataFrame({"price": (means + rng.normal(0, 15, n)).round(2)})
    Y["rent"] = (means / 20 + rng.normal(0, 1, n)).round(2).where(rng.rand(n) < 0.8)
    Y["claims"] = rng.poisson(X["years"] * X["area"] / 100)
    Y["tax"] = (Y["price"] / 50) ** 2 * rng.lognormal(0, 0.2, n)
    return X, Y


def bits(n, seed):
    rng = np.random.RandomState(seed)
    X = sparse.csr_array(1.0 * (rng.rand(n, 2500) < np.where(np.arange(2500) < 5, 0.4, 0.004)))
    return X, X[:, :5] @ np.arange(1.0, 6) + rng.normal(0, 0.5, n)


X, Y = houses(200, 0)
NEW, NEW_Y = houses(N_NEW, 1)
MORE, MORE_Y = houses(80, 2)
GROUPS = np.arange(200) // 4
# The rows that count for most are dearer, so a fit that lost the weights would show it.
WEIGHTS = np.where(np.arange(200) % 2, 1.0, 19.0)
DEARER = Y["price"] + 100 * (WEIGHTS > 1)


def _updated(model, factor, shift=0):
    for part in (slice(40), slice(40, 80)):
        model.update(MORE[part], factor * (MORE_Y["price"][part] + shift))
    return model


def _large():
    rows, targets = houses(2600, 3)
    steps = 80 * (rows["area"] // 20 % 2) * (rows["rooms"] % 2)
    weights = 1 + np.arange(2600) % 3
    return sf.SurefootRegressor().fit(rows, targets["price"] + steps, sample_weight=weights)


def shops(first, last):
    """Daily series, on Berlin's clock."""
    days = pd.date_range("2023-01-01", periods=last, tz="Europe/Berlin")[first:]
    rows = pd.DataFrame({"day": days.repeat(2), "shop": ["a", "b"] * len(days)})
    walks = np.random.RandomState(0).normal(size=(last, 2)).cumsum(axis=0)[first:]
    return rows, 100 + walks.ravel() + 10 * (rows["day"].dt.day_of_week > 4)


def _series():
    model = sf.SurefootRegressor(time_column="day", holidays="DE").fit(*shops(0, 100))
    return model.update(*shops(100, 110))


def described(X):
    """With a remark in two scripts, and the rooms as ordered categories."""
    rng = np.random.RandomState(len(X))
    words = ["Sunny", "damp", "quiet", "near", "shops,", "árbol", "河边", "loft", "2nd", "floor"]
    remarks = [" ".join(rng.choice(words, 5)) for _ in X.index]
    return X.assign(remark=remarks, rooms=pd.Categorical(X["rooms"], range(1, 8), ordered=True))


def _worded_and_censored():
    rows = described(X)
    prices = Y["price"] + 90 * rows["remark"].str.contains("loft")
    return sf.SurefootRegressor().fit(rows, prices.clip(upper=500), censored=prices > 500)


def _calibrated(target="price", *arguments, **settings):
    return lambda: sf.SurefootRegressor(**settings).fit(X, Y[target], *arguments)


def _classical(model):
    return lambda: model.fit(X.drop(columns="street"), Y["price"])


def _weighted(**settings):
    return sf.SurefootRegressor(**settings).fit(X, DEARER, GROUPS, WEIGHTS)


CALIBRATED = {
    "default": _calibrated(),
    "time": _calibrated(time_column="sold"),
    "location": _calibrated(location_columns=("lon", "lat")),
    "exposure": _calibrated("claims", exposure_column="years"),
    "groups": _calibrated("price", GROUPS, bounds=(0, 2000), cv=4, random_state=7),
    "several": _calibrated(["price", "rent"]),
    "wrapped": _calibrated(
        estimator=sf.ForestRegressor(10), sparsity_test=sf.SparsityTest(alpha=0.1)
    ),
    "updated": lambda: _updated(_calibrated()(), 1.3),
    "sparse": lambda: sf.SurefootRegressor().fit(*bits(120, 0)),
    "weights": _weighted,
    "weights_updated": lambda: _updated(_weighted(), 1.3, 100),
    "weights_time": lambda: _weighted(time_column="sold"),
    "weights_wrapped": lambda: _weighted(estimator=sf.LinearRegressor("area + town + garden")),
    "weights_exposure": _calibrated("claims", None, WEIGHTS, exposure_column="years"),
    "weights_skewed": _calibrated("tax", None, WEIGHTS, location_columns=("lon", "lat")),
    "lightgbm": _large,
}
SINCE_FORMAT_3 = {
    "series": _series,
    "text": _worded_and_censored,
    "without_rows": _calibrated(keep_rows=False),
}
CLASSICAL = {
    "forest": _classical(sf.ForestRegressor(10)),
    "tree": _classical(sf.TreeRegressor()),
    "knn": _classical(sf.KNNRegressor(degree=1)),
    "kernel": _classical(sf.KernelRegressor(degree=1)),
    "linear": _classical(sf.LinearRegressor("log(area) * town")),
    "quantile": _classical(sf.LinearQuantileRegressor("area + garden")),
    "variance": _classical(sf.ConditionalVarianceRegressor("area")),
}


def new_rows(name):
    if name == "series":
        return shops(110, 130)[0]
    if name == "text":
        rows = described(NEW)
        return rows.assign(remark=rows["remark"].str.replace("damp", "zxqv wyjk"))
    return bits(N_NEW, 1)[0] if name == "sparse" else NEW


def answers(model, rows):
    """The mean, five quantiles, two chances and any p-value of each row."""
    found = [model.predict(rows), model.predict_quantiles(rows, QUANTILES)]
    found.append(model.predict_cdf(rows, [1, 300]))
    if hasattr(model, "explain"):
        found.append(model.explain(rows)["p_value"].to_numpy())
    return np.hstack([np.reshape(each, (rows.shape[0], -1)) for each in found])
