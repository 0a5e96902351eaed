"""The short account on standard error: what was used, what was left out, what was found."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from surefoot.files.cells import durations
from surefoot.files.training import Training
from surefoot.targets.new_rows import prefixes
from surefoot.wording import count, label_text, short

if TYPE_CHECKING:
    from surefoot.sparsity.estimator import SparsityTest

_USES = {
    "number": "Numbers",
    "date": "Dates",
    "category": "Categories",
    "text": "Free text",
    "event": "Events",
    "group": "Groups",
    "weight": "Weights",
    "identifier": "Not used, identifiers",
    "empty": "Not used, empty",
    "ignored": "Not used, ignored",
    "unmapped": "Not used, as the raster has no such band",
}
_UNITS = {"%": "12% is read as 0.12", durations.UNIT: "in days: 12:00 is read as 0.5"}
_LISTED = 30
_ONLY_LATER = r"^([^;]+) = [^;=]+ is after the training range [^;]+$"


def describe_training(training: Training, one_sheet: bool) -> Iterator[str]:
    targets = [_described(name, training) for name in training.schema.targets]
    aim = f", with target{'s' * (len(targets) > 1)} {', '.join(targets)}" * bool(targets)
    yield f"Trained on {count(len(training.X), 'row')}{aim}."
    if training.rows_without_target and not one_sheet:
        yield f"Left out {count(training.rows_without_target, 'training row')} without a target."
    for kind, use in _USES.items():
        names = [name for name, own in training.schema.kinds.items() if own == kind]
        if names:
            more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
            listed = ", ".join(_described(name, training) for name in names[:_LISTED])
            advice = " (--number, --category or --text uses one)" * (kind == "identifier")
            yield f"  {use}: {listed}{more}{advice}"


def _described(name: str, training: Training) -> str:
    details = []
    if name in training.schema.categories:
        details.append(count(len(training.schema.categories[name]), "value"))
    if unit := training.schema.units.get(name):
        details.append(_UNITS.get(unit, f"in {unit}"))
    if name == training.time_column:
        details.append("the time")
    if name == training.schema.exposure:
        details.append("the exposure")
    table = training.X if name in training.X else training.targets
    if name in table and (missing := int(table[name].isna().sum())):
        details.append(count(missing, "missing value"))
    return f"{name} ({', '.join(details)})" if details else name


class Tally:
    """Counts over the new rows. Each array ends in those of unflagged rows, then of flagged rows.

    `targets` are the names of those that are predicted.
    """

    def __init__(self, targets: list[str]) -> None:
        self.targets, self.rows = targets, np.zeros(2, int)
        self.with_target, self.covered = np.zeros((2, len(targets), 2), int)
        self.complete, self.all_covered, self.n_censored = 0, 0, 0
        # Rows whose only reason is a date after the training range, by its column.
        self.only_later = Counter[str]()

    def add(self, results: pd.DataFrame, y: np.ndarray | None, marks: np.ndarray | None) -> None:
        flagged = results["flagged"].to_numpy(int)
        self.rows += np.bincount(flagged, minlength=2)
        reasons = results["reason"][flagged == 1]
        self.only_later.update(reasons.str.extract(_ONLY_LATER, expand=False).dropna())
        if y is not None:
            lower, upper = (
                results[[own + end for own in prefixes(self.targets)]].to_numpy()
                for end in ("lower", "upper")
            )
            inside, kinds = (lower <= y) & (y <= upper), np.eye(2, dtype=int)[flagged]
            self.with_target += ~np.isnan(y).T @ kinds
            self.covered += inside.T @ kinds
            self.n_censored += 0 if marks is None else int(np.sum((marks != 0) & ~np.isnan(y)))
            self.complete += int((~np.isnan(y)).all(axis=1).sum())
            self.all_covered += int(inside.all(axis=1).sum())

    def describe_flags(self, test: "SparsityTest") -> str:
        flagged, rows, alpha = int(self.rows[1]), int(self.rows.sum()), test.alpha
        if not test.can_flag:
            return f"{count(rows, 'new row')} went untested."
        return (
            f"Flagged {flagged:,} of {count(rows, 'new row')} ({flagged / rows:.1%}) as unlike the "
            f"training rows. About {alpha * 100:g}% of ordinary rows are flagged by chance."
        )

    def suggest_time(self) -> Iterator[str]:
        for name, n_rows in self.only_later.most_common(1):
            if 4 * n_rows > self.rows.sum():
                yield (
                    f"Many new rows are flagged only because {name} is later than in training. "
                    f"If that is as expected, give --time {name!r}."
                )

    def describe_coverage(self, coverage: float) -> Iterator[str]:
        for k, kind in np.argwhere(self.with_target).tolist():
            seen, covered = self.with_target[k, kind], self.covered[k, kind]
            name = self.targets[k] if len(self.targets) > 1 else "the target"
            yield (
                f"The {coverage * 100:g}% intervals cover {name} in {covered:,} of "
                f"{count(seen, ('unflagged row', 'flagged row')[kind])} ({covered / seen:.1%})."
            )
        if self.n_censored:
            yield (
                f"Of those outcomes, {self.n_censored:,} are censored. Where a limit does not "
                "settle whether the interval held, the model's own chance does."
            )
        if len(self.targets) > 1 and self.complete:
            yield (
                f"They cover all the targets together in {self.all_covered:,} of "
                f"{count(self.complete, 'row')} ({self.all_covered / self.complete:.1%})."
            )


def describe_totals(table: pd.DataFrame, targets: list[str], coverage: float) -> Iterator[str]:
    """The totals of `Answering`, a line for each."""
    by = table.columns[0]
    for label, *values in table.itertuples(index=False):
        which = "" if label == "total" else f" for {by} {label_text(label)}"
        for k, name in enumerate(targets):
            mean, lower, upper = map(short, values[3 * k : 3 * k + 3])
            yield (
                f"Total {name}{which}: {mean}, and from {lower} to {upper} with {coverage * 100:g}%"
                f" coverage ({count(values[-2], 'row')}, {values[-1]:,} flagged)."
            )
