import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from surefoot.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype={"id": str}, float_precision="round_trip")


@pytest.fixture
def houses(tmp_path, monkeypatch):
    """Rows 0 to 149 are past.csv. The rest are new.csv, whose last house is far too large."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"{row:04}" for row in range(170)],
            "area": rng.uniform(50, 150, 170).round(1),
            "town": rng.choice(["York", "Bath"], 170),
        }
    )
    table.loc[169, "area"] = 900
    table["price"] = (2 * table["area"] + rng.normal(0, 5, 170)).round(1)
    monkeypatch.chdir(tmp_path)
    table[:150].to_csv("past.csv", index=False)
    table[150:].to_csv("new.csv", index=False)
    return table


@pytest.fixture
def run(houses, capsys):
    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
