"""Prediction intervals that know where the data ends."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surefoot.calibration.estimator import SurefootRegressor
    from surefoot.errors import InputError
    from surefoot.regressors.forest import ForestRegressor
    from surefoot.regressors.knn import KNNRegressor
    from surefoot.regressors.tree import TreeRegressor
    from surefoot.sparsity.estimator import SparsityTest

__version__ = "0.1.0"

# Names load on first use, so that `surefoot --help` waits for neither scikit-learn nor numba.
_HOMES = {
    "ForestRegressor": "regressors.forest",
    "InputError": "errors",
    "KNNRegressor": "regressors.knn",
    "SparsityTest": "sparsity.estimator",
    "SurefootRegressor": "calibration.estimator",
    "TreeRegressor": "regressors.tree",
}

__all__ = [
    "ForestRegressor",
    "InputError",
    "KNNRegressor",
    "SparsityTest",
    "SurefootRegressor",
    "TreeRegressor",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'surefoot' has no attribute {name!r}")
    return getattr(import_module(f"surefoot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
