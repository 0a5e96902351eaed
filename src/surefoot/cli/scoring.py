"""What `surefoot predict` works out for a block from that block alone, here or on a worker."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from surefoot.answers.contributions import Contributions
from surefoot.arrays import Floats
from surefoot.cli.questions import Questions
from surefoot.forecasts.forecast import Forecast
from surefoot.model import SurefootRegressor
from surefoot.sparsity.estimator import Tested
from surefoot.targets.new_rows import NewRows, prefixes

Columns = Iterator[tuple[str, object]]


class Scored(NamedTuple):
    """`assessed` is the table of `assess`. `columns` has those, and the quantiles and chances."""

    tested: Tested
    assessed: pd.DataFrame
    columns: dict[str, object]
    why: dict[str, object]


class Scorer:
    """Without `worded`, reasons are left empty."""

    def __init__(self, model: SurefootRegressor, questions: Questions, worded: bool) -> None:
        self.model, self.questions, self.worded = model, questions, worded
        self.prefixes = prefixes(model.target_names_)
        test = model.sparsity_test_
        self.whys = [Contributions(t, test, model.n_jobs) for t in model.targets_ if questions.why]

    def _asked(
        self, others: dict[str, pd.Series], forecast: Forecast
    ) -> Iterator[tuple[str, Floats]]:
        """Each is `(n,)`, or `(n, targets)`. A row with a blank threshold gets a blank chance."""
        for level in self.questions.levels:
            yield f"quantile_{level:.12g}", forecast.quantiles(level)[..., 0]
        for side, threshold in self.questions.thresholds:
            chance = forecast.chance_above if side == "above" else forecast.chance_below
            if isinstance(threshold, str):
                values = others[threshold].to_numpy()
                found = chance(np.nan_to_num(values))
                found[np.isnan(values)] = np.nan
                yield f"chance_{side}_{threshold}", found
            else:
                yield f"chance_{side}_{threshold.value:.12g}", chance(threshold.value)

    def _why(self, new: NewRows) -> Columns:
        for prefix, why in zip(self.prefixes, self.whys, strict=False):
            baselines, found = why(new)
            yield f"{prefix}why", why.words(new, baselines, found)
            yield f"{prefix}baseline", baselines
            yield from zip(
                (f"{prefix}from_{name}" for name in why.columns.names), found.T, strict=True
            )

    def __call__(self, X: pd.DataFrame, others: dict[str, pd.Series]) -> Scored:
        model, questions = self.model, self.questions
        new = model.new_rows(X).tested_at_once(model.n_jobs)
        forecast = model.forecast(new)
        table = new.assessment(
            forecast, model.target_names_, questions.coverage, questions.joint, self.worded
        )
        asked, found = [*self._asked(others, forecast)], dict[str, object]()
        for k, prefix in enumerate(self.prefixes):
            found |= table.iloc[:, 3 * k : 3 * k + 3].items()
            found |= {prefix + name: own.reshape(len(new), -1)[:, k] for name, own in asked}
        found |= table.iloc[:, -3:].items()
        return Scored(new.tested(0, len(new)), table, found, dict(self._why(new)))
