"""Fitted objects to JSON values and arrays, and back. Only the classes listed here are built."""

import dataclasses
import math
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from surefoot.errors import InputError

# A file names a class, and never a module. Renaming a class or a field needs a new format version.
CLASSES = {
    "calibration.basis": ["Basis", "Kernel", "Spline"],
    "calibration.blend": ["Blend"],
    "calibration.distribution": ["Calibration"],
    "calibration.estimator": ["SurefootRegressor"],
    "calibration.response": ["Transform"],
    "calibration.spread": ["Noise", "Spread"],
    "calibration.support": ["Support"],
    "calibration.trend": ["Trend"],
    "calibration.wrapped": ["Wrapped"],
    "columns.axes": ["Tamer"],
    "columns.coordinates": ["Axis", "Coordinates"],
    "columns.design": ["Design"],
    "columns.encoding": ["Columns"],
    "columns.factors": ["Factor"],
    "columns.mixed": ["Mixed"],
    "columns.space": ["Space"],
    "engine.forest": ["Forest"],
    "engine.kernel_fits": ["Sites", "Window"],
    "engine.least_squares": ["LeastSquares"],
    "engine.trees": ["Trees"],
    "files.schema": ["Schema"],
    "neighbours": ["Neighbours"],
    "regressors.conditional_variance": ["ConditionalVarianceRegressor"],
    "regressors.forest": ["ForestRegressor"],
    "regressors.kernel": ["KernelRegressor"],
    "regressors.kernel_matrices": ["MatrixSmoother"],
    "regressors.kernel_windows": ["WindowSmoother"],
    "regressors.knn": ["KNNRegressor"],
    "regressors.knn_metric": ["Metric"],
    "regressors.knn_polynomial": ["NeighbourPolynomial"],
    "regressors.linear": ["LinearRegressor"],
    "regressors.linear_quantile": ["LinearQuantileRegressor"],
    "regressors.residuals": ["LocalResiduals"],
    "regressors.tree": ["TreeRegressor"],
    "regressors.variance_models": ["KernelVariance", "LinearVariance", "GivenVariance"],
    "sparsity.balls": ["Balls"],
    "sparsity.distance": ["Distance"],
    "sparsity.estimator": ["SparsityTest"],
    "sparsity.evidence": ["Evidence"],
    "sparsity.single": ["Line", "SingleColumns"],
    "sparsity.tails": ["Tail"],
    "sparsity.unseen": ["Pairs", "Unseen"],
}
_HOMES = {name: f"surefoot.{module}" for module, names in CLASSES.items() for name in names}


def flatten(value: Any, arrays: list[np.ndarray]) -> Any:
    """`value` as JSON values. Its arrays are added to `arrays`, and stand in it by number."""
    if isinstance(value, np.generic | pd.Series | range):
        value = np.asarray(value).tolist()
    if isinstance(value, np.random.RandomState):
        return None  # it has done its work
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if type(value) is list:
        return [flatten(item, arrays) for item in value]
    if type(value) is tuple:
        return {"tuple": flatten(list(value), arrays)}
    if type(value) is dict:
        return {"dict": [flatten(list(pair), arrays) for pair in value.items()]}
    name = type(value).__name__
    if _HOMES.get(name) != type(value).__module__:
        raise InputError(
            f"The model holds a {name} that is not Surefoot's own, and a model file carries no "
            "code. Use one of Surefoot's estimators and kernels, or store this model with "
            "joblib.dump and load it only where you trust the file."
        )
    state: Any = value._asdict() if hasattr(value, "_asdict") else value.__getstate__()
    fields = {key: flatten(item, arrays) for key, item in state.items() if key[0] != "_"}
    return {"class": name, "fields": fields}


def rebuild(node: Any, arrays: list[np.ndarray], built: list[Any]) -> Any:
    """The inverse of `flatten`. Each object is also added to `built`, its parts before it."""
    if isinstance(node, list):
        return [rebuild(item, arrays, built) for item in node]
    if not isinstance(node, dict):
        return node
    if "float" in node:
        return float(node["float"])
    if "array" in node:
        return arrays[node["array"]]
    if "tuple" in node:
        return tuple(rebuild(node["tuple"], arrays, built))
    if "dict" in node:
        return dict(rebuild(node["dict"], arrays, built))
    kind = getattr(import_module(_HOMES[node["class"]]), node["class"])
    fields = {key: rebuild(item, arrays, built) for key, item in node["fields"].items()}
    if dataclasses.is_dataclass(kind) or not hasattr(kind, "get_params"):
        value = kind(**fields)
    else:
        value = kind(**{key: item for key, item in fields.items() if not key.endswith("_")})
        vars(value).update({k: v for k, v in fields.items() if k.endswith("_") and k[0] != "_"})
    built.append(value)
    return value
