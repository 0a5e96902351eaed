"""The whole report on predictions, for the command and for the library."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from surefoot.arrays import Table
from surefoot.columns.cells import as_frame_or_numbers, collected
from surefoot.columns.responses import Responses
from surefoot.errors import InputError
from surefoot.files.new_rows import Block
from surefoot.files.source import Cells
from surefoot.model import SurefootRegressor
from surefoot.report.digest import MOST_NAMES, Digest
from surefoot.report.listings import new_rows
from surefoot.report.opened import Opening
from surefoot.report.page import Page
from surefoot.report.points import Point
from surefoot.report.review import Review
from surefoot.report.rows import predict_page
from surefoot.report.trained import Trained
from surefoot.wording import label_text

USUAL_COMPARABLES = 3


def predictions_page(
    trained: Trained,
    digest: Digest,
    review: Review,
    subject: str,
    totals: pd.DataFrame | None = None,
    first: Sequence[Point] = (),
    n_comparables: int = USUAL_COMPARABLES,
) -> Page:
    """The `first` points come straight after any warnings."""
    page = predict_page(trained, digest, subject, review, totals)
    page.points[len(review.warnings) : len(review.warnings)] = first
    page.points += trained.points()
    opening = Opening(trained, n_comparables, review.coverage)
    page.listings += new_rows(digest, opening, predicted=True)
    return page


def _names(model: SurefootRegressor, X: Table) -> pd.DataFrame:
    """The index, and columns that the model does not use but whose cells all differ."""
    table = pd.DataFrame(as_frame_or_numbers(X))
    unused = table.loc[:, ~table.columns.isin([*model.columns_.names, *model.target_names_])]
    found = {str(table.index.name or "Label"): table.index.to_series()}
    if model.columns_.named:
        found |= {
            str(name): own
            for name, own in unused.items()
            if own.dtype.kind != "f" and own.is_unique
        }
    return pd.DataFrame(
        {name: [*map(label_text, own)] for name, own in [*found.items()][:MOST_NAMES]}
    )


def report(model: SurefootRegressor, X: Table, y: Any, coverage: float) -> Page:
    new = model.new_rows(X := collected(X)).tested_at_once(model.n_jobs)
    if not len(new) or model.columns_.folding is not None:
        raise InputError(
            "A report needs at least one row, and a table that is not a wide sparse one."
        )
    table = new.table.set_axis(model.columns_.names, axis=1).reset_index(drop=True)
    block = Block(Cells([], 1 + np.arange(len(new))), table, None, {})
    if y is not None:
        known = Responses.read(collected(y), len(new), may_lack=True).matched(model.target_names_)
        block = Block(block.cells, table, known.values, {}, marks=known.marks)
    trained, review = Trained.of(model, {}, "row"), Review(model, coverage)
    digest, results = trained.digest(), model.assess(new, coverage).reset_index(drop=True)
    judged = Block(block.cells, table, review.add(new, results, block, None), {}, marks=block.marks)
    digest.add(judged, results, _names(model, X))
    page = predictions_page(trained, digest, review, f"Predictions of {', '.join(trained.y)}")
    return trained.noted(page, [f"Trained on {len(model.training_):,} rows.", *model.notes_])
