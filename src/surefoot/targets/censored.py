"""Which of a target's values are only limits, and what stands for them."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.marks import AT_LEAST, AT_MOST, EXACT, spelt_limits
from surefoot.errors import InputError
from surefoot.notes import Note
from surefoot.stored import stored
from surefoot.wording import count, short

FEWEST_EXACT = 3


def check_some_exact(y: Floats, marks: Ints) -> None:
    if marks.any() and len(np.unique(y[marks == EXACT])) < FEWEST_EXACT:
        what = "All the targets are censored"
        if (marks == EXACT).any():
            what = f"The targets that are not censored have fewer than {FEWEST_EXACT} values"
        raise InputError(f"{what}, so nothing shows how large the true values are.")


@stored("censored")
@dataclass(frozen=True)
class Censored:
    """The training rows at `positions` have these `marks`, and count with the values `drawn`."""

    positions: Ints
    marks: Ints
    drawn: Floats

    @classmethod
    def none(cls) -> "Censored":
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    def including(self, marks: Ints, drawn: Floats, first: int = 0) -> "Censored":
        """With more rows, from the position `first` on. One without a value is passed over."""
        at = np.flatnonzero((marks != EXACT) & ~np.isnan(drawn))
        return Censored(
            np.append(self.positions, first + at),
            np.append(self.marks, marks[at]),
            np.append(self.drawn, drawn[at]),
        )

    def known_range(self, given: Floats) -> Floats:
        """Beyond it lies a tail that nothing was seen of. A side without censoring is open."""
        is_cut = np.isin([AT_MOST, AT_LEAST], self.marks)
        least = np.nanmin(np.delete(given, self.positions[self.marks == AT_LEAST]))
        most = np.nanmax(np.delete(given, self.positions[self.marks == AT_MOST]))
        return np.where(is_cut, [least, most], [-np.inf, np.inf])

    def spelt(self, given: Floats, positions: Ints) -> np.ndarray:
        """The targets at these positions. If any are censored, all are text, such as <20."""
        if not len(self.marks):
            return given[positions]
        marks = np.zeros(len(given), np.int64)
        marks[self.positions] = self.marks
        cells = spelt_limits(given[positions], marks[positions])
        return np.array([str(cell).removesuffix("nan").removesuffix(".0") for cell in cells])

    def notes(self, given: Floats, known: Floats) -> list[Note]:
        sides = zip(("below", "above"), known, strict=True)
        tails = " or ".join(f"{side} {short(end)}" for side, end in sides if np.isfinite(end))
        text = (
            f"{count(len(self.marks), 'target')} of {np.isfinite(given).sum():,} had only a limit. "
            f"The answers are about the true values. Nothing was observed {tails}, so a mean, a "
            "total or a chance that reaches there rests on an assumed tail. So does the left-out "
            "error."
        )
        return [Note("censored", text)] if len(self.marks) else []


def assumed_tail(side: int, end: float, wholly: bool) -> str:
    which, where = (("lower end", "below"), ("upper end", "above"))[side]
    return (
        f"the {'whole answer' if wholly else which} rests on an assumed tail: the target is "
        f"censored, and nothing was observed {where} {short(end)}"
    )
