"""Other people's estimators: reaching inside pipelines and searches, and fitting them."""

from collections.abc import Iterator
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from surefoot.arrays import Floats, Ints, Table


def is_search(model: Any) -> bool:
    return hasattr(model, "refit") and hasattr(model, "estimator")


def innermost(model: Any, X: Table) -> tuple[Any, Table]:
    """The fitted regressor inside pipelines and searches, and `X` as it reaches it."""
    if isinstance(model, FrozenEstimator):
        return innermost(model.estimator, X)
    if isinstance(model, Pipeline):
        return innermost(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    if hasattr(model, "best_estimator_"):
        return innermost(model.best_estimator_, X)
    return model, X


def _keywords(model: Any, name: str) -> Iterator[str]:
    """The arguments of `fit` that take `groups` to every step, or weights to the regressor."""
    if isinstance(model, Pipeline):
        for step, inner in model.steps if name == "groups" else model.steps[-1:]:
            yield from (f"{step}__{keyword}" for keyword in _keywords(inner, name))
    elif is_search(model):
        yield from {*_keywords(model.estimator, name), *([name] if name == "groups" else [])}
    elif hasattr(model, "regressor") and hasattr(model, "inverse_func"):
        yield from _keywords(model.regressor, name)
    elif has_fit_parameter(model, name):
        yield name


def takes_weights(model: Any) -> bool:
    return any(_keywords(model, "sample_weight"))


def _asks_for_groups(model: Any) -> bool:
    """Have all in `model` that take groups ask for them. True if anything, or a splitter, does."""
    for part in [model, *model.get_params().values()]:
        if hasattr(part, "set_fit_request") and has_fit_parameter(part, "groups"):
            part.set_fit_request(groups=True)
    try:
        return bool(get_routing_for_object(model).consumes("fit", ["groups"]))
    except NotImplementedError:
        return False


def fitted_copy(
    model: Any, X: Table, y: Floats, groups: Ints | None = None, weights: Floats | None = None
) -> Any:
    """A copy of `model`, fitted with the groups and weights passed to whatever in it takes them."""
    model = clone(model)
    if groups is not None and weights is None:
        # Only scikit-learn's routing reaches both a search's splitter and its estimator. It would
        # send weights to every step and scorer too, so with weights the arguments go by name.
        with config_context(enable_metadata_routing=True):
            if _asks_for_groups(model):
                return model.fit(X, y, groups=groups)
    given = {"groups": groups, "sample_weight": weights}
    arguments = {
        keyword: values
        for name, values in given.items()
        if values is not None
        for keyword in _keywords(model, name)
    }
    with config_context(enable_metadata_routing=False):
        return model.fit(X, y, **arguments)
