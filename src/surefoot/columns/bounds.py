"""The limits of the target: as given, or as the training values show them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import pdtrc

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.response import refuse_rows
from surefoot.errors import InputError

FEWEST_AT_A_LIMIT = 3
LONGEST_SCALE = 10  # ratings run to this at most
PILED = " If values beyond it were only recorded as that value, give them as censored=."


def _crowds(values: Floats, limit: float) -> bool:
    """Whether values press against a limit above them, and none passes it."""
    n_close = np.count_nonzero(values >= 0.9 * limit)
    enough = n_close >= max(FEWEST_AT_A_LIMIT, 0.03 * len(values))
    return bool(enough and 0 <= limit - values.max() <= values.max() - np.quantile(values, 0.9))


def _is_piled(y: Floats, limit: float) -> bool:
    """Whether values lie on a limit or thicken towards it, unlike a trend on its way through."""
    on_it = np.count_nonzero(y == limit) >= max(FEWEST_AT_A_LIMIT, 0.05 * len(y))
    beside_it = np.count_nonzero(np.abs(y - limit) < np.ptp(y) / 20) >= 2 + 0.15 * len(y)
    return bool(on_it or beside_it)


def _is_scale(distinct: Floats) -> bool:
    """Whether the values look like the points of a rating: a few, in steps of a half or one."""
    steps = np.unique(np.diff(distinct))
    return bool(np.abs(distinct).max() <= LONGEST_SCALE and steps.tolist() in ([0.5], [1]))


def _stops_short(distinct: Floats, counts: Ints) -> bool:
    """Whether the last value is a limit: rows pile up on it, or a rating ends there.

    If the counts went on falling as they do, the next value would have had `last^2 / before`.
    Small counts often lack that many by chance. So they must lack far more, unless they end where
    ratings usually do and a Poisson law would have gone further.
    """
    before, last = counts[-2:]
    if last >= max(5 * before, 0.01 * counts.sum(), 10 * _is_scale(distinct)):
        return True
    further = counts.sum() * pdtrc(abs(distinct[-1]), abs(np.average(distinct, weights=counts)))
    is_usual = distinct[-1] <= 0 or (distinct[-1] in (5, 7, 10) and further >= 4)
    needed = FEWEST_AT_A_LIMIT if is_usual and distinct[0] != 0 else 6 * min(len(distinct), 4)
    return bool(_is_scale(distinct) and last * min(last / before, 1) >= needed)


@dataclass(frozen=True)
class Bounds:
    """Limits that are not `certain` were guessed, and `notes` says how.

    One is `firm` if it is certain, or rows pile up on it.
    """

    low: float
    high: float
    firm: tuple[bool, bool] = (False, False)
    notes: tuple[str, ...] = ()
    certain: bool = False

    @classmethod
    def given(cls, bounds: Any) -> "Bounds":
        try:
            low, high = bounds
            low = float(-np.inf if low is None else low)
            high = float(np.inf if high is None else high)
        except (TypeError, ValueError):
            low = high = np.nan
        if not low < high or isinstance(bounds, str):
            raise InputError(
                "bounds must be a lower and a higher number, such as (0, 100). Either may be "
                f"None for no limit. It was {bounds!r}."
            )
        return cls(low, high, (True, True), certain=True)

    def check(self, y: Floats, counted: Bools) -> None:
        rule = f"That is outside the bounds, {self.low:g} to {self.high:g}."
        refuse_rows(((y < self.low) | (y > self.high)) & counted, y, "The target", rule)

    @classmethod
    def of_sign(cls, y: Floats, allow_negative: bool) -> "Bounds":
        if y.min() >= 0 and not allow_negative:
            note = "The target is never negative in training, so it is taken to be at least 0"
            note += " (allow_negative=True lifts that)."
            return cls(0.0, np.inf, (_is_piled(y, 0), False), (note,))
        if y.min() < 0 and y.max() <= 0:
            note = "The target is never positive in training, so it is taken to be at most 0"
            note += " (bounds= sets other limits)."
            return cls(-np.inf, 0.0, (False, _is_piled(y, 0)), (note,))
        return cls(-np.inf, np.inf)

    @classmethod
    def read(cls, y: Floats, allow_negative: bool) -> "Bounds":
        """Zero; 1 or 100 for a share; the ends of a rating; and any end that rows pile up on."""
        signed = cls.of_sign(y, allow_negative)
        distinct, counts = np.unique(y, return_counts=True)
        if len(distinct) < 2:
            return signed
        low, high = signed.low, signed.high
        least, most = float(distinct[0]), float(distinct[-1])
        if least >= 0 and not _is_scale(distinct):
            high = next((limit for limit in (1.0, 100.0) if _crowds(y, limit)), high)
        if most <= 0 and not _is_scale(distinct):
            low = next((-limit for limit in (1.0, 100.0) if _crowds(-y, limit)), low)
        firm_low, firm_high = _is_piled(y, low), _is_piled(y, high)
        if _stops_short(distinct, counts):
            high, firm_high = most, True
        rated_from_one = high == most and least == 1 and _is_scale(distinct)
        if rated_from_one or _stops_short(-distinct[::-1], counts[::-1]):
            low, firm_low = least, True
        if allow_negative:
            low = -np.inf
        found = [f"at least {low:g}"] * (low != signed.low)
        found += [f"at most {high:g}"] * (high != signed.high)
        notes = signed.notes if 0 in (low, high) else ()
        is_piled = (high == most and firm_high) or (low == least != 0 and firm_low)
        if found:
            notes += (
                f"The target is taken to be {' and '.join(found)}, as the training values crowd "
                f"against that (bounds= sets other limits).{PILED * is_piled}",
            )
        return cls(low, high, (firm_low, firm_high), notes)
