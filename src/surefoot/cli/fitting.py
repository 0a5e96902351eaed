"""The model of a command: fitted to the training rows, or read from a model file."""

from pathlib import Path

from surefoot.calibration.estimator import SurefootRegressor
from surefoot.cli.methods import SETTINGS, make_estimator
from surefoot.cli.terminal import compile_notice, working
from surefoot.errors import InputError
from surefoot.files.schema import Schema
from surefoot.files.training import Training
from surefoot.saved.archive import read_model
from surefoot.sparsity.estimator import SparsityTest


def fit_model(
    training: Training, method: str, alpha: float, allow_negative: bool
) -> SurefootRegressor:
    assert training.y is not None
    model = SurefootRegressor(
        estimator=make_estimator(method),
        sparsity_test=SparsityTest(alpha=alpha, n_jobs=SETTINGS["n_jobs"]),
        time_column=training.time_column,
        allow_negative=allow_negative,
        **SETTINGS,
    )
    with working("Fitting"):
        return model.fit(training.X, training.y, groups=training.groups)


def notes_of(model: SurefootRegressor | SparsityTest) -> list[str]:
    """The model's notes, in the command's terms."""
    return [note.replace("allow_negative=True", "--allow-negative") for note in model.notes_]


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
    if target is not None:
        schema.name_target(target)
    return model, schema
