"""The kernels, as matrices."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.spatial.distance import cdist

from surefoot.arrays import Floats
from surefoot.errors import InputError
from surefoot.estimator import one_of

# Each kernel's parameters, under kernlab's names but for the textbook's gamma, with defaults.
PARAMETERS: dict[str, dict[str, float]] = {
    "gaussian": {"gamma": 1},
    "laplace": {"gamma": 1},
    "linear": {},
    "polynomial": {"degree": 2, "scale": 1, "offset": 1},
    "tanh": {"offset": 1},
    "sigmoid": {"scale": 1, "offset": 1},
    "bessel": {"sigma": 1, "order": 1, "degree": 1},
    "anova": {"sigma": 1, "degree": 1},
    "box": {},
    "epanechnikov": {},
    "tricube": {},
}
_SHAPES: dict[str, Callable[[Floats], Any]] = {
    "box": lambda u: u <= 1,
    "epanechnikov": lambda u: 0.75 * np.maximum(1 - u**2, 0),
    "tricube": lambda u: np.maximum(1 - u**3, 0) ** 3,
}


def kernel_settings(kernel: Any, given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The kernel's parameters, checked, with defaults for those not given."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"kernel_params must be a dict, not {given!r}.")
    if callable(kernel):
        return dict(given or {})
    one_of(kernel, "kernel", PARAMETERS)
    for name, value in (given or {}).items():
        if name not in PARAMETERS[kernel]:
            takes = ", ".join(PARAMETERS[kernel]) or "no parameters"
            raise InputError(f"The {kernel} kernel takes {takes}, not {name!r}.")
        if not isinstance(value, numbers.Real) or not np.isfinite(float(value)):
            raise InputError(f"The kernel's {name} must be a number, not {value!r}.")
        if name in ("gamma", "sigma", "degree") and value <= 0:
            raise InputError(f"The kernel's {name} must be above 0, not {value!r}.")
    return {**PARAMETERS[kernel], **(given or {})}


def _named(kernel: str, X: Floats, Z: Floats, p: dict[str, Any]) -> Any:
    if kernel in ("gaussian", "laplace"):
        distance = "sqeuclidean" if kernel == "gaussian" else "euclidean"
        return np.exp(-p["gamma"] * cdist(X, Z, distance))
    if kernel == "bessel":
        # Gamma(v + 1) (2 / u)^v J_v(u) is this series, which has no 0 / 0 at u = 0.
        squares = p["sigma"] ** 2 * cdist(X, Z, "sqeuclidean")
        return special.hyp0f1(p["order"] + 1, -squares / 4) ** p["degree"]
    offsets = (np.abs(x[:, None] - z) for x, z in zip(X.T, Z.T, strict=True))
    if kernel == "anova":
        return sum(np.exp(-p["sigma"] * u**2) for u in offsets) ** p["degree"]
    if kernel in _SHAPES:
        matrix = np.ones((len(X), len(Z)))
        for u in offsets:
            matrix *= _SHAPES[kernel](u)
        return matrix
    products = p.get("scale", 1) * (X @ Z.T) + p.get("offset", 0)
    return np.tanh(products) if kernel in ("tanh", "sigmoid") else products ** p.get("degree", 1)


def kernel_matrix(
    X: ArrayLike, Z: ArrayLike | None = None, kernel: Any = "gaussian", **parameters: Any
) -> Floats:
    """`K(x, z)`, `(n, m)`, for the rows of `X`, `(n, p)`, and `Z`, `(m, p)`, which defaults to `X`.

    The numbers are used as given. `kernel` is a name, or a function of `X`, `Z` and the parameters
    that returns the matrix.

    >>> kernel_matrix([[1, 2], [3, 4]], kernel="polynomial", degree=2)
    array([[ 36., 144.],
           [144., 676.]])
    """
    settings = kernel_settings(kernel, parameters)
    try:
        left = np.asarray(X, np.float64)
        right = left if Z is None else np.asarray(Z, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"A kernel matrix needs numbers: {error}.") from None
    if left.ndim != 2 or left.shape[1:] != right.shape[1:]:
        raise InputError(f"X and Z must be (n, p) and (m, p), not {left.shape} and {right.shape}.")
    with np.errstate(all="ignore"):
        if callable(kernel):
            matrix = np.array(kernel(left, right, **settings), np.float64)
        else:
            matrix = _named(kernel, left, right, settings)
    if matrix.shape != (len(left), len(right)):
        raise InputError(
            f"A kernel takes two tables, (n, p) and (m, p), and must return (n, m), "
            f"here {(len(left), len(right))}. It returned {matrix.shape}."
        )
    if not (np.isfinite(matrix).all() and np.isfinite(left).all() and np.isfinite(right).all()):
        raise InputError(
            "The kernel is undefined or infinite for some rows. Do they hold missing values?"
        )
    return matrix
