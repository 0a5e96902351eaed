"""The files in `version_2/` are never made again: every later format must go on reading them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from saved.stored_models import CALIBRATED, CLASSICAL, answers, new_rows

import surefoot as sf

FOLDER = Path(__file__).parent / "version_2"
STORED = dict(np.load(FOLDER / "answers.npz"))


@pytest.mark.parametrize("name", CALIBRATED | CLASSICAL)
def test_a_regressor_answers_as_it_did(name):
    found = answers(sf.load(FOLDER / f"{name}.surefoot"), new_rows(name))
    assert_allclose(found, STORED[name], 1e-6, 1e-9)
