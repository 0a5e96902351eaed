"""The files in `version_1/` are never made again: every later format must go on reading them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import surefoot as sf
from surefoot.cli import main

RICH = Path(__file__).parent / "version_1" / "rich"
NEW = pd.read_csv(RICH / "new.csv", parse_dates=["sold"])
STORED = dict(np.load(RICH / "answers.npz"))
CALIBRATED = ["trees_and_curves", "random_trees", "time", "groups", "wrapped_time", "command"]


@cache
def opened(name):
    return sf.load(RICH / f"{name}.surefoot")


def answers(model):
    quantiles = model.predict_quantiles(NEW, [0.003, 0.1, 0.437, 0.9, 0.99])
    return np.column_stack([model.predict(NEW), quantiles, model.predict_cdf(NEW, [0, 300])])


@pytest.mark.parametrize("name", ["forest", "knn"])
def test_a_classical_regressor_answers_as_it_did_and_can_be_saved_again(name, tmp_path):
    sf.save(opened(name), tmp_path / "m")
    for model in (opened(name), sf.load(tmp_path / "m")):
        assert_allclose(answers(model), STORED[name], 1e-6, 1e-9)


@pytest.mark.parametrize("name", CALIBRATED)
def test_a_calibrated_regressor_says_what_became_of_it_and_answers_much_as_it_did(name, tmp_path):
    model, old = opened(name), STORED[name]
    assert any("saved by an earlier Surefoot" in note for note in model.notes_)
    found, widths = answers(model), old[:, 4] - old[:, 2]
    assert np.median(np.abs(found[:, 0] - old[:, 0]) / widths) < 0.25
    ratio = np.median((found[:, 4] - found[:, 2]) / widths)
    assert ratio < 1.4
    assert ratio > 0.6 or model.time_column is None  # A new fit may do far better than the old.
    sf.save(model, tmp_path / "m")
    assert_array_equal(answers(sf.load(tmp_path / "m")), found)


@pytest.mark.parametrize("name", [*CALIBRATED, "sparsity"])
def test_the_same_rows_are_lonely(name):
    found = opened(name).explain(NEW)["p_value"]
    before = STORED[f"{name}_p_values"]  # The test is learnt anew, and now has more views.
    assert np.mean(found[before < 0.01] < 0.05) > 0.95
    assert np.mean(found[before > 0.2] < 0.05) < 0.05


def test_the_command_reads_new_rows_as_it_did(tmp_path):
    model, output = str(RICH / "command.surefoot"), str(tmp_path / "out.csv")
    with pytest.raises(SystemExit, match="0"):
        main(["predict", str(RICH / "new.csv"), "--model", model, "--coverage", "80", "-o", output])
    found = pd.read_csv(output)[["prediction", "lower", "upper"]]
    before = STORED["command_output"]
    assert np.median(np.abs(found - before) / np.diff(before[:, 1:])) < 0.15
