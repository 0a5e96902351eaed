import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process.kernels import Matern

from surefoot.engine.correlations import ROUGH, SMOOTH, SMOOTHEST, correlations, slopes
from surefoot.engine.empty_space import places_in
from surefoot.engine.threads import map_threads


@pytest.mark.parametrize(("shape", "nu"), [(ROUGH, 1.5), (SMOOTH, 2.5), (SMOOTHEST, np.inf)])
def test_correlations_are_scikit_learns(shape, nu):
    distances = np.append(np.linspace(0, 40, 1500), [1e3, 1e100])[:, None]
    expected = Matern(nu=nu)(distances, [[0]])
    assert_allclose(correlations(shape, distances**2), expected, atol=1e-12)
    squares = np.linspace(0.1, 9, 50)
    steps = correlations(shape, squares + 1e-5) - correlations(shape, squares - 1e-5)
    assert_allclose(slopes(shape, squares), steps / 2e-5, atol=1e-7)


@given(st.lists(st.integers(-9, 9), max_size=40), st.lists(st.floats(), max_size=9))
def test_places_are_numpys(values, more):
    values, x = np.sort(np.array(values, float)), np.append(np.arange(-10.0, 11), more)
    assert_array_equal(places_in(values, x), np.searchsorted(values, x))


@given(n=st.integers(0, 40), n_jobs=st.integers(1, 4))
def test_threads_keep_the_order_and_stop_at_the_first_error(n, n_jobs):
    assert map_threads(str, range(n), n_jobs) == [*map(str, range(n))]
    begun = []

    def fail_from_n(k):
        begun.append(k)
        if k >= n:
            raise KeyError(k)

    with pytest.raises(KeyError, match=f"^{n}$"):
        map_threads(fail_from_n, range(99), n_jobs)
    assert len(begun) <= n + n_jobs
