"""The model of a command: fitted to the training rows, or read from a model file."""

from pathlib import Path

from surefoot.cli.methods import SETTINGS, make_estimator
from surefoot.cli.options import Amount
from surefoot.cli.terminal import compile_notice, working
from surefoot.errors import InputError
from surefoot.files.schema import Schema
from surefoot.files.training import Training
from surefoot.model import SurefootRegressor
from surefoot.saved.archive import read_model
from surefoot.sparsity.estimator import SparsityTest


def fit_model(
    training: Training,
    method: str,
    alpha: float,
    allow_negative: bool,
    bounds: tuple[Amount | None, Amount | None] | None,
) -> SurefootRegressor:
    assert training.y is not None
    model = SurefootRegressor(
        estimator=make_estimator(method),
        sparsity_test=SparsityTest(alpha=alpha, n_jobs=SETTINGS["n_jobs"]),
        time_column=training.time_column,
        exposure_column=training.schema.exposure,
        bounds=None if bounds is None else _checked_bounds(training, *bounds),
        allow_negative=allow_negative,
        **SETTINGS,
    )
    with working("Fitting"):
        return model.fit(training.X, training.y, training.groups, training.weights)


def _checked_bounds(
    training: Training, low: Amount | None, high: Amount | None
) -> tuple[float | None, float | None]:
    assert training.y is not None
    counted = True if training.weights is None else training.weights > 0
    for limit, sign, side in ((low, -1, "below"), (high, 1, "above")):
        if limit is not None:
            limit.check(training.schema)
            outside = (sign * training.y.to_numpy() > sign * limit.value) & counted
            training.refuse_targets(outside, f"is {side} {limit.text}, the limit in --bounds.")
    return None if low is None else low.value, None if high is None else high.value


def notes_of(model: SurefootRegressor | SparsityTest) -> list[str]:
    """The model's notes, in the command's terms."""
    return [
        note.replace("allow_negative=True", "--allow-negative").replace("bounds=", "--bounds")
        for note in model.notes_
    ]


def open_model(
    path: Path, target: str | None, alpha: float | None, predicting: bool
) -> tuple[SurefootRegressor | SparsityTest, Schema]:
    """A saved model that can do the job, and how to read new files for it."""
    with compile_notice(), working("Reading the model"):
        model, schema = read_model(path)
    if not isinstance(model, SurefootRegressor if predicting else SurefootRegressor | SparsityTest):
        raise InputError(
            f"{path} holds a bare {type(model).__name__}, and this command needs a "
            "SurefootRegressor. Make one with surefoot fit."
        )
    test = model.sparsity_test_ if isinstance(model, SurefootRegressor) else model
    if alpha is not None:
        stale = test.notes_
        test.set_alpha(alpha)
        if model is not test:
            model.notes_ = [*(note for note in model.notes_ if note not in stale), *test.notes_]
    model.n_jobs = test.n_jobs = SETTINGS["n_jobs"]
    schema = schema or Schema.of(model.columns_)
    if isinstance(model, SurefootRegressor) and model.roles_.exposure is not None:
        schema.exposure = model.columns_.names[model.roles_.exposure]
    if target is not None:
        schema.name_target(target)
    return model, schema
