"""The work of `surefoot audit` and `surefoot update`, which both start from known outcomes."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from surefoot.answers.audit import Audit
from surefoot.cli.job import Job
from surefoot.cli.reporting import start_report
from surefoot.cli.terminal import say, working
from surefoot.columns.training import ROW_NUMBERS
from surefoot.errors import InputError
from surefoot.files.new_rows import Block, row_names
from surefoot.files.schema import Schema
from surefoot.files.writers.rows import Rows
from surefoot.model import SurefootRegressor
from surefoot.report.alarms import noted_warnings
from surefoot.report.points import Point
from surefoot.report.review import Review
from surefoot.saved.archive import write_model
from surefoot.targets.intake import fresh_rows
from surefoot.wording import count


def _reviewed(
    job: Job, blocks: Iterable[Block], model: SurefootRegressor, coverage: float
) -> Review:
    review = Review(model, coverage)
    with working("Checking the outcomes"):
        for block in blocks:
            new = model.new_rows(block.X)
            review.add(new, model.assess(new, coverage), block, job.groups_of(block))
    return review


def _no_outcomes(job: Job) -> InputError:
    names = " or ".join(map(repr, job.schema.targets))
    return InputError(f"{job.sources[-1].label} has no row with a value of {names}.")


def _table(audit: Audit) -> pd.DataFrame:
    table = audit.table.reset_index()
    first = ["column", "segment", "failed", "rows", "coverage", "coverage_low", "coverage_high"]
    return table[[*dict.fromkeys([*first, *table])]]


def write_audit(job: Job, model: SurefootRegressor, coverage: float) -> None:
    review = _reviewed(job, job.blocks(), model, coverage)
    if not review.audits:
        raise _no_outcomes(job)
    table = pd.concat({audit.target: _table(audit) for audit in review.audits}, names=["target"])
    lines = [
        line
        for own in review.audits
        if not own.overall["failed"]
        for line in str(own).splitlines()[: 2 if own.findings.empty else 1]
    ]
    rows = Rows.of(table.reset_index("target", drop=len(model.targets_) == 1))
    job.write([rows], lambda: (job.summary(lines, review.failures), {}))
    if report := start_report(job, model):
        report.write_audit(review, "Audit of")
    job.summarise(lines, review.failures)


def _labels(job: Job, block: Block) -> pd.Index:
    """A row's number alone would be taken for one of the training file's."""
    if (names := row_names(job.sources[-1], job.schema, block.cells)) is not None:
        return pd.Index(names.to_numpy(object))
    name = Path(job.sources[-1].label).name
    return pd.Index([f"{row} of {name}" for row in block.cells.rows], object, name=ROW_NUMBERS)


def _check_bounds(job: Job, block: Block, model: SurefootRegressor) -> None:
    """The library would count the rows from the first, and not as the file does."""
    for k, target in enumerate(model.targets_ if model.bounds is not None else ()):
        assert block.y is not None
        (low, high), source = target.bounds, job.sources[-1]
        if (wrong := (block.y[:, k] < low) | (block.y[:, k] > high)).any():
            problem = f"is outside the model's bounds, {low:g} to {high:g}."
            raise source.fault(block.cells, source.require(job.schema.targets[k]), wrong, problem)


def write_update(
    job: Job, model: SurefootRegressor, schema: Schema, path: Path, coverage: float
) -> None:
    """The model is written last, so that any failure leaves the old file as it was."""
    model.sparsity_test_.check_has_rows("an update, which must tell new rows from old")
    blocks, n_old = [*job.blocks()], len(model.labels_)
    for block in blocks:
        _check_bounds(job, block, model)
    X = pd.concat([block.X.set_axis(_labels(job, block)) for block in blocks])
    y = np.vstack([block.y for block in blocks if block.y is not None])
    marks = np.vstack([block.marks for block in blocks if block.marks is not None])
    if np.isnan(y).all():
        raise _no_outcomes(job)
    # A running file also has rows that the model has learnt from. Those would judge nothing.
    is_fresh = np.isin(range(len(y)), fresh_rows(model._fitted, model.new_rows(X), y)[2])
    each = np.split(
        np.where(is_fresh[:, None], y, np.nan), np.cumsum([len(own.X) for own in blocks])[:-1]
    )
    judged = [replace(block, y=own) for block, own in zip(blocks, each, strict=True)]
    review, report = _reviewed(job, judged, model, coverage), start_report(job, model)
    groups = [own for own in map(job.groups_of, blocks) if own is not None]
    noted = model.noted_
    with working("Updating"):
        model.update(X, y, pd.concat(groups) if groups else None, marks)
    n_taken, columns = len(model.labels_) - n_old, model.columns_
    for name, known in zip(columns.names, columns.categories, strict=True):
        if name in schema.categories:
            schema.categories[name] = [*dict.fromkeys([*schema.categories[name], *known])]
    lines = [
        f"Took in {count(n_taken, 'row')}.",
        *(str(note) for note in model.noted_ if note.kind in ("update", "repeats")),
    ]
    warned = noted_warnings([note for note in model.noted_ if note not in noted])
    if passed := len(X) - n_taken:
        lines[0] += f" Passed over {passed:,} without an outcome, or that the model holds already."
    before = [f"Before this update: {audit.summary()}" for audit in review.audits if n_taken]
    if report:
        report.write_audit(
            review, "Before the update with", [*warned, Point("The update:", "", tuple(lines))]
        )
    write_model(model, schema, path)
    job.summarise([*before, *lines], warned)
    say(f"Wrote {path}.")
