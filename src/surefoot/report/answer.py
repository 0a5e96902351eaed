"""The answer in plain words."""

from collections.abc import Iterator

import numpy as np

from surefoot.arrays import Floats
from surefoot.report.digest import MOST_EXPLAINED, Digest
from surefoot.report.points import Point, percent
from surefoot.sparsity.reasons import BEYOND, GAP, MISSING, STRANGE, UNSEEN
from surefoot.wording import clipped, count

MOST_CAUSES, MOST_PREDICTORS = 5, 5
RELATED = "The columns most related to the target, before any model is fitted:"
CAUSES = {
    BEYOND: "{} is beyond its range in training",
    GAP: "{}, alone or with other columns, falls where training has few rows",
    UNSEEN: "{} has a value, or a pairing of values, that training lacks",
    MISSING: "{} is blank, which is rare or unknown in training",
    STRANGE: "{} is unlike the text in training",
}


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


def flags(digest: Digest, alpha: float, coverage: float | None, warned: bool) -> Iterator[Point]:
    """Which rows to trust, which not, and why. After a warning, nothing is promised."""
    n, flagged = digest.n_rows, digest.n_flagged
    if flagged < n and warned:
        lead = f"{count(n - flagged, 'row')} {'is' if n - flagged == 1 else 'are'} not flagged."
        yield Point(lead, "The training data has rows like these, but heed the warning above.")
    elif flagged < n:
        text = "The training data has rows like these."
        if coverage is not None:
            text += f" About {100 * coverage:g}% of their intervals should hold the true value."
        yield Point(f"Trust {count(n - flagged, 'row')}.", text)
    if flagged:
        about = "About " * (flagged > MOST_EXPLAINED)
        common = digest.causes.most_common(MOST_CAUSES)
        causes = [
            f"{about}{count(rows, 'row')}: {CAUSES[kind].format(clipped(name))}"
            for (kind, name), rows in common
        ]
        if len(common) < len(digest.causes):
            rest = flagged - sum(rows for _, rows in common)
            causes.append(f"{about}{count(rest, 'row')}: other reasons")
        yield Point(
            f"Check {count(flagged, 'flagged row')} ({percent(flagged / n)}).",
            "The training data has few rows like these, so a prediction for them rests on less "
            f"evidence. Chance alone flags about {100 * alpha:g}% of ordinary rows.",
            tuple(causes),
        )


def predictors(names: list[str], shares: Floats, lead: str) -> Iterator[Point]:
    leading = [j for j in np.argsort(-shares)[:MOST_PREDICTORS] if shares[j] >= 0.02]
    if np.ptp(shares) > 0 and leading:
        parts = [f"{clipped(names[j])} ({percent(shares[j])})" for j in leading]
        yield Point(lead, f"{', '.join(parts)}.")
