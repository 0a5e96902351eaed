"""Columns of a batch that look shifted or rescaled, as after a change of instrument or unit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import kolmogorov
from scipy.stats import rankdata

from surefoot.arrays import Floats, Ints

LEVELS = np.linspace(0.05, 0.95, 19)
SHIFTED, RESCALED, BOTH, CHANGED = "shifted", "rescaled", "shifted and rescaled", "changed"


@dataclass
class Shift:
    """The batch's values look like `offset + factor * x`, where `x` is drawn as in training.

    If `change` is "changed", no such line explains the difference, and there is no correction.
    """

    column: str
    change: str
    offset: float
    factor: float
    p_value: float  # adjusted for the number of columns

    def __str__(self) -> str:
        how = {
            SHIFTED: f"looks shifted by {self.offset:+.3g}",
            RESCALED: f"looks rescaled by a factor of {self.factor:.3g}",
            BOTH: f"looks rescaled by {self.factor:.3g} and then shifted by {self.offset:+.3g}",
            CHANGED: "is spread differently from training, and no shift or factor explains it",
        }
        return f"{self.column} {how[self.change]}"


def _design_effect(x: Floats, groups: Ints) -> float:
    """How many rows are worth one independent row, given the likeness of rows in a group."""
    codes = np.unique(groups, return_inverse=True)[1]
    if codes.max() == len(x) - 1:
        return 1.0
    ranks = rankdata(x) - (len(x) + 1) / 2
    return max(float((np.bincount(codes, ranks) ** 2).sum() / max(ranks @ ranks, 1e-300)), 1.0)


def difference_p_value(old: Floats, groups: Ints, new: Floats) -> float:
    """The two-sample Kolmogorov-Smirnov test, with new rows grouped as the old ones are."""
    effect, old, new = _design_effect(old, groups), np.sort(old), np.sort(new)
    both = np.concatenate([old, new])
    cdfs = [np.searchsorted(sample, both, side="right") / len(sample) for sample in (old, new)]
    size = 1 / (effect / len(old) + min(effect / len(new), 1))
    return float(kolmogorov(np.sqrt(size) * np.abs(cdfs[0] - cdfs[1]).max()))


def fit_change(old: Floats, new: Floats) -> tuple[str, float, float]:
    """The simplest line that carries the old quantiles to the new: its name, offset and factor."""
    a, b = np.quantile(old, LEVELS), np.quantile(new, LEVELS)
    if np.ptp(b) == 0 < np.ptp(a):
        return CHANGED, 0.0, 1.0
    # Each quantile counts by its precision, or a long tail would settle the line alone.
    steps = np.gradient(a) + np.ptp(a) / len(a) / 10
    weights = 1 / steps**2 if np.ptp(a) else np.ones(len(a))
    weights /= weights.sum()
    lines = [(SHIFTED, float(weights @ (b - a)), 1.0)]
    if weights @ (a * b) > 0:
        lines.append((RESCALED, 0.0, float(weights @ (a * b) / (weights @ (a * a)))))
    if np.ptp(a) == 0:
        return lines[0]

    def mismatch(line: tuple[str, float, float]) -> float:
        misses = (b - line[1]) / line[2] - a
        return float(np.sqrt(weights @ misses**2 / (weights @ (a - weights @ a) ** 2)))

    factor, offset = np.polyfit(a - a[0], b, 1, w=np.sqrt(weights))
    full = (BOTH, float(offset - factor * a[0]), float(factor))
    simple, noise = min(lines, key=mismatch), np.sqrt(1 / len(old) + 1 / len(new))
    best = simple if mismatch(simple) <= mismatch(full) + 2.5 * noise else full
    explained = mismatch(best) <= min(0.1 + 4 * noise, 0.6 * mismatch((CHANGED, 0.0, 1.0)))
    return best if explained else (CHANGED, 0.0, 1.0)


def find_shifts(
    names: list[str], old: Floats, groups: Ints, new: Floats, level: float
) -> list[Shift]:
    """The columns that differ, the clearest first; any is named falsely with chance `level`."""
    shifts = []
    for name, before, now in zip(names, old.T, new.T, strict=True):
        known, now = ~np.isnan(before), now[~np.isnan(now)]
        if known.any() and len(now):
            p = len(names) * difference_p_value(before[known], groups[known], now)
            if p < level:
                shifts.append(Shift(name, *fit_change(before[known], now), p))
    return sorted(shifts, key=lambda shift: shift.p_value)
