import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from surefoot.calibration.outcomes import Draft, Outcomes
from surefoot.calibration.quantiles import conformal_quantiles
from surefoot.columns.bounds import Bounds
from surefoot.forecasts.curves import LEVELS, Curves

TARGETS = {
    "counts": lambda rng, n: rng.poisson(2, n),
    "half stars": lambda rng, n: rng.integers(1, 11, n) / 2,
    "rain": lambda rng, n: (rng.exponential(2, n) * (rng.random(n) < 0.6)).round(1),
    "censored": lambda rng, n: rng.normal(size=n).clip(0, 1),
    "changes": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.5),
    "sevenths": lambda rng, n: rng.integers(0, 8, n) / 7,
    "shares": lambda rng, n: rng.beta(5, 1, n),
    "per cent": lambda rng, n: 100 * rng.beta(5, 1, n),
    "losses": lambda rng, n: -rng.lognormal(5, 1, n),
    "weights": lambda rng, n: rng.normal(60, 8, n),
    "yes or no": lambda rng, n: rng.random(n) < 0.2,
    "ratings": lambda rng, n: 1 + rng.binomial(4, 0.65, n),
}


@given(seed=st.integers(0, 9999), kind=st.sampled_from([*TARGETS]), n=st.sampled_from([30, 400]))
def test_the_cdf_is_the_inverse_of_the_quantiles(seed, kind, n):
    rng = np.random.default_rng(seed)
    y = TARGETS[kind](rng, n).astype(float)
    latent = np.quantile(y, LEVELS) + np.sort(rng.normal(0, y.std() / 3, (n, len(LEVELS))))
    draft = Draft(latent, latent, latent[:, [10, 40, 70]], *np.zeros((2, len(latent))))
    outcomes = Outcomes.of(Bounds.read(y, False), y, latent[:, 40], y - latent[:, 40])
    outcomes = outcomes.with_lumps(draft, y, np.ones(n))
    found = Curves.at_levels(outcomes(draft)[:3], LEVELS, outcomes.grid)
    means = found.mean() + found.deviations() * [-0.2, 0, 0.2]
    found = found.with_means(means)
    assert_allclose(found.mean(), means, atol=1e-7 * y.std())
    quantiles = found.quantiles((np.arange(4000) + 0.5) / 4000)
    assert (np.diff(quantiles) >= 0).all()
    assert (np.abs(quantiles.mean(axis=1) - means) <= np.ptp(found.values, axis=1) / 2000).all()
    values = np.concatenate([y, np.nextafter(y, -np.inf), rng.normal(y.mean(), y.std(), 20)])
    counted = (quantiles[:, :, None] <= values).mean(axis=1)
    assert_allclose(found.cdf(np.tile(values, (3, 1))), counted, atol=1 / 2000)


@pytest.mark.parametrize(
    ("kind", "expected"),
    {
        "counts": (0, np.inf),
        "half stars": (0.5, 5),
        "censored": (0, 1),
        "changes": (-np.inf, np.inf),
        "shares": (0, 1),
        "per cent": (0, 100),
        "losses": (-np.inf, 0),
        "weights": (0, np.inf),
        "yes or no": (0, 1),
        "ratings": (1, 5),
    }.items(),
)
@pytest.mark.parametrize("n", [300, 5000])
def test_bounds_are_read_from_the_data(kind, expected, n):
    found = Bounds.read(TARGETS[kind](np.random.default_rng(0), n).astype(float), False)
    assert (found.low, found.high) == expected
    assert bool(found.notes) == (kind != "changes")


@given(n=st.integers(3, 200))
def test_equal_weights_give_the_sixth_type_of_quantile(n):
    values, levels = np.random.default_rng(n).normal(size=n), np.linspace(1, n, 7) / (n + 1)
    expected = np.quantile(values, levels, method="weibull")
    assert_allclose(conformal_quantiles(values, np.ones(n), levels), expected, atol=1e-12)
