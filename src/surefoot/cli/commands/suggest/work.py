"""The work of `surefoot suggest`."""

import numpy as np

from surefoot.cli.job import Job
from surefoot.cli.terminal import working
from surefoot.files.new_rows import Block
from surefoot.files.source import Cells
from surefoot.files.writers.output import with_results
from surefoot.files.writers.rows import as_cells
from surefoot.model import SurefootRegressor
from surefoot.wording import count

MOST_CANDIDATES = 200_000


def _pooled(job: Job) -> Block:
    """The candidates as one block. Of too many, a random sample."""
    rng, lots, blocks = np.random.default_rng(0), np.empty(0), list[Block]()
    for block in job.blocks():
        lots = np.append(lots, rng.random(len(block.X)))
        kept = np.sort(np.argsort(lots)[:MOST_CANDIDATES])
        lots, blocks = lots[kept], [Block.join([*blocks, block]).take(kept)]
    return blocks[0]


def write_suggestions(job: Job, model: SurefootRegressor, has_candidates: bool, n: int) -> str:
    """Write the rows, and give a line about them."""
    with working("Weighing the rows"):
        pool = _pooled(job) if has_candidates else None
        table = model.suggest(None if pool is None else pool.X, n)
    own, results = table.iloc[:, :-2], table.iloc[:, -2:].set_axis(["gain", "reason"], axis=1)
    if pool is None:
        cells = Cells([as_cells(column) for _, column in own.items()], np.arange(len(own)))
        header, block = list(own), Block(cells, own, None, {})
    else:
        header, block = job.sources[-1].header, pool.take(table.index.to_numpy())
    job.write(
        [with_results(header, block, results, from_csv=has_candidates and job.sources[-1].is_csv)]
    )
    return (
        f"Measuring {'this row' if len(table) == 1 else 'these ' + count(len(table), 'row')} would "
        f"remove about {results['gain'].sum():.0%} of the uncertainty that is not noise."
    )
