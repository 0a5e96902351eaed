"""The files in `version_3/` are never made again: every later release must answer as they did."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from saved import stored_models as made

import surefoot as sf
from surefoot.cli import main

FOLDER = Path(__file__).parent / "version_3"
STORED = dict(np.load(FOLDER / "answers.npz"))


@pytest.mark.parametrize("name", sorted(set(STORED) - {"sparsity", "command"}))
def test_a_model_answers_as_it_did(name):
    model = sf.load(FOLDER / f"{name}.surefoot")
    assert_allclose(made.answers(model, made.new_rows(name)), STORED[name], 1e-6, 1e-9)


def test_a_sparsity_test_answers_as_it_did():
    assert_allclose(sf.load(FOLDER / "sparsity.surefoot").p_values(made.NEW), STORED["sparsity"])


def test_the_command_answers_as_it_did(tmp_path):
    made.NEW.to_csv(tmp_path / "new.csv")
    paths = [tmp_path / "new.csv", "--model", FOLDER / "command.surefoot", "-o", tmp_path / "o.csv"]
    with pytest.raises(SystemExit, match="0"):
        main(["predict", *map(str, paths)])
    found = pd.read_csv(tmp_path / "o.csv")[["prediction", "lower", "upper", "p_value"]]
    assert_allclose(found, STORED["command"], 1e-5)
