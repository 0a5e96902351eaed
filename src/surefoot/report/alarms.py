"""What a reader must hear first: evidence that the answer is not to be taken as it stands."""

from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np

from surefoot.answers.audit import Audit, segment_name
from surefoot.arrays import Floats
from surefoot.columns.encoding import Columns
from surefoot.evaluation.leaks import leaking_columns
from surefoot.model import SurefootRegressor
from surefoot.notes import WARNING, Note
from surefoot.report.points import Point, percent
from surefoot.series.naive import seasonal_naive
from surefoot.series.panel import Panel
from surefoot.sparsity.batch import BatchVerdict
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.target import Target
from surefoot.wording import clipped, count, short

MOST_NAMED = 5
NO_BETTER = 0.95  # of the error of guessing


def failed_coverage(audit: Audit) -> Iterator[Point]:
    name, aim, own = clipped(audit.target), f"{100 * audit.coverage:.3g}%", audit.overall
    if own["failed"]:
        yield Point(
            f"Only {percent(own['coverage'])} of the {aim} intervals of {name} held.",
            "That is too few to be chance, so do not rely on them. See whether the outcomes are "
            "measured as they were in training. If things have changed, take them in with surefoot "
            "update, or fit again on recent rows.",
            (audit.summary(),),
            warning=True,
        )
    elif failures := audit.failures():
        (column, segment), n_more = audit.findings.index[0], len(audit.findings) - 1
        more = f", and in {n_more:,} more" * bool(n_more)
        yield Point(
            f"The intervals of {name} failed for {segment_name(column, segment)}{more}.",
            f"Overall {percent(own['coverage'])} held, against an aim of {aim}. Do not rely on "
            "them for such rows. Look for what is different there, and take these outcomes in with "
            "surefoot update, or fit again.",
            tuple(failures),
            warning=True,
        )


def shifted_batch(verdict: BatchVerdict, test: SparsityTest) -> Iterator[Point]:
    """Later rows differ in their season, so in time only the flags count.

    Any map reaches beyond its samples, so there the flags are a warning only if most rows have one.
    """
    is_map = test.reference_.location is not None
    is_usual = is_map and 2 * verdict.n_flagged <= verdict.n_rows
    if (verdict.too_many_flagged and not is_usual) or (verdict.shifts and test.period_ is None):
        flags = (
            f"{verdict.n_flagged:,} of {verdict.n_rows:,} are flagged, where chance would flag "
            f"about {verdict.n_expected:,.0f}. "
        )
        title, advice = (
            "The new rows differ from the training rows.",
            "See whether a unit, an instrument or the way of recording has changed. If the rows "
            "are right, measure some of them and add those to the training rows.",
        )
        if is_map and not verdict.shifts:
            title = "The samples support less than half of the map."
            advice = "Take more samples in the flagged area. surefoot suggest says where."
        yield Point(
            title,
            flags * verdict.too_many_flagged + advice,
            tuple(f"Column {shift}." for shift in verdict.shifts[:MOST_NAMED]),
            warning=True,
        )


def leaks(
    columns: Columns, rows: Floats, y: Floats, name: str, hidden: Collection[int | None] = ()
) -> Iterator[Point]:
    """A lone predictor is what the model is for, and a `hidden` time or exposure cannot leak."""
    if not (known := ~np.isnan(y)).all():
        rows, y = rows[known], y[known]
    found = leaking_columns(rows, columns.n_categories, y) if rows.shape[1] > 1 else []
    if found := [j for j in found if j not in hidden]:
        names = ", ".join(clipped(columns.names[j]) for j in found[:MOST_NAMED])
        which = "This column" if len(found) == 1 else f"Each of {count(len(found), 'column')}"
        yield Point(
            f"{names} may leak the target.",
            f"{which} alone gives {clipped(name)} almost exactly. If it is worked out from the "
            "target, or known only afterwards, leave it out with --ignore.",
            warning=True,
        )


