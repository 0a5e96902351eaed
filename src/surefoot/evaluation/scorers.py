"""Our scores as scikit-learn scorers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from surefoot import scores
from surefoot.arrays import Table
from surefoot.errors import InputError
from surefoot.estimator import one_of, share
from surefoot.forecasts.forecast import as_levels, interval_levels
from surefoot.foreign import innermost

NAMES = ("interval_score", "pinball_loss", "coverage", "width")


def innermost_with(method: str, model: Any, X: Table) -> tuple[Any, Table]:
    """`innermost`, which must have this method for intervals or quantiles."""
    model, X = innermost(model, X)
    if not hasattr(model, method):
        raise InputError(
            f"{type(model).__name__} gives no intervals. Put it inside SurefootRegressor."
        )
    return model, X


def _score(
    model: Any, X: Table, y: ArrayLike, *, name: str, coverage: float, levels: list[float]
) -> float:
    method = "predict_quantiles" if name == "pinball_loss" else "predict_interval"
    model, X = innermost_with(method, model, X)
    if name == "pinball_loss":
        return -scores.pinball_loss(y, model.predict_quantiles(X, levels), levels)
    intervals = model.predict_interval(X, coverage=coverage)
    if name == "coverage":
        return scores.interval_coverage(y, intervals)
    if name == "width":
        return -scores.interval_width(intervals)
    return -scores.interval_score(y, intervals, coverage)


def scorer(
    name: str = "interval_score", *, coverage: float = 0.9, quantiles: ArrayLike | None = None
) -> Callable[..., float]:
    """A value for scikit-learn's `scoring`. It looks through a `Pipeline`.

    `name` is "interval_score", "pinball_loss", "coverage" or "width". As in scikit-learn, greater
    is better, so all but the coverage are negated. The pinball loss is taken at `quantiles`, by
    default the two ends of the interval.

    >>> from sklearn.model_selection import cross_val_score
    >>> from surefoot import LinearRegressor
    >>> x, y = [[i % 7] for i in range(40)], [i % 7 + i % 2 for i in range(40)]
    >>> cross_val_score(LinearRegressor(), x, y, scoring=scorer("coverage"), cv=2)
    array([1., 1.])
    """
    one_of(name, "name", NAMES)
    levels = interval_levels(coverage) if quantiles is None else as_levels(quantiles)
    return partial(_score, name=name, coverage=share(coverage, "coverage"), levels=levels.tolist())
