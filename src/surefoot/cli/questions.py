"""What `predict` is asked beyond the interval: quantiles, and the chances of passing a number."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from surefoot.cli.options import Amount, parse_amount, parse_share

if TYPE_CHECKING:
    import pandas as pd

    from surefoot.files.schema import Schema
    from surefoot.model import SurefootRegressor


@dataclass(frozen=True)
class Questions:
    coverage: float
    levels: list[float]
    above: list[Amount]
    below: list[Amount]

    @classmethod
    def parse(
        cls,
        coverage: str,
        levels: list[str] | None,
        above: list[str] | None,
        below: list[str] | None,
    ) -> "Questions":
        return cls(
            parse_share(coverage, "--coverage", 90),
            [parse_share(text, "--quantile", 95) for text in levels or ()],
            [parse_amount(text, "--above") for text in above or ()],
            [parse_amount(text, "--below") for text in below or ()],
        )

    def check(self, schema: "Schema") -> None:
        for amount in (*self.above, *self.below):
            amount.check(schema)

    def answer(self, model: "SurefootRegressor", X: "pd.DataFrame") -> "pd.DataFrame":
        """The results of `assess`, with a column for each question after the interval."""
        table, forecast = model.assess_with_forecast(X, self.coverage)
        found = {f"quantile_{level:.12g}": forecast.quantiles(level)[:, 0] for level in self.levels}
        found |= {
            f"chance_above_{v.value:.12g}": forecast.chance_above(v.value) for v in self.above
        }
        found |= {
            f"chance_below_{v.value:.12g}": forecast.chance_below(v.value) for v in self.below
        }
        return table.assign(**found)[[*table.columns[:3], *found, *table.columns[3:]]]
