"""The limits of the target: as given, or as the training values show them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.response import refuse_rows
from surefoot.errors import InputError

FEWEST_AT_A_LIMIT = 3
LONGEST_SCALE = 10  # ratings run to this at most


def _crowds(values: Floats, limit: float) -> bool:
    """Whether values press against a limit above them, and none passes it."""
    n_close, room = np.count_nonzero(values >= 0.9 * limit), limit - values.max()
    enough = n_close >= max(FEWEST_AT_A_LIMIT, 0.03 * len(values))
    return bool(enough and 0 <= room <= values.max() - np.quantile(values, 0.9))


def _is_scale(distinct: Floats) -> bool:
    """Whether the values look like the points of a rating: a few, in steps of a half or one."""
    steps = np.unique(np.diff(distinct))
    return bool(np.abs(distinct).max() <= LONGEST_SCALE and steps.tolist() in ([0.5], [1]))


def _stops_short(distinct: Floats, counts: Ints) -> bool:
    """Whether the last value is a limit: rows pile up on it, or a rating ends there.

    If the counts went on falling as they do, the next value would have had `last^2 / before`.
    """
    before, last = counts[-2:]
    piled = last >= max(5 * before, 0.01 * counts.sum())
    return bool(piled or (_is_scale(distinct) and last**2 / before >= FEWEST_AT_A_LIMIT))


@dataclass(frozen=True)
class Bounds:
    """`notes` says how any limit was read from the data."""

    low: float
    high: float
    notes: tuple[str, ...] = ()

    @classmethod
    def given(cls, bounds: Any, y: Floats, counted: Bools) -> "Bounds":
        try:
            low, high = bounds
            low, high = (
                float(-np.inf if low is None else low),
                float(np.inf if high is None else high),
            )
        except (TypeError, ValueError):
            low = high = np.nan
        if not low < high or isinstance(bounds, str):
            raise InputError(
                "bounds must be a lower and a higher number, such as (0, 100). Either may be "
                f"None for no limit. It was {bounds!r}."
            )
        rule = f"That is outside the bounds, {low:g} to {high:g}."
        refuse_rows(((y < low) | (y > high)) & counted, y, "The target", rule)
        return cls(low, high)

    @classmethod
    def of_sign(cls, y: Floats, allow_negative: bool) -> "Bounds":
        if y.min() >= 0 and not allow_negative:
            note = "The target is never negative in training, so no bound is either"
            return cls(0.0, np.inf, (f"{note} (allow_negative=True lifts that).",))
        if y.min() < 0 and y.max() <= 0:
            note = "The target is never positive in training, so no bound is either"
            return cls(-np.inf, 0.0, (f"{note} (bounds= sets other limits).",))
        return cls(-np.inf, np.inf)

    @classmethod
    def read(cls, y: Floats, allow_negative: bool) -> "Bounds":
        """Zero; 1 or 100 for a share; the ends of a rating; and any end that rows pile up on."""
        signed = cls.of_sign(y, allow_negative)
        (distinct, counts), low, high = np.unique(y, return_counts=True), signed.low, signed.high
        if len(distinct) < 2:
            return signed
        least, most = float(distinct[0]), float(distinct[-1])
        if least >= 0:
            high = next((limit for limit in (1.0, 100.0) if _crowds(y, limit)), high)
        if most <= 0:
            low = next((-limit for limit in (1.0, 100.0) if _crowds(-y, limit)), low)
        if _stops_short(distinct, counts):
            high = most
        rated_from_one = high == most and least == 1 and _is_scale(distinct)
        if rated_from_one or _stops_short(-distinct[::-1], counts[::-1]):
            low = least
        low = -np.inf if allow_negative else low
        found = [f"at least {low:g}"] * (low != signed.low) + [f"at most {high:g}"] * (
            high != signed.high
        )
        if not found:
            return signed
        note = (
            f"The target is taken to be {' and '.join(found)}, as the training values crowd "
            "against that (bounds= sets other limits)."
        )
        kept = (low, high)[signed.high == 0] == 0
        return cls(low, high, (*(signed.notes if kept else ()), note))
