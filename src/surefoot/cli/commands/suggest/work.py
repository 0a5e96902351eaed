"""The work of `surefoot suggest`."""

from surefoot.cli.candidates import pooled, write_chosen
from surefoot.cli.job import Job
from surefoot.cli.terminal import working
from surefoot.model import SurefootRegressor
from surefoot.wording import count


def write_suggestions(job: Job, model: SurefootRegressor, has_candidates: bool, n: int) -> str:
    """Write the rows, and give a line about them."""
    with working("Weighing the rows"):
        pool = pooled(job) if has_candidates else None
        table = model.suggest(None if pool is None else pool.X, n)
    write_chosen(job, pool, table, len(model.columns_.names))
    return (
        f"Measuring {'this row' if len(table) == 1 else 'these ' + count(len(table), 'row')} would "
        f"remove about {table.iloc[:, -2].sum():.0%} of the uncertainty that is not noise."
    )
