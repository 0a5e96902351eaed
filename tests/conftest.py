import gc
import json
import os
from pathlib import Path

# Tests run in two processes on small arrays, where a pool of BLAS threads only gets in the way.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")
# The libraries keep many objects alive, and each full collection walks them all.
gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def r_values():
    """Reads a file of values computed in R."""
    return lambda name: json.loads((Path(__file__).parent / "reference" / name).read_text())


@pytest.fixture
def mixed():
    """300 rows of numbers, text, booleans, dates and missing values, and a response."""
    rng, n = np.random.default_rng(0), 300
    X = pd.DataFrame(
        {
            "area": rng.uniform(40, 200, n),
            "rooms": rng.integers(1, 7, n),
            "town": rng.choice(["York", "Bath", "Ely"], n),
            "garden": rng.random(n) < 0.4,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "slope": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        },
        index=np.arange(n) * 3 + 7,
    )
    y = 2 * X["area"] + 60 * (X["town"] == "Bath") + 20 * X["garden"] + rng.normal(0, 15, n)
    return X, y.to_numpy()
