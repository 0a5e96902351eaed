from pathlib import Path

import pandas as pd

from surefoot.studies import BUILT_IN

EXAMPLE = Path(__file__).parents[2] / "examples" / "study.toml"


def test_a_study_file_gives_a_table_and_figures_and_resumes(run):
    Path("mine.toml").write_text(EXAMPLE.read_text().replace("local line", "=$_{ line"))
    first = run("simulate mine.toml --replicates 3 --workers 1")
    assert first.status == 0, first.err
    table = pd.read_csv("mine-results/results.csv")
    assert set(table["method"]) == {"neighbours", "'=$_{ line", "test"}
    assert table.query("measure == 'power'")["value"].tolist()[0] == 1
    figures = {path.stem for path in Path("mine-results").glob("*.png")}
    assert figures == {"space", "coverage", "width", "squared_error", "power"}

    again = run("simulate mine.toml --replicates 3")
    assert "Resuming: 9 of 9" in again.err
    assert again.out == first.out
    assert run("simulate mine.toml --replicates 4").status == 2


def test_the_help_and_a_wrong_name_list_the_studies(run):
    for text in (run("simulate --help").out, run("simulate powr").err):
        assert all(name in text for name in BUILT_IN)
