"""Boosted peers. Each is a function of `(X, y, X_new, coverage)` on frames, on one thread, and
gives means and intervals."""

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor, early_stopping


def _thirds(n):
    """The rows to fit, to stop early on, and to calibrate on. Rows come shuffled."""
    return slice(n * 8 // 10), slice(n * 8 // 10, n * 9 // 10), slice(n * 9 // 10, n)


def _conformal(scores, level):
    return np.quantile(scores, min(level * (1 + 1 / len(scores)), 1), method="higher")


def _text_columns(X):
    return [name for name, x in X.items() if x.dtype.kind not in "fiub"]


def _with_categories(X, X_new):
    both = pd.concat([X, X_new]).astype(dict.fromkeys(_text_columns(X), "category"))
    return both[: len(X)], both[len(X) :]


def _with_text(X):
    return X.assign(**{name: X[name].astype(object).fillna("") for name in _text_columns(X)})


def _catboost(X, **settings):
    return CatBoostRegressor(
        cat_features=_text_columns(X), thread_count=1, verbose=0, allow_writing_files=False,
        **settings,
    )  # fmt: skip


def lightgbm_quantiles(X, y, X_new, coverage):
    (X, X_new), (fit, stop, held) = _with_categories(X, X_new), _thirds(len(y))

    def boosted(**objective):
        model = LGBMRegressor(
            n_estimators=2000, learning_rate=0.06, num_leaves=48, verbose=-1, n_jobs=1, **objective
        )
        stopping = [early_stopping(50, verbose=False)]
        return model.fit(X[fit], y[fit], eval_X=X[stop], eval_y=y[stop], callbacks=stopping)

    low, high = (boosted(objective="quantile", alpha=(1 + s * coverage) / 2) for s in (-1, 1))
    misses = np.maximum(low.predict(X[held]) - y[held], y[held] - high.predict(X[held]))
    margin = _conformal(misses, coverage)
    ends = np.column_stack([low.predict(X_new) - margin, high.predict(X_new) + margin])
    return boosted().predict(X_new), np.sort(ends, axis=1)


def catboost_scaled(X, y, X_new, coverage):
    X, X_new, (fit, stop, held) = _with_text(X), _with_text(X_new), _thirds(len(y))
    model = _catboost(X, iterations=1200, learning_rate=0.12, early_stopping_rounds=50)
    model.fit(X[fit], y[fit], eval_set=(X[stop], y[stop]))

    def seen(rows):
        return rows.assign(own_prediction=model.predict(rows))

    sizes = np.abs(y[stop] - model.predict(X[stop]))
    noise = _catboost(X, iterations=100, learning_rate=0.06, depth=4).fit(seen(X[stop]), sizes)

    def scales(rows):
        return np.maximum(noise.predict(seen(rows)), 0.05 * sizes.mean())

    errors, level = (y[held] - model.predict(X[held])) / scales(X[held]), (1 + coverage) / 2
    ends = [-_conformal(-errors, level), _conformal(errors, level)]
    means = model.predict(X_new)
    return means, means[:, None] + np.outer(scales(X_new), ends)
