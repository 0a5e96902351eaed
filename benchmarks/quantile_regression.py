"""Linear quantile regression at one level, beside scikit-learn and R's quantreg.

python benchmarks/quantile_regression.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import QuantileRegressor
from timing import run_r, show, timed

from surefoot import LinearQuantileRegressor

LEVEL = 0.1
QUANTREG = """
suppressMessages(library(quantreg)); given <- commandArgs(TRUE); n <- as.integer(given[2])
d <- matrix(readBin(given[1], "double", 11 * n), n, byrow = TRUE)
X <- cbind(1, d[, 1:10]); y <- d[, 11]; set.seed(0)
fit <- function() suppressWarnings(rq.fit(X, y, as.numeric(given[3]), method = given[4]))
b <- fit()$coefficients
cat(median(replicate(3, system.time(fit())[3])), format(b, digits = 17))
"""


def measure(n):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 10))
    y = X.sum(axis=1) + rng.standard_t(3, n)
    ours, model = timed(partial(LinearQuantileRegressor(quantiles=LEVEL).fit, X, y))
    runs = {"Surefoot": (ours, np.append(model.intercept_, model.coef_))}
    if n <= 20_000:
        peer = partial(QuantileRegressor(quantile=LEVEL, alpha=0).fit, X, y)
        seconds, model = timed(peer, repeats=1, warm_up=False)
        runs["scikit-learn"] = seconds, np.append(model.intercept_, model.coef_)
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([X, y]).tofile(path := Path(folder) / "table.bin")
        for method in ("fn", "pfn"):
            if (answer := run_r(QUANTREG, path, n, LEVEL, method)) is not None:
                runs[f"quantreg {method}"] = answer[0], np.array(answer[1:])
    rows = []
    for who, (seconds, b) in runs.items():
        r = y - b[0] - X @ b[1:]
        loss = f"{r @ (LEVEL - (r < 0)):.8f}"
        rows.append({"who": who, "seconds": seconds, "times ours": seconds / ours, "loss": loss})
    show(f"{n:,} rows, 10 predictors, level {LEVEL}", rows)


if __name__ == "__main__":
    measure(20_000)
    measure(100_000)
