"""Prediction intervals that know where the data ends."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surefoot.errors import InputError
    from surefoot.evaluation.backtest import backtest
    from surefoot.evaluation.comparison import compare
    from surefoot.evaluation.scorers import scorer
    from surefoot.evaluation.stress import stress_test
    from surefoot.forecasts.forecast import Forecast
    from surefoot.model import SurefootRegressor
    from surefoot.regressors.conditional_variance import ConditionalVarianceRegressor
    from surefoot.regressors.forest import ForestRegressor
    from surefoot.regressors.kernel import KernelRegressor
    from surefoot.regressors.kernels import kernel_matrix
    from surefoot.regressors.knn import KNNRegressor
    from surefoot.regressors.linear import LinearRegressor
    from surefoot.regressors.linear_quantile import LinearQuantileRegressor
    from surefoot.regressors.tree import TreeRegressor
    from surefoot.saved.archive import load, save
    from surefoot.scores import interval_coverage, interval_score, interval_width, pinball_loss
    from surefoot.serving import to_mlflow
    from surefoot.sparsity.estimator import SparsityTest

__version__ = "0.3.0"

# Names load on first use, so that `surefoot --help` waits for neither scikit-learn nor numba.
_HOMES = {
    "ConditionalVarianceRegressor": "regressors.conditional_variance",
    "Forecast": "forecasts.forecast",
    "ForestRegressor": "regressors.forest",
    "InputError": "errors",
    "KNNRegressor": "regressors.knn",
    "KernelRegressor": "regressors.kernel",
    "LinearQuantileRegressor": "regressors.linear_quantile",
    "LinearRegressor": "regressors.linear",
    "SparsityTest": "sparsity.estimator",
    "SurefootRegressor": "model",
    "TreeRegressor": "regressors.tree",
    "backtest": "evaluation.backtest",
    "compare": "evaluation.comparison",
    "interval_coverage": "scores",
    "interval_score": "scores",
    "interval_width": "scores",
    "kernel_matrix": "regressors.kernels",
    "load": "saved.archive",
    "pinball_loss": "scores",
    "save": "saved.archive",
    "scorer": "evaluation.scorers",
    "stress_test": "evaluation.stress",
    "to_mlflow": "serving",
}

__all__ = [
    "ConditionalVarianceRegressor",
    "Forecast",
    "ForestRegressor",
    "InputError",
    "KNNRegressor",
    "KernelRegressor",
    "LinearQuantileRegressor",
    "LinearRegressor",
    "SparsityTest",
    "SurefootRegressor",
    "TreeRegressor",
    "backtest",
    "compare",
    "interval_coverage",
    "interval_score",
    "interval_width",
    "kernel_matrix",
    "load",
    "pinball_loss",
    "save",
    "scorer",
    "stress_test",
    "to_mlflow",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'surefoot' has no attribute {name!r}")
    return getattr(import_module(f"surefoot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
