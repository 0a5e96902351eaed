"""The models that a comparison tries, by name."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from surefoot.errors import InputError
from surefoot.foreign import is_search
from surefoot.model import SurefootRegressor
from surefoot.regressors.conditional_variance import ConditionalVarianceRegressor
from surefoot.regressors.forest import ForestRegressor
from surefoot.regressors.kernel import KernelRegressor
from surefoot.regressors.knn import KNNRegressor
from surefoot.regressors.linear import LinearRegressor
from surefoot.regressors.linear_quantile import LinearQuantileRegressor
from surefoot.regressors.tree import TreeRegressor


def our_methods(n_jobs: int | None) -> dict[str, Any]:
    """Every method with its defaults, under its name in the command. The simplest come first."""
    return {
        "linear": LinearRegressor(),
        "quantile": LinearQuantileRegressor(n_jobs=n_jobs),
        "variance": ConditionalVarianceRegressor(n_jobs=n_jobs),
        "knn": KNNRegressor(n_jobs=n_jobs),
        "kernel": KernelRegressor(n_jobs=n_jobs),
        "tree": TreeRegressor(),
        "forest": ForestRegressor(n_jobs=n_jobs),
        "auto": SurefootRegressor(n_jobs=n_jobs),
    }


def _gives_intervals(model: Any) -> bool:
    if isinstance(model, Pipeline):
        return _gives_intervals(model[-1])
    if is_search(model):
        return _gives_intervals(model.estimator)
    return hasattr(model, "predict_interval")


def named_candidates(candidates: Any, n_jobs: int | None) -> dict[Any, Any]:
    """Unfitted copies. A regressor that gives no intervals is put inside `SurefootRegressor`."""
    if candidates is None:
        return our_methods(n_jobs)
    if isinstance(candidates, Sequence) and not isinstance(candidates, str):
        texts = [" ".join(repr(model).split()) for model in candidates]
        names = [t if texts.count(t) == 1 else f"{t} #{i + 1}" for i, t in enumerate(texts)]
        candidates = dict(zip(names, candidates, strict=True))
    if not isinstance(candidates, Mapping) or not candidates:
        raise InputError("candidates must be a list of regressors, or a dict of them by name.")
    for name, model in candidates.items():
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise InputError(f"The candidate {name} is not a regressor, such as KNNRegressor().")
    return {
        name: clone(model) if _gives_intervals(model) else SurefootRegressor(model, n_jobs=n_jobs)
        for name, model in candidates.items()
    }
