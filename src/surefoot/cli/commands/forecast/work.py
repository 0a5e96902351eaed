"""The work of `surefoot forecast`: the coming rows, and how the past would have been forecast."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from surefoot.cli.commands.forecast.history import History
from surefoot.cli.terminal import working
from surefoot.evaluation.backtest import backtest
from surefoot.files.new_rows import Block
from surefoot.files.source import BLOCK_CELLS, Cells, Source
from surefoot.model import SurefootRegressor
from surefoot.roles.time import FEWEST_PERIODS
from surefoot.wording import count, short

MANY_ROWS = 100_000  # One origin then has enough forecasts to judge.


def _as_cells(values: pd.Series) -> pa.Array:
    if values.dtype.kind == "M" and (values == values.dt.normalize()).all():
        return pa.array(values.dt.date)
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        return pa.array(values.astype(np.int64))
    return pa.array(
        values.astype(object) if values.dtype == "category" else values, from_pandas=True
    )


class Coming:
    """The coming rows, as if they had been read from a file. `labels` is as for `--total-by`."""

    def __init__(self, rows: pd.DataFrame, labels: str | None) -> None:
        self.rows = rows
        self.cells = Cells([_as_cells(own) for _, own in rows.items()], 2 + np.arange(len(rows)))
        self.source = Source("the coming periods", list(rows), lambda: iter([self.cells]))
        typed = self.source.each_named(labels) if labels else []
        self.labels = {name: self.source.require(name) for name in typed}

    def blocks(self) -> Iterator[Block]:
        size = BLOCK_CELLS // self.rows.shape[1]
        for start in range(0, len(self.rows), size):
            X = self.rows[start : start + size].reset_index(drop=True)
            others = {name: X.iloc[:, place] for name, place in self.labels.items()}
            yield Block(self.cells.slice(start, start + size), X, None, {}, others)


def _described(found: pd.DataFrame, name: str, history: History, coverage: float) -> Iterator[str]:
    frequency = history.panel.frequency
    error, naive, held = np.average(found.iloc[:, 1:], axis=0, weights=found["rows"])
    rival = "repeating the last " + ("season" if frequency.season > 1 else "value")
    yield (
        f"Backtest of {name}, on {count(int(found['rows'].sum()), 'forecast')} up to "
        f"{count(found.index[-1], frequency.name)} ahead: the mean error was {short(error)}, "
        f"against {short(naive)} for {rival}. The {coverage * 100:g}% intervals covered {held:.0%}."
    )
    for horizon in dict.fromkeys(found.index[[0, len(found) // 2, -1]]) if len(found) > 1 else ():
        _, own, other, held = found.loc[horizon]
        ahead = count(horizon, frequency.name)
        yield f"  {ahead} ahead: {short(own)} against {short(other)}, covering {held:.0%}"
    if error > naive:
        yield f"Warning: In the backtest, {rival} did better than this forecast of {name}."


def backtest_lines(
    model: SurefootRegressor, history: History, ahead: int, coverage: float
) -> Iterator[str]:
    """A short history is tested as far ahead as it allows."""
    training, length = history.training, history.n_periods
    ahead = min(ahead, length // 3, length - FEWEST_PERIODS)
    if ahead < 1:
        yield f"A backtest needs more than {FEWEST_PERIODS} periods, so there is none."
        return
    if training.marks.any():
        yield "A backtest needs exact targets, and some are censored, so there is none."
        return
    n_origins = 3 if len(training.X) < MANY_ROWS else 1
    coverage = coverage if length - n_origins * ahead > 400 else min(coverage, 0.9)
    for name, y in training.targets.items():
        with working("Backtesting"):
            found = backtest(model, training.predictors, y, ahead, n_origins, coverage)
        yield from _described(found, name, history, coverage)
