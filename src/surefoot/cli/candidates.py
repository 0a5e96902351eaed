"""For the commands that choose a few rows, from a file of candidates or from nothing."""

import numpy as np
import pandas as pd

from surefoot.cli.job import Job
from surefoot.files.new_rows import Block
from surefoot.files.source import Cells
from surefoot.files.writers.output import with_results
from surefoot.files.writers.rows import as_cells

MOST_CANDIDATES = 200_000


def pooled(job: Job) -> Block:
    """The candidates as one block. Of too many, a random sample."""
    rng, lots, blocks = np.random.default_rng(0), np.empty(0), list[Block]()
    for block in job.blocks():
        lots = np.append(lots, rng.random(len(block.X)))
        kept = np.sort(np.argsort(lots)[:MOST_CANDIDATES])
        lots, blocks = lots[kept], [Block.join([*blocks, block]).take(kept)]
    return blocks[0]


def write_chosen(job: Job, pool: Block | None, table: pd.DataFrame, n_own: int) -> None:
    """The `table` has `n_own` predictors and then the results. Its labels are in the pool."""
    own, results = table.iloc[:, :n_own], table.iloc[:, n_own:]
    results = results.rename(columns=lambda name: name.removeprefix("surefoot_"))
    if pool is None:
        cells = Cells([as_cells(column) for _, column in own.items()], np.arange(len(own)))
        header, block = list(own), Block(cells, own, None, {})
    else:
        header, block = job.sources[-1].header, pool.take(table.index.to_numpy())
    from_csv = pool is not None and job.sources[-1].is_csv
    job.write([with_results(header, block, results, from_csv=from_csv)])
