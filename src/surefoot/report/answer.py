"""The answer in plain words."""

from collections.abc import Iterator

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.encoding import Columns
from surefoot.evaluation.leaks import leaking_columns
from surefoot.report.digest import Digest
from surefoot.report.page import Point
from surefoot.sparsity.reasons import BEYOND, GAP, MISSING, UNSEEN
from surefoot.wording import clipped, count, short

MOST_CAUSES, MOST_PREDICTORS = 5, 5
CAUSES = {
    BEYOND: "{} is beyond its range in training",
    GAP: "{}, alone or with other columns, falls where training has few rows",
    UNSEEN: "{} has a value, or a pairing of values, that training lacks",
    MISSING: "{} is blank, which is rare or unknown in training",
}


def percent(share: float) -> str:
    """Only none and all are shown as 0% and 100%."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def headline(digest: Digest) -> str:
    n, flagged = digest.n_rows, digest.n_flagged
    if n == 1:
        return f"The new row is {'unlike' if flagged else 'like'} the training data."
    if flagged in (0, n):
        return f"All {n:,} new rows are {'unlike' if flagged else 'like'} the training data."
    return (
        f"{n - flagged:,} of {n:,} new rows {'is' if n - flagged == 1 else 'are'} like the "
        f"training data. Treat the other {flagged:,} with care."
    )


def flags(digest: Digest, alpha: float, coverage: float | None) -> Iterator[Point]:
    """Which rows to trust, which not, and why."""
    n, flagged = digest.n_rows, digest.n_flagged
    if flagged < n:
        text = "The training data has rows like these."
        if coverage is not None:
            text += f" About {100 * coverage:g}% of their intervals should hold the true value."
        yield Point(f"Trust {count(n - flagged, 'row')}.", text)
    if flagged:
        common = digest.causes.most_common(MOST_CAUSES)
        causes = [
            f"{count(rows, 'row')}: {CAUSES[kind].format(clipped(name))}"
            for (kind, name), rows in common
        ]
        if rest := flagged - sum(rows for _, rows in common):
            causes.append(f"{count(rest, 'row')}: other reasons")
        yield Point(
            f"Check {count(flagged, 'flagged row')} ({percent(flagged / n)}).",
            "The training data has few rows like these, so a prediction for them rests on less "
            f"evidence. Chance alone flags about {100 * alpha:g}% of ordinary rows.",
            tuple(causes),
        )


def accuracy(error: float, guessing: float, target: str) -> Point:
    """`error` and `guessing` are root mean squared errors on the same left-out rows."""
    text = (
        f"On rows left out of the fit, the typical error in {clipped(target)} is {short(error)} "
        f"(root mean square). Always guessing the mean gives {short(guessing)}."
    )
    if guessing == 0:
        return Point("The target never varies.", text, warning=True)
    if error > 0.95 * guessing:
        return Point("The model does little or no better than guessing.", text, warning=True)
    return Point(f"The model's error is {percent(1 - error / guessing)} below guessing.", text)


def predictors(
    columns: Columns, rows: Floats, relevance: Floats, y: Floats | None, target: str
) -> Iterator[Point]:
    """Any column that seems to leak the target, and those that matter most."""
    if y is not None and (leaks := leaking_columns(rows, columns.n_categories, y)):
        names = ", ".join(clipped(columns.names[j]) for j in leaks[:MOST_PREDICTORS])
        which = "This column" if len(leaks) == 1 else f"Each of {len(leaks):,} columns"
        yield Point(
            f"{names} may leak the target.",
            f"{which} alone gives {clipped(target)} almost exactly. If it is worked out from the "
            "target, or known only afterwards, leave it out with --ignore.",
            warning=True,
        )
    if np.ptp(relevance) > 0:
        leading = [j for j in np.argsort(-relevance)[:MOST_PREDICTORS] if relevance[j] >= 0.02]
        parts = [f"{clipped(columns.names[j])} ({percent(relevance[j])})" for j in leading]
        if parts:
            yield Point("The predictors that matter most:", f"{', '.join(parts)}.")
