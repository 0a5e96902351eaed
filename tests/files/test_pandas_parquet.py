"""What pandas keeps in a Parquet file's description, and not in its columns."""

import numpy as np
import pandas as pd
import pytest

TABLE = pd.DataFrame({"x": np.arange(30) % 7 / 2})


@pytest.mark.parametrize("years", [range(1990, 2020), range(2020, 1960, -2)])
@pytest.mark.parametrize("n_files", [1, 3])
def test_an_index_that_was_stored_as_a_range_is_a_column(
    read, tmp_path, monkeypatch, years, n_files
):
    monkeypatch.setattr("surefoot.files.formats.parquet.BLOCK_CELLS", 8)
    table, size = TABLE.set_axis(pd.RangeIndex.from_range(years, "year")), 30 // n_files
    for k in range(n_files):
        table.iloc[k * size : (k + 1) * size].to_parquet(tmp_path / f"{k}.parquet")
    path = tmp_path if n_files > 1 else tmp_path / "0.parquet"
    assert read.training(path).X.to_dict("list") == {"x": [*TABLE["x"]], "year": [*years]}


def test_an_index_without_a_name_is_no_column(read, tmp_path):
    TABLE.to_parquet(tmp_path / "t")
    assert [*read.training(tmp_path / "t").schema.kinds] == ["x"]


@pytest.mark.parametrize("unit", ["Y", "Q-MAR", "M", "W", "D", "h"])
@pytest.mark.parametrize("as_index", [False, True])
def test_a_period_is_the_date_of_its_start(read, tmp_path, unit, as_index):
    periods = pd.Series(pd.period_range("2000-01", periods=30, freq=unit)).mask(TABLE.index == 4)
    table = TABLE.assign(when=periods)
    (table.set_index("when") if as_index else table).to_parquet(tmp_path / "t")
    found = read.training(tmp_path / "t").X["when"]
    np.testing.assert_array_equal(found.to_numpy(), periods.dt.start_time.to_numpy())
