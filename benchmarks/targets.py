"""Counts, zeros, ratings and shares: `python benchmarks/targets.py [PART ...]`."""

import numpy as np
import pandas as pd
from quantile_forest import RandomForestQuantileRegressor
from sklearn.model_selection import KFold
from tables import as_numbers, load
from timing import gather, run_parts, show

from surefoot import SurefootRegressor, interval_coverage, pinball_loss

LEVELS = np.arange(1, 20) / 20
USES = ["visits", "nvisits", "ovisits", "novisits", "emergency"]
# Package, table, target, columns to drop.
MAIN = [
    ("AER", "NMES1988", "hospital", USES),
    ("Ecdat", "MedExp", "med", []),
    ("AER", "RecreationDemand", "trips", []),
    ("Ecdat", "DoctorContacts", "mdu", []),
    ("carData", "GSSvocab", "vocab", ["ageGroup", "educGroup"]),
    ("wooldridge", "k401k", "prate", ["totpart", "totelg"]),
    ("crch", "RainIbk", "rain", []),
    ("Ecdat", "BudgetFood", "wfood", []),
    ("Ecdat", "Workinghours", "hours", []),
    ("Ecdat", "VietNamI", "pharvis", []),
]
BENEFITS = ["vacdays", "sicklve", "insur", "annbens", "hrbens", "peratio", "vserat", "lannhrs"]
# These played no part in the design.
ASIDE = [
    ("wooldridge", "crime1", "narr86", ["nfarr86", "nparr86"]),
    ("AER", "CreditCard", "reports", []),
    ("AER", "GSS7402", "kids", ["agefirstbirth"]),
    ("AER", "Fertility2", "work", []),
    ("psych", "bfi", "A2", []),
    ("wooldridge", "fringe", "pension", BENEFITS),
]


def splits(spec):
    X, y = load(*spec, most=6000)
    return X, y, list(KFold(3, shuffle=True, random_state=0).split(X))


def best_forest(spec):
    """The least loss and the least squared error of quantile-forest over three leaf sizes."""
    X, y, folds = splits(spec)
    found = []
    for leaf in (5, 20, 50):
        means, quantiles = np.empty(len(y)), np.empty((len(y), len(LEVELS)))
        for train, test in folds:
            A, B = as_numbers(X.iloc[train], X.iloc[test])
            forest = RandomForestQuantileRegressor(
                min_samples_leaf=leaf, max_features=0.5, max_samples_leaf=None, random_state=0
            ).fit(A, y[train])
            means[test] = forest.predict(B, "mean")
            quantiles[test] = forest.predict(B, LEVELS.tolist())
        found.append([pinball_loss(y, quantiles, LEVELS), np.mean((y - means) ** 2)])
    return np.min(found, axis=0)


def one_table(spec, peer=best_forest):
    X, y, folds = splits(spec)
    means, least, quantiles = np.empty(len(y)), np.empty(len(y)), np.empty((len(y), len(LEVELS)))
    for train, test in folds:
        model, new = SurefootRegressor().fit(X.iloc[train], y[train]), X.iloc[test]
        means[test], quantiles[test] = model.predict(new), model.predict_quantiles(new, LEVELS)
        least[test] = model.predict_cdf(new, [y.min()])[:, 0]
    loss, squared_error = peer(spec)
    return [
        {
            "table": spec[1],
            "loss": pinball_loss(y, quantiles, LEVELS) / loss,
            "squared error": np.mean((y - means) ** 2) / squared_error,
            "total": means.sum() / y.sum(),
            "least value": least.mean() - np.mean(y == y.min()),
            "coverage": interval_coverage(y, quantiles[:, [0, -1]]),
        }
    ]


def report(title, results):
    table = results.set_index("table")
    means = np.exp(np.log(table[["loss", "squared error"]]).mean()).to_frame("geometric mean").T
    show(f"{title}, over the best forest; coverage at 90%", pd.concat([table, means]))


def main_tables():
    report("Main tables", gather(one_table, [(spec,) for spec in MAIN]))


def set_aside():
    report("Tables set aside", gather(one_table, [(spec,) for spec in ASIDE]))


if __name__ == "__main__":
    run_parts(main_tables, set_aside)
