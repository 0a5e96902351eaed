"""How the intervals did, once the outcomes are known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from surefoot.answers.segments import Division, by_column, by_period, by_prediction
from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.cells import DATE
from surefoot.errors import InputError
from surefoot.folds.copies import row_codes, with_copies_joined
from surefoot.folds.groups import group_sizes
from surefoot.folds.ties import shared_covariances
from surefoot.sparsity.estimator import SparsityTest
from surefoot.targets.target import Target
from surefoot.wording import clipped, count, short

FEWEST_ROWS, MOST_COLUMNS, MOST_WORDED = 10, 100, 8
TOO_WIDE = 0.33  # 95% limits on the coverage, as from fewer than about 15 outcomes
UNDECIDED = "There are too few outcomes to tell whether the intervals hold."
LIMITS, EVERY = 0.95, ("(all)", "rows")
# The chances of a false finding, overall and in any segment or period.
OVERALL_LEVEL, PARTS_LEVEL = 0.015, 0.035
# A sound model's coverage in a segment is itself a little off, as it was calibrated on so many
# rows: half of those that were left out there, within these limits.
LEAST_CALIBRATED, MOST_CALIBRATED = 100, 400


def segment_name(column: str, segment: str) -> str:
    if column == "(flag)":
        return "rows that are " + segment
    return f"{'predictions of' if column == '(prediction)' else clipped(column)} {clipped(segment)}"


class Audited(NamedTuple):
    """Encoded rows whose target is known, with what was said of them."""

    rows: Floats
    y: Floats
    means: Floats
    lower: Floats
    upper: Floats
    flagged: Bools
    groups: Ints
    censored: Bools  # `y` is then a draw from beyond the limit


@dataclass(frozen=True, repr=False)
class Audit:
    """Print it for the findings in words.

    Attributes
    ----------
    overall : Series
        rows, coverage, width and bias. The bias is the mean of the prediction less the outcome.
        `coverage_low`, `coverage_high`, `bias_low` and `bias_high` are 95% limits. `p_value` is the
        chance of so little coverage from a sound model, and `failed` whether that is a finding.
    segments : DataFrame
        The same, indexed by column and segment. The fifths of the prediction, and the rows that
        were flagged or not, are segments too.
    periods : DataFrame
        The same for each day, week, month or year. It is empty if no column holds dates.
    n_censored : int
        How many outcomes were only limits.
    """

    target: str
    coverage: float
    overall: pd.Series
    segments: pd.DataFrame
    periods: pd.DataFrame
    n_censored: int = 0

    @property
    def table(self) -> pd.DataFrame:
        """All the rows, then the periods, then the segments."""
        whole = pd.DataFrame([self.overall.to_dict()], pd.MultiIndex.from_tuples([EVERY]))
        periods = pd.concat({self.periods.index.name: self.periods})
        found = pd.concat([whole, *(part for part in (periods, self.segments) if len(part))])
        return found.rename_axis(["column", "segment"])

    @property
    def findings(self) -> pd.DataFrame:
        """All that fails beyond chance, the surest first. A sound model has any 5% of the time."""
        return self.table.query("failed").sort_values("p_value", kind="stable")

    @property
    def is_undecided(self) -> bool:
        """Whether nothing failed only because there are too few outcomes for anything to."""
        own = self.overall
        return bool(self.findings.empty and own["coverage_high"] - own["coverage_low"] > TOO_WIDE)

    def summary(self) -> str:
        own = self.overall
        lean = "too high" if own["bias"] > 0 else "too low"
        bias = f" Predictions were {short(abs(own['bias']))} {lean} on average."
        limits = (
            f" {self.n_censored:,} were censored. Where a limit does not settle whether the "
            "interval held, the model's own chance does, so a fault is harder to find."
        )
        return (
            f"The {100 * self.coverage:g}% intervals of {clipped(self.target)} held "
            f"{own['coverage']:.1%} of {count(own['rows'], 'outcome')} (95% limits "
            f"{own['coverage_low']:.0%} to {own['coverage_high']:.0%}), at a mean width of "
            f"{short(own['width'])}.{bias * bool(own['bias_low'] > 0 or own['bias_high'] < 0)}"
            f"{limits * bool(self.n_censored)}"
        )

    def failures(self) -> list[str]:
        """The findings in segments and periods, in words."""
        found = self.table[1:].query("failed").sort_values("p_value", kind="stable")
        lines = [
            f"{segment_name(column, segment)}: held {own['coverage']:.0%} of "
            f"{count(own['rows'], 'row')}, with predictions {short(abs(own['bias']))} too "
            f"{'high' if own['bias'] > 0 else 'low'} on average"
            for (column, segment), own in zip(
                found.index, found[:MOST_WORDED].to_dict("records"), strict=False
            )
        ]
        return lines + [f"and {len(found) - len(lines):,} more"] * (len(found) > len(lines))

    def __repr__(self) -> str:
        lines = [self.summary(), *["That is too few to be chance."] * bool(self.overall["failed"])]
        if failures := self.failures():
            return "\n".join(
                [*lines, "They failed beyond chance in:", *(f"  {f}" for f in failures)]
            )
        last = UNDECIDED if self.is_undecided else "No segment or period failed beyond chance."
        return "\n".join([*lines, last])


class _Judge:
    """Rows of one group, or of one time, miss together, and so count as fewer."""

    def __init__(
        self, target: Target, table: Floats, seen: Audited, coverage: float, time: int | None
    ) -> None:
        self.seen, self.coverage, record = seen, coverage, target.record
        self.hits, self.errors = (
            (seen.lower <= seen.y) & (seen.y <= seen.upper),
            seen.means - seen.y,
        )
        self.n_calibrated = len(np.unique(record.groups))
        self.ties = [with_copies_joined(seen.rows, seen.y, seen.groups)]
        self.hits_shared = self._shared(1.0 * self.hits, self.ties)
        if time is not None:
            # These outcomes would take a failed period for an ordinary one, so old ones are asked.
            old = 1.0 * (np.abs(2 * record.ranks - 1) <= coverage)
            shared = self._shared(old, [row_codes(table[record.rows][:, [time]])])
            self.hits_shared = np.append(
                self.hits_shared, shared * np.isfinite(table[:, time]).any()
            )
            self.ties.append(row_codes(seen.rows[:, [time]]))
        self.errors_shared = self._shared(self.errors, self.ties)

    @staticmethod
    def _shared(values: Floats, ties: list[Ints]) -> Floats:
        standard = (values - values.mean()) / (values.std() or 1)
        return np.minimum(shared_covariances(standard, ties), 1)

    def __call__(self, division: Division) -> pd.DataFrame:
        (numbers, names), seen = division, self.seen
        values = {"hits": self.hits, "width": seen.upper - seen.lower, "errors": self.errors}
        parts = pd.DataFrame(values).groupby(numbers)
        n, (coverage, width, bias) = parts.size().to_numpy(), parts.mean().to_numpy().T
        # For each kind of tie, how many others of its segment a row is tied to.
        others = np.array(
            [
                pd.Series(group_sizes(both) - 1).groupby(numbers).mean()
                for both in (row_codes(np.column_stack([numbers, tie])) for tie in self.ties)
            ]
        )
        worth = n / (1 + self.hits_shared @ others)
        held, missed, tail = worth * coverage, worth * (1 - coverage), (1 - LIMITS) / 2
        calibrated = np.clip(
            self.n_calibrated * n / len(seen.y) / 2, LEAST_CALIBRATED, MOST_CALIBRATED
        )
        calibrated = np.minimum(calibrated, self.n_calibrated)
        true = stats.beta.ppf(
            (np.arange(200)[:, None] + 0.5) / 200,
            calibrated * self.coverage,
            calibrated * (1 - self.coverage),
        )
        # A binomial tail, in the form that takes counts that are not whole.
        p_values = stats.beta.sf(true, held + 1, np.maximum(missed, 1e-9)).mean(axis=0)
        free = np.maximum(n / (1 + self.errors_shared @ others), 1 + 1e-9)
        reach = (
            stats.t.isf(tail, np.maximum(free - 1, 1))
            * parts["errors"].std().to_numpy()
            / np.sqrt(free)
        )
        exact = 1 - pd.Series(seen.censored).groupby(numbers).mean().to_numpy()
        p_values = np.where(missed > 0, p_values, 1)
        held, missed = exact * held, exact * missed  # Draws must not narrow the limits.
        found = {
            "rows": n, "coverage": coverage,
            "coverage_low": np.nan_to_num(stats.beta.ppf(tail, held, missed + 1)),
            "coverage_high": np.nan_to_num(stats.beta.isf(tail, held + 1, missed), nan=1),
            "width": width, "bias": bias, "bias_low": bias - reach, "bias_high": bias + reach,
            "p_value": p_values,
        }  # fmt: skip
        return pd.DataFrame(found, [names[k] for k in parts.size().index])


def _divisions(
    target: Target, test: SparsityTest, seen: Audited, time: int | None
) -> Iterator[tuple[str, Division]]:
    yield "(prediction)", by_prediction(seen.means)
    yield "(flag)", (seen.flagged.astype(np.int64), ["not flagged", "flagged"])
    for j in np.argsort(-target.importances, kind="stable")[:MOST_COLUMNS].tolist():
        if j != time and j not in test.columns_.texts:
            yield test.columns_.names[j], by_column(test.columns_, j, seen.rows[:, j])


def clock(target: Target, test: SparsityTest) -> int | None:
    """The time column, or else the date column that matters most."""
    ranked = np.argsort(-target.importances, kind="stable").tolist()
    dates = (j for j in ranked if test.columns_.kinds[j] == DATE)
    return next(dates, None) if target.roles.time is None else target.roles.time


def audit(
    target: Target, test: SparsityTest, seen: Audited, coverage: float, n_audits: int
) -> Audit:
    """Rows whose target is missing are left out. `n_audits` share the chance of a false finding."""
    seen = Audited._make(values[~np.isnan(seen.y)] for values in seen)
    if not len(seen.y):
        raise InputError(f"No row has a known {target.name}, so there is nothing to audit.")
    time, columns = clock(target, test), test.columns_
    judge = _Judge(target, test.rows_, seen, coverage, time)
    overall = judge((np.zeros(len(seen.y), np.int64), ["all"]))
    named = [*_divisions(target, test, seen, time)]
    segments = pd.concat(
        [judge(division) for _, division in named],
        keys=[name for name, _ in named],
        names=["column", "segment"],
    )
    segments = segments[segments["rows"].between(FEWEST_ROWS, len(seen.y) - 1)]
    periods = overall[:0]
    if time is not None:
        periods = judge(by_period(columns, time, seen.rows[:, time], test.rows_[:, time]))
        periods = periods.rename_axis(columns.names[time])
    level = PARTS_LEVEL / n_audits / max(len(segments) + len(periods), 1)
    overall["failed"] = overall["p_value"] < OVERALL_LEVEL / n_audits
    segments, periods = (
        part.assign(failed=part["p_value"] < level) for part in (segments, periods)
    )
    overall = overall.astype(object).iloc[0]
    return Audit(target.name, coverage, overall, segments, periods, int(seen.censored.sum()))
