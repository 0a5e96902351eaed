from pathlib import Path

import pandas as pd
import pytest

from surefoot.files.cells.values import Spelling
from surefoot.files.new_rows import read_new
from surefoot.files.opening import open_table
from surefoot.files.training import Roles, read_training


class Reader:
    """Reads text, bytes or a path as the command would. `notes` are those of the last file."""

    def __init__(self, folder):
        self.folder = folder
        self.notes = []

    def path(self, content):
        if isinstance(content, Path):
            return content
        path = self.folder / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def training(self, content, sheet=None, decimal=None, date_order=None, encoding=None, **roles):
        wanted = [roles["target"]] if "target" in roles else []
        with open_table(self.path(content), sheet, wanted, encoding) as source:
            self.notes = source.notes
            return read_training(source, Roles(**roles), Spelling(decimal, date_order))

    def blocks(self, content, schema, **spelling):
        with open_table(
            self.path(content), None, schema.predictors, spelling.get("encoding"), schema.categories
        ) as source:
            self.notes = source.notes
            return list(read_new(source, schema, Spelling(**spelling)))

    def new(self, content, schema, **spelling):
        return pd.concat([block.X for block in self.blocks(content, schema, **spelling)])

    @staticmethod
    def table(cells, name="x", separator=","):
        """The cells as one column, beside a column that keeps blank cells in the table."""
        return f"{name}{separator}other\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells)

    def column(self, cells, separator=",", **options):
        return self.training(self.table(cells, separator=separator), **options).X["x"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("tables"))