def accuracy(actual: Floats, predicted: Floats, trained: Floats, name: str) -> Point:
    """Left-out rows' error, against guessing the mean of those `trained` on. It may warn."""
    error, guessing = (
        float(np.sqrt(np.mean((actual - means) ** 2))) for means in (predicted, np.nanmean(trained))
    )
    text = (
        f"On rows left out of the fit, the typical error in {clipped(name)} is {short(error)} "
        f"(root mean square). Always guessing the mean gives {short(guessing)}."
    )
    if np.nanmin(trained) == np.nanmax(trained):
        advice = f"See whether {clipped(name)} is the right column."
        return Point("The target never varies.", advice, warning=True)
    if error > NO_BETTER * guessing:
        text += (
            " The intervals allow for that, but the predictions say little about which rows will "
            "be high or low. To do better, add columns that say more."
        )
        return Point("The model does little or no better than guessing.", text, warning=True)
    return Point(f"The model's error is {percent(1 - error / guessing)} below guessing.", text)


def _beside_the_past(target: Target, panel: Panel) -> Point | None:
    """A series' error against repeating its own past, which is the fair thing to beat."""
    record, rows = target.left_out, target.support.reference.table
    known, naive = (
        np.flatnonzero(~np.isnan(target.y + rows[:, panel.time])),
        np.full(len(record.y), np.nan),
    )
    for fold in np.unique(record.folds):
        held = rows[record.rows[record.folds == fold]]
        past = known[rows[known, panel.time] < np.nanmin(held[:, panel.time], initial=np.inf)]
        if len(past):
            naive[record.folds == fold] = seasonal_naive(panel, rows[past], target.y[past], held)
    if not (both := ~np.isnan(naive)).any():
        return None
    error, plain = (
        float(np.sqrt(np.mean((record.y - own)[both] ** 2))) for own in (record.means, naive)
    )
    rival = "repeating each series' last " + ("season" if panel.frequency.season > 1 else "value")
    text = (
        f"On later rows left out of the fit, the typical error in {clipped(target.name)} is "
        f"{short(error)} (root mean square). For {rival}, it is {short(plain)}."
    )
    if error >= plain:
        return Point("The model does no better than repeating the past.", text)
    return Point(
        f"The model's error is {percent(1 - error / plain)} below repeating the past.", text
    )


def accuracy_of(target: Target) -> Point:
    """As it was fitted. Rows that came by update have their own figure."""
    fitted = target.y[: target.support.reference.n_fitted]
    found = accuracy(target.left_out.y, target.left_out.means, fitted, target.name)
    if not found.warning and target.roles.panel is not None:
        found = _beside_the_past(target, target.roles.panel) or found
    if target.drift is None or not len((history := target.drift.history).rows):
        return found
    error = np.sqrt(np.nanmean((target.y[history.rows] - history.means) ** 2))
    return Point(
        f"Before it was updated, {found.lead[0].lower()}{found.lead[1:].replace(' is ', ' was ')}",
        f"{found.text} On {count(len(history.rows), 'row')} that came by update, the error of that "
        f"fit is {short(error)}.",
        warning=found.warning,
    )


def noted_warnings(notes: list[Note]) -> list[Point]:
    return [
        Point("", own.for_the_command, warning=True) for own in notes if own.severity == WARNING
    ]


def model_warnings(model: SurefootRegressor | SparsityTest, y: dict[str, Floats]) -> list[Point]:
    """`y` has the targets that a sparsity test was given. A regressor has its own."""
    test, noted, poor = model, [], []
    if isinstance(model, SurefootRegressor):
        test, y = model.sparsity_test_, {target.name: target.y for target in model.targets_}
        noted = noted_warnings(model.noted_)
        poor = [point for point in map(accuracy_of, model.targets_) if point.warning]
    assert isinstance(test, SparsityTest)
    found = (
        leaks(test.columns_, test.rows_, own, name, test.reference_.hidden)
        for name, own in y.items()
    )
    return [*noted, *chain(*found), *poor]
