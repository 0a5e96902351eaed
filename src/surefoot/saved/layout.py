"""Stored parts to JSON values and arrays, and back, each by its declared layout."""

import dataclasses
import hashlib
import inspect
import math
import numbers
from functools import cache
from importlib import import_module
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from sklearn import model_selection
from sklearn.base import BaseEstimator

from surefoot.errors import InputError
from surefoot.stored import PARTS

# The settings of these are plain values, so one that is given as `cv` can be stored.
SPLITTERS = (
    "GroupKFold", "GroupShuffleSplit", "KFold", "LeaveOneGroupOut", "LeaveOneOut",
    "LeavePGroupsOut", "PredefinedSplit", "RepeatedKFold", "ShuffleSplit", "StratifiedGroupKFold",
    "StratifiedKFold", "TimeSeriesSplit",
)  # fmt: skip


@cache
def stored_parts() -> dict[str, type]:
    """A file names a part, and never a module. Importing the estimators registers every part."""
    import_module("surefoot.evaluation.candidates")
    import_module("surefoot.files.schema")
    return PARTS


@cache
def layout(kind: type) -> dict[str, Any]:
    """The name and the type of all that is stored of a part, but for an estimator's settings."""
    types = get_type_hints(kind)
    if dataclasses.is_dataclass(kind):
        return {field.name: types[field.name] for field in dataclasses.fields(kind)}
    return {name: types[name] for name in sorted(types) if name[-1] == "_" and name[0] != "_"}


def settings_of(kind: type) -> list[str]:
    return list(inspect.signature(kind).parameters)


def _fits(value: Any, declared: Any) -> bool:
    origin, inner = get_origin(declared), get_args(declared)
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in inner)
    if origin is list:
        return isinstance(value, list) and all(_fits(item, inner[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(_fits(item, inner[1]) for item in value.values())
    if declared is float:
        return isinstance(value, numbers.Real)
    return declared is Any or isinstance(value, origin or declared)


def _check_names(given: Any, declared: Any, name: str) -> None:
    if absent := [field for field in declared if field not in given]:
        raise ValueError(f"the field {absent[0]!r} of a {name} is missing")
    if extra := [field for field in given if field not in declared]:
        raise ValueError(f"a {name} has no field {extra[0]!r}")


def build(name: str, fields: dict[str, Any] | None, settings: dict[str, Any] | None = None) -> Any:
    """The part, if it is given exactly what its layout declares. An estimator may be unfitted."""
    kind = stored_parts()[name]
    is_estimator = issubclass(kind, BaseEstimator)
    if fields is not None or not is_estimator:
        _check_names(fields, layout(kind), name)
    for field, value in (fields or {}).items():
        if not _fits(value, layout(kind)[field]):
            raise ValueError(f"the field {field!r} of a {name} holds the wrong kind of value")
    if not is_estimator:
        return kind(**fields or {})
    _check_names(settings, settings_of(kind), name)
    estimator = kind(**settings or {})
    vars(estimator).update(fields or {})
    return estimator


class Writer:
    """Turns values into JSON values. An array or a part that comes again is stored only once."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._array_numbers: dict[Any, int] = {}
        self._part_numbers: dict[int, int] = {}
        self._names = {kind: name for name, kind in stored_parts().items()}

    def _array(self, array: np.ndarray) -> int:
        digest = hashlib.sha256(np.ascontiguousarray(array).ravel().view(np.uint8).data).digest()
        key = digest, array.dtype, array.shape, array.flags.c_contiguous
        if self._array_numbers.setdefault(key, len(self.arrays)) == len(self.arrays):
            self.arrays.append(array)
        return self._array_numbers[key]

    def _each(self, value: Any, names: Any) -> dict[str, Any]:
        return {name: self(getattr(value, name)) for name in names}

    def _part(self, value: Any) -> Any:
        if id(value) in self._part_numbers:
            return {"same": self._part_numbers[id(value)]}
        kind: Any = type(value)
        node: dict[str, Any] = {"part": self._names[kind]}
        if isinstance(value, BaseEstimator):
            node["settings"] = self._each(value, settings_of(kind))
        is_fitted = "settings" not in node or hasattr(value, "columns_")
        node["fields"] = self._each(value, layout(kind)) if is_fitted else None
        self._part_numbers[id(value)] = len(self._part_numbers)
        return node

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic | pd.Series | range):
            value = np.asarray(value).tolist()
        if isinstance(value, np.random.RandomState):
            return None  # it has done its work
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return {"array": self._array(value)}
        if type(value) is list:
            return [self(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self(list(value))}
        if type(value) is dict:
            return {"dict": [self(list(pair)) for pair in value.items()]}
        if type(value) in self._names:
            return self._part(value)
        name = type(value).__name__
        if name in SPLITTERS and type(value) is getattr(model_selection, name):
            known = vars(value) | getattr(value, "cvargs", {})
            settings = {key: self(known[key]) for key in settings_of(type(value))}
            return {"splitter": name, "settings": settings}
        raise InputError(
            f"The model holds a {name} that is not Surefoot's own, and a model file carries no "
            "code. Use one of Surefoot's estimators and kernels, or store this model with "
            "joblib.dump and load it only where you trust the file."
        )


class Reader:
    """The inverse of `Writer`. `built` gathers the parts, each after those that it holds."""

    def __init__(self, arrays: list[np.ndarray]) -> None:
        self.arrays, self.built = arrays, list[Any]()

    def each(self, nodes: dict[str, Any]) -> dict[str, Any]:
        return {name: self(node) for name, node in nodes.items()}

    def build(self, name: str, fields: dict[str, Any] | None, settings: dict[str, Any]) -> Any:
        return build(name, fields, settings)

    def part(self, node: dict[str, Any]) -> Any:
        if "same" in node:
            return self.built[node["same"]]
        settings = self.each(node["settings"]) if "settings" in node else {}
        if "splitter" in node:
            kind = getattr(model_selection, SPLITTERS[SPLITTERS.index(node["splitter"])])
            return kind(**settings)
        fields = None if node["fields"] is None else self.each(node["fields"])
        self.built.append(self.build(node["part"], fields, settings))
        return self.built[-1]

    def __call__(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "float" in node:
            return float(node["float"])
        if "array" in node:
            return self.arrays[node["array"]]
        if "tuple" in node:
            return tuple(self(node["tuple"]))
        if "dict" in node:
            return dict(self(node["dict"]))
        return self.part(node)
