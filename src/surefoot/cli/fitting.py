"""The model of a command: fitted to the training rows, or read from a model file."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path

import pandas as pd

from surefoot.cli.methods import SETTINGS, make_estimator
from surefoot.cli.options import Amount
from surefoot.cli.terminal import compile_notice, say, working
from surefoot.columns.text import fold_names
from surefoot.columns.training import ROW_NUMBERS
from surefoot.errors import InputError
from surefoot.files.schema import Schema
from surefoot.files.training import Training
from surefoot.model import SurefootRegressor
from surefoot.notes import WARNING, Note, NoteWarning
from surefoot.saved.archive import read_model
from surefoot.sparsity.estimator import SparsityTest


def fit_model(
    training: Training,
    method: str,
    alpha: float,
    allow_negative: bool,
    bounds: tuple[Amount | None, Amount | None] | None,
    holidays: str | None = None,
    keep_rows: bool = True,
) -> SurefootRegressor:
    assert training.y is not None
    model = SurefootRegressor(
        estimator=make_estimator(method),
        sparsity_test=SparsityTest(alpha=alpha, n_jobs=SETTINGS["n_jobs"]),
        time_column=training.time_column,
        holidays=holidays,
        exposure_column=training.schema.exposure,
        location_columns=training.schema.location or None,
        lonlat=training.schema.lonlat,
        text_columns=training.schema.texts,
        bounds=None if bounds is None else _checked_bounds(training, *bounds),
        allow_negative=allow_negative,
        keep_rows=keep_rows,
        verbose=sys.stderr.isatty(),
        **SETTINGS,
    )
    labels = pd.Index(training.file_rows, name=ROW_NUMBERS)
    if training.names is not None:
        labels = pd.Index(training.names.to_numpy(object))
    X = training.predictors.set_axis(labels)
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always", NoteWarning)
        model.fit(X, training.y, training.groups, training.weights, training.marks)
    for warning in given:  # A model without its rows does not keep a note that names some.
        if warning.category is NoteWarning and str(warning.message) not in model.notes_:
            say(Note("slips", str(warning.message)).for_the_command)
    return model.set_params(verbose=False)


def _checked_bounds(
    training: Training, low: Amount | None, high: Amount | None
) -> tuple[float | None, float | None]:
    counted = True if training.weights is None else training.weights[:, None] > 0
    for limit, sign, side in ((low, -1, "below"), (high, 1, "above")):
        if limit is not None:
            limit.check(training.schema)
            outside = (sign * training.targets.to_numpy() > sign * limit.value) & counted
            training.refuse_targets(outside, f"is {side} {limit.text}, the limit in --bounds.")
    return None if low is None else low.value, None if high is None else high.value


def notes_of(model: SurefootRegressor | SparsityTest) -> list[str]:
    """The model's notes, in the command's terms. Its warnings are among the `model_warnings`."""
    if isinstance(model, SparsityTest):
        return model.notes_
    noted = [note for note in model.noted_ if note.kind != "text"]  # The summary has those.
    remarks = [note.for_the_command for note in noted if note.severity != WARNING]
    return [*remarks, *model.sparsity_test_.notes_]


def open_model(
    path: Path, targets: list[str] | None, alpha: float | None, predicting: bool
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
        test.set_alpha(alpha)
    model.n_jobs = test.n_jobs = SETTINGS["n_jobs"]
    schema = schema or Schema.of(model.columns_)
    if isinstance(model, SurefootRegressor):
        _name_targets(model, schema, targets or [])
        if (j := model.targets_[0].roles.exposure) is not None:
            schema.exposure = model.columns_.names[j]
        if (location := model.targets_[0].roles.location) is not None:
            schema.location = [model.columns_.names[j] for j in location.columns]
            schema.lonlat = location.on_sphere
    elif targets:
        schema.name_targets(targets)
    return model, schema


def _name_targets(model: SurefootRegressor, schema: Schema, asked: list[str]) -> None:
    """`asked` picks some of the model's targets, or gives their names in the new rows."""
    if not schema.targets:
        schema.name_targets(model.target_names_)
    places = {name: k for k, name in enumerate(fold_names(schema.targets))}
    if asked and set(fold_names(asked)) <= set(places):
        kept = [*dict.fromkeys(places[name] for name in fold_names(asked))]
        model.targets_ = [model.targets_[k] for k in kept]
        schema.targets = [schema.targets[k] for k in kept]
    elif asked:
        schema.name_targets(asked)
    model.targets_ = [
        replace(own, name=name) for own, name in zip(model.targets_, schema.targets, strict=True)
    ]
