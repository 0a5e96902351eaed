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
from surefoot.report.audits import audit_pictures, held
from surefoot.report.curves import series_charts
from surefoot.report.digest import Digest, Kept, of_target
from surefoot.report.maps import maps
from surefoot.report.page import Page, Picture
from surefoot.report.pictures import picture
from surefoot.report.points import Point
from surefoot.report.review import Review
from surefoot.report.timeline import timeline
from surefoot.report.totals import totals_listing, totals_pictures
from surefoot.report.trained import Trained
from surefoot.sparsity.reasons import BEYOND, GAP
from surefoot.wording import clipped

MOST_INTERVALS, MOST_TARGETS = 100, 4


def _drawn(kept: Kept, digest: Digest) -> str:
    if len(kept) == digest.n_rows:
        return ""
    return f" A random {len(kept):,} of the {digest.n_rows:,} new rows are drawn."


def _support(trained: Trained, digest: Digest, sample: Kept) -> Iterator[Picture]:
    """Where the new rows lie, in a column that flags many of them if there is one."""
    model, test = trained.model, trained.test
    ranked, blame = ranked_columns(test.columns_, test.rows_, test.relevance_), Counter[str]()
    apart = [*test.reference_.located, *test.reference_.hidden]  # These are not judged as columns.
    ranked = [j for j in ranked if j not in apart]
    for (kind, name), rows in digest.causes.items():
        blame[name] += rows if kind in (BEYOND, GAP) else 0  # Other kinds have no place to draw.
    ranked_first = sorted(ranked, key=lambda j: -blame[test.columns_.names[j]])[:1]
    pair = list(dict.fromkeys([*ranked_first, *ranked]))[:2]
    if len(pair) == 2 and not test.reference_.is_made_up:
        yield picture(
            "Where the new rows lie",
            "Hatching marks where these two columns have few training rows. A row outside it can "
            "be flagged for other columns. One far beyond the map is on its edge."
            + _drawn(sample, digest),
            lambda ax: SparsityMapDisplay.from_estimator(
                model, pair, X_new=sample.X, holes=test.find_holes(among=pair), ax=ax
            ),
        )
    for j in [j for j in pair[:1] if not test.columns_.n_categories[j]]:
        new = model.columns_.encode(sample.X)[:, j]
        yield pictures.spread(Scale.of(test.columns_, j), test.rows_[:, j], new)


def _predictions(
    model: SurefootRegressor, k: int, digest: Digest, sample: Kept, coverage: float
) -> Iterator[Picture]:
    target, prefix, rows = model.targets_[k], digest.prefixes[k], model.sparsity_test_.rows_
    few, name = sample.least(" lot", MOST_INTERVALS), target.name
    yield picture(
        "Predictions and their intervals",
        f"Each line is one row's {100 * coverage:.3g}% interval.{_drawn(few, digest)}",
        lambda ax: IntervalsDisplay.from_predictions(
            of_target(few.results, prefix), few.results[f" {prefix}actual"].rename(name), ax=ax
        ),
    )
    if rows.shape[1] == 1 and ranked_columns(model.columns_, rows, None):
        known, own = ~np.isnan(target.y), model.for_target(name)
        X, y = model.columns_.decode(rows[known]), pd.Series(target.y[known], name=name)
        yield picture(
            "The fit",
            "A new row in a hatched part is flagged.",
            lambda ax: BandDisplay.from_estimator(own, X, y, coverage=coverage, ax=ax),
        )
    yield pictures.left_out(target.left_out.y, target.left_out.means, name)
    if digest.covered[k].any():
        yield picture(
            "How often the intervals held" + f": {clipped(name)}" * bool(prefix),
            "For the new rows whose target is known. Lines are 95% limits for each share.",
            CoverageDisplay(coverage_table(digest.covered[k]), coverage).plot,
        )


def check_page(
    trained: Trained,
    digest: Digest,
    subject: str,
    warnings: list[Point],
    coverage: float | None = None,
) -> Page:
    """The flags alone. The headline is the first of any `warnings`."""
    assert digest.sample is not None
    headline, points = (
        "There are too few training rows to tell which new rows to trust.",
        [*warnings],
    )
    if trained.test.can_flag:
        headline = answer.headline(digest)
        points += answer.flags(digest, trained.test.alpha, coverage, bool(warnings))
    drawn = [*maps(digest, ["flagged"]), *_support(trained, digest, digest.sample)]
    return Page(subject, warnings[0].lead if warnings else headline, points, drawn, [])


def predict_page(
    trained: Trained, digest: Digest, subject: str, review: Review, totals: pd.DataFrame | None
) -> Page:
    model, sample = review.model, digest.sample
    assert sample is not None
    page = check_page(trained, digest, subject, review.warnings, review.coverage)
    page.points += [held(audit) for audit in review.audits if audit.findings.empty]
    shown, audits = range(min(len(model.targets_), MOST_TARGETS)), review.audits[:MOST_TARGETS]
    page.charts = [
        chart
        for k in shown
        for chart in series_charts(
            model, model.targets_[k], digest.prefixes[k], digest, review.coverage
        )
    ]
    at = int(bool(review.warnings) and 4 * digest.n_flagged > digest.n_rows)
    page.pictures[at:at] = [
        own for k in shown for own in _predictions(model, k, digest, sample, review.coverage)
    ]
    failed = [audit for audit in audits if len(audit.findings)]
    page.pictures[:0] = [
        *(own for audit in failed for own in audit_pictures(audit)),
        *(
            own
            for k in shown
            for own in maps(
                digest, ["prediction", "width"], digest.prefixes[k], model.targets_[k].name
            )
        ),
        *(
            own
            for k in shown
            for own in timeline(model, model.targets_[k], digest.prefixes[k], digest)
        ),
        *(() if totals is None else totals_pictures(totals, model.target_names_[:MOST_TARGETS])),
    ]
    if totals is not None:
        page.listings.append(totals_listing(totals, model.target_names_))
    return page
