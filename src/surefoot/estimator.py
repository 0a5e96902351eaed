"""What all our estimators share: taking a table, and checking settings."""

import numbers
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from surefoot.arrays import Floats, Table
from surefoot.columns.encoding import Columns
from surefoot.errors import InputError

Fit = TypeVar("Fit", bound=Callable[..., Any])


def all_or_nothing(fit: Fit) -> Fit:
    """Make a `fit` that is refused, or interrupted, leave the estimator as it was."""

    @wraps(fit)
    def guarded(self: Any, *arguments: Any, **named: Any) -> Any:
        before = vars(self).copy()
        try:
            return fit(self, *arguments, **named)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Fit, guarded)


class TableEstimator(BaseEstimator):
    """A scikit-learn estimator that takes numbers, text, booleans, dates and missing values."""

    columns_: Columns
    n_features_in_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn_columns(self, X: Table, plain: bool = True, **told: Any) -> Floats:
        """Record the columns of the training table, and encode it, as `Columns.learn` does."""
        if sparse.issparse(X) and not self.__sklearn_tags__().input_tags.sparse:
            raise TypeError(
                "Sparse data is not supported. Pass a dense array, as from X.toarray()."
            )
        self.columns_, rows = Columns.learn(X, plain=plain, **told)
        self.n_features_in_ = self.columns_.n_given
        return rows

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names seen in `fit`, if the table had any."""
        if not self.columns_.named:
            raise AttributeError("The training table had no column names.")
        return np.array(self.columns_.names, dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, names: None) -> None:
        """SHAP forgets them on its copy of a model, before it passes arrays."""
        if names is not None:
            raise AttributeError("feature_names_in_ is learnt by fit, and can only be set to None.")
        self.columns_ = replace(self.columns_, named=False)

    def _encode(self, X: Table) -> Floats:
        check_is_fitted(self)
        return self.columns_.encode(X, type(self).__name__)


def row_labels(X: Table, n_rows: int) -> pd.Index:
    """The index for a result about the rows of `X`."""
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(n_rows)


def is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def whole_number(value: Any, name: str, least: int = 1) -> int:
    """A setting that must be an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def share(value: Any, name: str) -> float:
    """A setting that must lie strictly between 0 and 1."""
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be between 0 and 1, not {value!r}.")
    return float(value)


def one_of(value: Any, name: str, choices: Collection[Any]) -> None:
    """A setting that must be one of `choices`."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def seed_from(random_state: Any) -> int:
    """One integer from anything that scikit-learn accepts as `random_state`."""
    return int(check_random_state(random_state).randint(2**31 - 1))
