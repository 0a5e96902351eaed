"""A study from a TOML file. Nothing in the file is run as code."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import surefoot
from surefoot.errors import InputError
from surefoot.estimator import one_of
from surefoot.studies.parts import Ball, Beta, Box, Clusters, Noise, Normal, Uniform
from surefoot.studies.study import Study

PREDICTORS = {"uniform": Uniform, "normal": Normal, "beta": Beta, "clusters": Clusters}
HOLES = {"ball": Ball, "box": Box}


def _build(table: Any, where: str, key: str, kinds: Mapping[str, Callable[..., Any]]) -> Any:
    """One of `kinds`, chosen by `table[key]`, with the table's other entries as its settings."""
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table.")
    one_of(table.get(key), f"The {key} of {where}", kinds)
    settings = {
        name: _method(value, f"{where}.{name}")
        if isinstance(value, dict) and key in value
        else value
        for name, value in table.items()
        if name != key
    }
    return kinds[table[key]](**settings)


def _method(table: Any, where: str) -> Any:
    names = [name for name in surefoot.__all__ if name.endswith(("Regressor", "Test"))]
    return _build(table, where, "class", {name: getattr(surefoot, name) for name in names})


def read_study(path: str | Path) -> Study:
    """The study in a TOML file, named after the file unless it has a `name`."""
    path = Path(path)
    try:
        settings = {"name": path.stem, **tomllib.loads(path.read_text(encoding="utf-8-sig"))}
        if "predictors" in settings:
            settings["predictors"] = _build(
                settings["predictors"], "predictors", "distribution", PREDICTORS
            )
        holes, methods = settings.get("holes", []), settings.get("methods", {})
        settings["holes"] = [_build(hole, "a hole", "shape", HOLES) for hole in holes]
        settings["methods"] = {name: _method(methods[name], f"methods.{name}") for name in methods}
        settings["noise"] = Noise(**settings.get("noise", {}))
        return Study(**{**settings, "name": str(settings["name"])})
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (TypeError, ValueError, AttributeError) as error:
        cause = str(error).replace(".__init__()", "").replace("keyword argument", "setting")
        cause = cause.replace("positional argument", "setting").removesuffix(".")
        raise InputError(f"{path}: {cause}.") from None
