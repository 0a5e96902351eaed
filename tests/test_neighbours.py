import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from surefoot.neighbours import Neighbours


@given(
    seed=st.integers(0, 999),
    n=st.sampled_from([1, 5, 33, 70, 1500]),
    d=st.sampled_from([1, 2, 7, 40]),
    k=st.sampled_from([1, 4, 60, 600]),
    tied=st.booleans(),
    offset=st.sampled_from([0, 1e7]),
)
def test_agrees_with_brute_force(seed, n, d, k, tied, offset):
    rng = np.random.default_rng(seed)
    both = rng.normal(size=(n + 20, d))
    points, queries = np.split(offset + (both.round() if tied else both), [n])
    queries[0] += 1e30
    owners, skip = rng.integers(-1, 3, n), rng.integers(-1, 3, 20)
    exact = np.where((owners == skip[:, None]) & (owners >= 0), np.inf, cdist(queries, points))

    distances, found = Neighbours(points, owners).query(queries, k, skip, n_jobs=2)

    padded = np.pad(exact, [(0, 0), (0, k)], constant_values=np.inf)
    assert_allclose(distances, np.sort(padded)[:, :k])
    real = np.isfinite(distances)
    assert_allclose(np.take_along_axis(exact, found, 1)[real], distances[real])
