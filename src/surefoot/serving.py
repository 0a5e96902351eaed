"""A model as MLflow serves it. The folder holds a model file, and no pickle."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from surefoot import __version__
from surefoot.errors import InputError
from surefoot.model import SurefootRegressor
from surefoot.saved.archive import load, save


def _as_sent(rows: Any) -> Any:
    """MLflow makes an array of each value in a dictionary, even of a single one."""
    if isinstance(rows, dict):
        return {name: np.asarray(own).tolist() for name, own in rows.items()}
    return [*map(_as_sent, rows)] if isinstance(rows, list) else rows


class Served:
    def __init__(self, model: SurefootRegressor) -> None:
        self.model = model

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        from mlflow.exceptions import MlflowException

        try:
            return self.model.assess(_as_sent(rows), **params or {})
        except (InputError, TypeError) as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> Served:
    """MLflow calls this by name. One row is answered, so that no request waits for the compiler."""
    model = load(path)
    model.assess(model.columns_.decode(model.sparsity_test_.rows_[:1] + 0.0), 0.5)
    return Served(model)


def to_mlflow(model: SurefootRegressor, path: str | Path) -> None:
    """Write an MLflow model that answers with `assess`, to a new folder.

    A request may give `coverage` and `joint` as its `params`. The folder holds the training data,
    unless the model was fitted with `keep_rows=False`.
    """
    if not isinstance(model, SurefootRegressor):
        raise InputError(f"to_mlflow takes a SurefootRegressor, and not a {type(model).__name__}.")
    check_is_fitted(model)
    try:
        from mlflow import pyfunc
        from mlflow.models import ModelSignature
        from mlflow.types import ParamSchema, ParamSpec
    except ImportError:
        raise InputError('to_mlflow needs MLflow: pip install "surefoot[mlflow]".') from None
    if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
        raise InputError(f"{path} exists already. Give the name of a new folder.")
    # The columns are left undeclared, as MLflow would refuse a missing value or a whole number.
    settings = [ParamSpec("coverage", "double", 0.9), ParamSpec("joint", "boolean", False)]
    with tempfile.TemporaryDirectory() as folder:
        save(model, file := Path(folder) / "model.surefoot")
        pyfunc.save_model(
            str(path),
            loader_module=__name__,
            data_path=str(file),
            signature=ModelSignature(params=ParamSchema(settings)),
            pip_requirements=[f"surefoot[mlflow]=={__version__}"],
        )
