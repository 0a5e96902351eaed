"""A quick part of `benchmarks/trials.py`: its six laws, on small problems."""

import numpy as np
import pandas as pd
import pytest
from trials import breaches, trial

N_PROBLEMS, MOST_ROWS = 24, 300


@pytest.fixture(scope="module")
def results():
    return pd.DataFrame([trial(seed, MOST_ROWS)[0] for seed in range(N_PROBLEMS)])


def test_the_laws_hold_and_each_can_be_broken(results):
    assert not list(breaches(results))
    for law, spoilt in enumerate(
        [
            {"coverage": results["coverage"] - 0.1},
            {"total of 100": results["total of 100"] / 2},
            {"samples": results["samples"] + 5},
            {"flagged": results["flagged"] + 0.1},
            {"score": results["score"] + np.log(4)},
            {"cost of extra": results["cost of extra"] + np.log(2)},
        ],
        start=1,
    ):
        assert any(line.startswith(f"Law {law}") for line in breaches(results.assign(**spoilt)))
