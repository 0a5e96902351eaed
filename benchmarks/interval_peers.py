"""Other packages' intervals, each as a function of `(X, y, X_new, coverage)` on numbers."""

import logging

import numpy as np
from catboost import CatBoostRegressor
from crepes import WrapRegressor
from crepes.extras import DifficultyEstimator
from lightgbm import LGBMRegressor
from mapie.regression import ConformalizedQuantileRegressor, CrossConformalRegressor
from plain_peers import FOREST, quantile_forest
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, train_test_split

logging.disable(logging.INFO)


def lightgbm(**settings):
    return LGBMRegressor(verbose=-1, n_jobs=1, **settings)


def mapie_quantiles(X, y, X_new, coverage):
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.25, random_state=0)
    model = ConformalizedQuantileRegressor(lightgbm(objective="quantile", alpha=0.5), coverage)
    model.fit(X_fit, y_fit).conformalize(X_held, y_held)
    return np.sort(model.predict_interval(X_new)[1][:, :, 0], axis=1)


def mapie_around_lightgbm(X, y, X_new, coverage):
    model = CrossConformalRegressor(lightgbm(), coverage, cv=KFold(5, shuffle=True, random_state=0))
    return model.fit_conformalize(X, y).predict_interval(X_new)[1][:, :, 0]


def crepes_forest(X, y, X_new, coverage):
    model = WrapRegressor(RandomForestRegressor(oob_score=True, **FOREST))
    model.fit(X, y)
    difficulty = DifficultyEstimator().fit(X=X, learner=model.learner, scaler=True, oob=True)
    model.calibrate(X, y, de=difficulty, oob=True)
    return model.predict_int(X_new, confidence=coverage)


def catboost_folds(X, y, X_new, coverage):
    """The mean of five fold fits, with their signed errors scaled by a forest on the sizes."""
    left_out, means = np.empty(len(y)), np.zeros(len(X_new))
    for train, held in KFold(5, shuffle=True, random_state=0).split(X):
        model = CatBoostRegressor(
            400, 0.07, 5, thread_count=1, verbose=0, allow_writing_files=False
        ).fit(X[train], y[train])
        left_out[held] = model.predict(X[held])
        means += model.predict(X_new) / 5
    errors, settings = y - left_out, FOREST | {"min_samples_leaf": 10}
    noise = RandomForestRegressor(oob_score=True, **settings)
    noise.fit(np.column_stack([X, left_out]), np.abs(errors))
    least, levels = 0.1 * np.abs(errors).mean(), [(1 - coverage) / 2, (1 + coverage) / 2]
    ends = np.quantile(errors / (noise.oob_prediction_ + least), levels, method="weibull")
    return means[:, None] + np.outer(noise.predict(np.column_stack([X_new, means])) + least, ends)


PEERS = {
    "quantile-forest": quantile_forest,
    "MAPIE": mapie_quantiles,
    "crepes": crepes_forest,
    "CatBoost": catboost_folds,
}
