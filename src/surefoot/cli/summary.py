"""The short account on standard error: what was used, what was left out, what was found."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from surefoot.files.training import Training
from surefoot.wording import count

if TYPE_CHECKING:
    from surefoot.sparsity.estimator import SparsityTest

_USES = {
    "number": "Numbers",
    "date": "Dates",
    "category": "Categories",
    "group": "Groups",
    "weight": "Weights",
    "identifier": "Not used, identifiers",
    "empty": "Not used, empty",
    "ignored": "Not used, ignored",
}
_LISTED = 30
_ONLY_LATER = r"^([^;]+) = [^;=]+ is after the training range [^;]+$"


def describe_training(training: Training, one_sheet: bool) -> Iterator[str]:
    target = training.schema.target
    aim = "" if target is None else f", with target {_described(target, training)}"
    yield f"Trained on {count(len(training.X), 'row')}{aim}."
    if training.rows_without_target and not one_sheet:
        yield f"Left out {count(training.rows_without_target, 'training row')} without a target."
    for kind, use in _USES.items():
        names = [name for name, own in training.schema.kinds.items() if own == kind]
        if names:
            more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
            listed = ", ".join(_described(name, training) for name in names[:_LISTED])
            advice = " (--number or --category uses one)" * (kind == "identifier")
            yield f"  {use}: {listed}{more}{advice}"


def _described(name: str, training: Training) -> str:
    details = []
    if name in training.schema.categories:
        details.append(count(len(training.schema.categories[name]), "value"))
    if unit := training.schema.units.get(name):
        details.append("12% is read as 0.12" if unit == "%" else f"in {unit}")
    if name == training.time_column:
        details.append("the time")
    if name == training.schema.exposure:
        details.append("the exposure")
    if name in training.X and (missing := int(training.X[name].isna().sum())):
        details.append(count(missing, "missing value"))
    return f"{name} ({', '.join(details)})" if details else name


@dataclass
class Tally:
    """Counts over the new rows. Each array holds those of unflagged rows, then of flagged rows."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(2, int))
    with_target: np.ndarray = field(default_factory=lambda: np.zeros(2, int))
    covered: np.ndarray = field(default_factory=lambda: np.zeros(2, int))
    # Rows whose only reason is a date after the training range, by its column.
    only_later: Counter[str] = field(default_factory=Counter)

    def add(self, results: pd.DataFrame, y: np.ndarray | None) -> None:
        flagged = results["flagged"].to_numpy(int)
        self.rows += np.bincount(flagged, minlength=2)
        reasons = results["reason"][flagged == 1]
        self.only_later.update(reasons.str.extract(_ONLY_LATER, expand=False).dropna())
        if y is not None and "lower" in results:
            inside = (results["lower"].to_numpy() <= y) & (y <= results["upper"].to_numpy())
            self.with_target += np.bincount(flagged[~np.isnan(y)], minlength=2)
            self.covered += np.bincount(flagged[inside], minlength=2)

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
            if 2 * n_rows > self.rows.sum():
                yield (
                    f"Most new rows are flagged only because {name} is later than in training. "
                    f"If that is as expected, give --time {name!r}."
                )

    def describe_coverage(self, coverage: float) -> Iterator[str]:
        for which, seen, covered in zip(
            ("unflagged", "flagged"), self.with_target, self.covered, strict=True
        ):
            if seen:
                yield (
                    f"The {coverage * 100:g}% intervals cover the target in {covered:,} of "
                    f"{count(seen, which + ' row')} ({covered / seen:.1%})."
                )
