"""Prediction intervals that know where the data ends."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from surefoot.errors import InputError

__version__ = "0.1.0"

# Names load on first use, so that `surefoot --help` waits for neither scikit-learn nor numba.
_HOMES = {
    "InputError": "errors",
}

__all__ = [
    "InputError",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'surefoot' has no attribute {name!r}")
    return getattr(import_module(f"surefoot.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
