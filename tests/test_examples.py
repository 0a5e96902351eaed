"""The short examples run, and print what they should."""

import re
import runpy
from contextvars import copy_context
from pathlib import Path

import pytest

EXPECTED = {
    "by_hand": "k = 2: [2.  4.  7.5 9.5]",
    "outlier": "Kernel smoother: the fit at x = 90 moves by 0.0",
    "spline": "k = 50: squared distance",
    "least_squares_weights": "least squares: weighted sum",
    "changing_variance": "estimated variances: slope 0.",
    "boston": "The best is bandwidth 5.",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_example(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / f"{name}.py"))
    assert EXPECTED[name] in capsys.readouterr().out


def test_the_demo_is_readable_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", ["demo.py", "--method", "linear"])
    with pytest.raises(SystemExit):
        copy_context().run(runpy.run_path, str(Path(__file__).parents[1] / "examples/demo/demo.py"))
    shown = capsys.readouterr().out
    assert re.search(r"prediction +lower +upper", shown)
    assert not re.search(r"\d{7}", shown)
