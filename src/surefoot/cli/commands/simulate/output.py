"""A simulation's results as files, and their gist on the screen."""

from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from surefoot.cli.terminal import printable
from surefoot.files.writers.output import write_file, write_whole
from surefoot.files.writers.rows import Rows
from surefoot.plots.studies import study_figures
from surefoot.studies.runner import Results

TITLES = {
    "exact_coverage": "Coverage at each test point",
    "power": "Share flagged at each test point",
}


def _write_table(table: pd.DataFrame, path: Path) -> None:
    columns = [
        pa.array(cells, from_pandas=True)
        if pd.api.types.is_numeric_dtype(cells)
        else pa.array(cells.tolist(), pa.string())
        for _, cells in table.items()
    ]
    write_file(path, [Rows(list(table), [], columns, {})])


def write_results(results: Results, folder: Path) -> list[str]:
    """Write the tables and figures, and give their file names."""
    names = []
    for name, table in (("results.csv", results.table), ("failures.csv", results.failures)):
        if len(table):
            _write_table(table, folder / name)
            names.append(name)
    for name, figure in study_figures(results):
        names.append(f"{name}.png")
        write_whole(folder / names[-1], partial(figure.savefig, format="png", dpi=110))
    for measure, title in TITLES.items():
        rows = results.table[results.table["measure"] == measure]
        if len(rows):
            wide = rows.pivot_table("value", ["study", "method"], "point", sort=False)
            lines = wide.to_string(float_format="{:.3f}".format, na_rep="").splitlines()
            print("\n".join([title, *map(printable, lines)]))
    return names
