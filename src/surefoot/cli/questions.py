"""What `predict` is asked beyond the interval."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from surefoot.cli.options import Amount, parse_amount
from surefoot.errors import InputError

if TYPE_CHECKING:
    from surefoot.files.schema import Schema

Threshold = Amount | str  # a number, or the name of a column of them


def parse_thresholds(
    above: list[str] | None, below: list[str] | None
) -> list[tuple[str, Threshold]]:
    def parse(text: str, side: str) -> Threshold:
        try:
            return parse_amount(text, f"--{side}")
        except InputError:
            if not any(map(str.isalpha, text)):
                raise
            return text

    sides = {"above": above or (), "below": below or ()}
    return [(side, parse(text, side)) for side, texts in sides.items() for text in texts]


@dataclass(frozen=True)
class Questions:
    coverage: float
    joint: bool
    levels: list[float]
    thresholds: list[tuple[str, Threshold]]
    why: bool
    n_comparables: int
    total: bool
    total_by: str | None

    @property
    def threshold_columns(self) -> list[str]:
        return [name for _, name in self.thresholds if isinstance(name, str)]

    def check(self, schema: "Schema") -> None:
        for _, threshold in self.thresholds:
            if isinstance(threshold, Amount):
                threshold.check(schema)
