"""The report on new rows, for `predict` and `check`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from surefoot.model import SurefootRegressor
from surefoot.plots import BandDisplay, CoverageDisplay, IntervalsDisplay, SparsityMapDisplay
from surefoot.plots.results import coverage_table
from surefoot.plots.scales import Scale, ranked_columns
from surefoot.report import answer, pictures
from surefoot.report.digest import Digest, Kept
from surefoot.report.flagged import flagged_rows
from surefoot.report.page import Page, Picture, Point
from surefoot.report.pictures import picture
from surefoot.report.trained import Trained
from surefoot.sparsity.reasons import BEYOND, GAP

MOST_INTERVALS = 100


def _drawn(kept: Kept, digest: Digest) -> str:
    if len(kept) == digest.n_rows:
        return ""
    return f" A random {len(kept):,} of the {digest.n_rows:,} new rows are drawn."


def _support(trained: Trained, digest: Digest, sample: Kept) -> Iterator[Picture]:
    """Where the new rows lie, in a column that flags many of them if there is one."""
    model, test = trained.model, trained.test
    ranked, blame = ranked_columns(test.columns_, test.rows_, test.relevance_), Counter[str]()
    for (kind, name), rows in digest.causes.items():
        blame[name] += rows if kind in (BEYOND, GAP) else 0  # Other kinds have no place to draw.
    ranked_first = sorted(ranked, key=lambda j: -blame[test.columns_.names[j]])[:1]
    pair = list(dict.fromkeys([*ranked_first, *ranked]))[:2]
    if len(pair) == 2:
        yield picture(
            "Where the new rows lie",
            "Hatching marks where these two columns have few training rows. A row outside it can "
            "be flagged for other columns. One far beyond the map is on its edge."
            + _drawn(sample, digest),
            lambda ax: SparsityMapDisplay.from_estimator(model, pair, X_new=sample.X, ax=ax),
        )
    for j in pair[:1]:
        new = model.columns_.encode(sample.X)[:, j]
        yield pictures.spread(Scale.of(test.columns_, j), test.rows_[:, j], new)


def _predictions(
    model: SurefootRegressor, target: str, digest: Digest, sample: Kept, coverage: float
) -> Iterator[Picture]:
    few, rows = sample.least("lot", MOST_INTERVALS), model.sparsity_test_.rows_
    yield picture(
        "Predictions and their intervals",
        f"Each line is one row's {100 * coverage:g}% interval.{_drawn(few, digest)}",
        lambda ax: IntervalsDisplay.from_predictions(
            few.results, few.results["actual"].rename(target), ax=ax
        ),
    )
    if rows.shape[1] == 1 and ranked_columns(model.columns_, rows, None):
        X, y = model.columns_.decode(rows), pd.Series(model.y_, name=target)
        yield picture(
            "The fit",
            "A new row in a hatched part is flagged.",
            lambda ax: BandDisplay.from_estimator(model, X, y, coverage=coverage, ax=ax),
        )
    yield pictures.left_out(model.left_out_response_, model.left_out_predictions_, target)
    if digest.covered.any():
        yield picture(
            "How often the intervals held",
            "For the new rows whose target is known. Lines are 95% limits for each share.",
            CoverageDisplay(coverage_table(digest.covered), coverage).plot,
        )


def rows_page(
    trained: Trained, digest: Digest, subject: str, coverage: float | None, verdict: list[Point]
) -> Page:
    """`coverage` is None if nothing was predicted. `verdict` is what else is known of the batch."""
    model, sample = trained.model, digest.sample
    assert sample is not None
    headline = "There are too few training rows to tell which new rows to trust."
    points = [*verdict]
    if trained.test.can_flag:
        headline = answer.headline(digest)
        points[:0] = answer.flags(digest, trained.test.alpha, coverage)
    drawn = list(_support(trained, digest, sample))
    if coverage is not None and isinstance(model, SurefootRegressor):
        drawn[1:1] = _predictions(model, trained.target, digest, sample, coverage)
    if digest.covered.any():
        known, held = digest.covered.sum(axis=1).astype(np.int64)
        lead = f"{answer.percent(held / known).capitalize()} of the intervals held."
        text = f"That is {held:,} of the {known:,} whose target is in the new file."
        points.append(Point(lead, text))
    points += trained.points()
    return Page(subject, headline, points, drawn, flagged_rows(trained, digest))
