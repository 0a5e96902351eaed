"""The files in `version_2/` are never made again: every later format must go on reading them."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from saved import stored_models as made

import surefoot as sf
from surefoot.cli import main

FOLDER = Path(__file__).parent / "version_2"
STORED = dict(np.load(FOLDER / "answers.npz"))
PRICES = made.NEW_Y["price"]
TRUTHS = {
    "weights": PRICES + 100,
    "weights_updated": 1.3 * (PRICES + 100),
    "weights_time": PRICES + 100,
    "weights_wrapped": PRICES + 100,
    "weights_exposure": made.NEW_Y["claims"],
    "weights_skewed": made.NEW_Y["tax"],
    "lightgbm": PRICES + 80 * (made.NEW["area"] // 20 % 2) * (made.NEW["rooms"] % 2),
}
KEPT = list(TRUTHS)


@cache
def opened(name):
    return sf.load(FOLDER / f"{name}.surefoot")


@pytest.mark.parametrize("name", made.CLASSICAL)
def test_a_classical_regressor_answers_as_it_did(name):
    assert_allclose(made.answers(opened(name), made.NEW), STORED[name], 1e-6, 1e-9)


def test_a_sparsity_test_answers_as_it_did():
    assert_allclose(opened("sparsity").p_values(made.NEW), STORED["sparsity"])


@pytest.mark.parametrize("name", [name for name in made.CALIBRATED if name not in KEPT])
def test_a_model_is_fitted_again_from_its_rows_updates_and_settings(name):
    model, fresh, rows = opened(name), made.CALIBRATED[name](), made.new_rows(name)
    assert repr(model) == repr(fresh)
    assert_array_equal(model.y_, fresh.y_)
    assert_array_equal(model.labels_, fresh.labels_)
    assert_array_equal(model.sparsity_test_.groups_, fresh.sparsity_test_.groups_)
    assert_allclose(made.answers(model, rows), made.answers(fresh, rows), 1e-6, 1e-9)
    assert [note for note in model.notes_ if "was fitted again" not in note] == fresh.notes_
    assert len(model.notes_) == len(fresh.notes_) + 1


@pytest.mark.parametrize("name", KEPT)
def test_a_model_whose_weights_were_not_stored_keeps_its_predictor(name, tmp_path):
    model, old = opened(name), STORED[name]
    assert any("keeps its fitted predictor" in note for note in model.notes_)
    found = made.answers(model, made.NEW)
    # The old means were mixed with those of similar rows. A fit without the weights is 45 lower.
    widths = old[:, 4] - old[:, 2]
    assert np.mean(np.abs(found[:, 0] - old[:, 0])) < 0.2 * widths.mean()
    assert np.mean(found[:, 4] - found[:, 2]) < 1.3 * widths.mean()
    hits = (found[:, 2] <= TRUTHS[name]) & (TRUTHS[name] <= found[:, 4])
    assert hits[::2].mean() > 0.8 - 3 * 0.05  # These rows are of the kind that had the weight.
    sf.save(model, tmp_path / "m")
    assert_array_equal(made.answers(sf.load(tmp_path / "m"), made.NEW), found)


def test_a_kept_model_keeps_its_updates():
    model = opened("weights_updated")
    assert list(model.labels_) == [*made.X.index, *made.MORE.index]
    assert np.mean(model.predict(made.NEW) / opened("weights").predict(made.NEW)) > 1.25


def test_the_command_reads_new_rows_as_it_did(tmp_path):
    made.NEW.to_csv(tmp_path / "new.csv")
    paths = [tmp_path / "new.csv", "--model", FOLDER / "command.surefoot", "-o", tmp_path / "o.csv"]
    with pytest.raises(SystemExit, match="0"):
        main(["predict", *map(str, paths)])
    found = pd.read_csv(tmp_path / "o.csv")[["prediction", "lower", "upper"]]
    assert np.abs(found - STORED["command"][:, :3]).mean().max() < 5  # The noise is 15.
