"""From the settings of `KernelRegressor` to widths, and from widths back to bandwidths."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.encoding import Columns
from surefoot.columns.mixed import Mixed
from surefoot.engine.local_polynomial import MOST_TERMS, count_terms
from surefoot.errors import InputError
from surefoot.estimator import is_auto


def check_terms(n_axes: int, degree: int) -> None:
    if (m := count_terms(n_axes, degree)) > MOST_TERMS:
        raise InputError(
            f"degree={degree} in {n_axes:,} numeric columns needs {m:,} coefficients at each row, "
            f"and the limit is {MOST_TERMS}. Use a lower degree, or fewer columns."
        )


def _stated(bandwidth: Any, columns: Columns, mixed: Mixed) -> Floats:
    if hasattr(bandwidth, "to_dict"):
        bandwidth = bandwidth.to_dict() if columns.named else list(bandwidth)
    if isinstance(bandwidth, Mapping):
        if set(bandwidth) != set(columns.names):
            raise InputError(f"bandwidth must name exactly the columns {columns.names}.")
        bandwidth = [bandwidth[name] for name in columns.names]
    try:
        values = np.array(np.broadcast_to(np.asarray(bandwidth, np.float64), len(columns.names)))
    except (TypeError, ValueError):
        raise InputError(
            f"bandwidth must be 'auto', one number, or one for each of the {len(columns.names)} "
            f"columns, not {bandwidth!r}."
        ) from None
    j = mixed.categorical
    if np.ndim(bandwidth) == 0:
        values[j] = np.exp(-1)
    if not (np.all(np.delete(values, j) > 0) and np.all((values[j] >= 0) & (values[j] <= 1))):
        raise InputError(
            "A bandwidth must be above 0 for a number, and from 0 to 1 for a category, "
            f"not {bandwidth!r}."
        )
    widths = values / mixed.spreads
    widths[j] = -1 / np.log(np.clip(values[j], 1e-300, 1 - 1e-16))
    return np.asarray(widths)


def given_widths(
    kernel: Any, given: Mapping[str, Any], bandwidth: Any, scale: bool, columns: Columns,
    mixed: Mixed,
) -> Floats | None:  # fmt: skip
    """The widths that the settings fix; None if they are to be searched for."""
    has_gamma = "gamma" in given and not callable(kernel)
    if not is_auto(bandwidth):
        if has_gamma:
            raise InputError("gamma and bandwidth both set the width of the kernel. Give only one.")
        return _stated(bandwidth, columns, mixed)
    if kernel in ("box", "epanechnikov", "tricube", "gaussian", "laplace") and not has_gamma:
        return None
    widths = np.ones(len(mixed.spreads)) if scale else 1 / mixed.spreads
    if has_gamma:
        widths /= np.sqrt(2 * given["gamma"]) if kernel == "gaussian" else given["gamma"]
    widths[mixed.categorical] = 1
    return widths


def as_bandwidths(widths: Floats, mixed: Mixed) -> Floats:
    """Numbers in their own units; for a category, the weight of a row from another one."""
    bandwidths = widths * mixed.spreads
    bandwidths[mixed.categorical] = np.exp(-1 / widths[mixed.categorical])
    return bandwidths
