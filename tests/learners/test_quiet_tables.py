"""The Gaussian process, against scikit-learn's, and in the blend."""

import gc
from dataclasses import fields, replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import cho_solve
from scipy.optimize import minimize
from scipy.stats import norm
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel

from surefoot import SurefootRegressor
from surefoot.engine import process
from surefoot.engine.correlations import ROUGH, SMOOTH, SMOOTHEST
from surefoot.learners import gaussian_process as gp
from surefoot.learners.smoothing import Smoothing
from surefoot.primitives.expansion import KernelExpansion

SHAPES = {ROUGH: 1.5, SMOOTH: 2.5, SMOOTHEST: None}


def reference(covariance, points, z):
    (bends, lines, _), lengths = np.exp(covariance.logs[:3]), np.exp(-covariance.logs[3:] / 2)
    nu, lengths = SHAPES[covariance.shape], lengths[covariance.sources]
    kernel = bends * (RBF(lengths) if nu is None else Matern(lengths, nu=nu))
    kernel += lines * DotProduct(0, "fixed") + covariance.constant + WhiteKernel(covariance.noise)
    return GaussianProcessRegressor(kernel, alpha=0, optimizer=None).fit(points, z)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_likeliest_covariance_is_that_of_a_general_optimiser(shape):
    rng = np.random.default_rng(0)
    points, sources = rng.normal(size=(40, 3)), np.array([0, 1, 1])
    z = np.sin(2 * points[:, 0]) + points[:, 1] / 2 + rng.normal(0, 0.1, 40)
    usual = replace(process.Covariance.usual(sources, np.array([0.5, 0.5])), shape=shape)
    found, evidence = process.likeliest(usual, usual, points, z, np.ones(40))
    doubts = [*process.VARIANCE_DOUBTS, process.STRETCH_DOUBT, process.STRETCH_DOUBT]

    def posterior(logs):
        model = reference(replace(usual, logs=logs), points, z)
        prior = np.sum(((logs - usual.logs) / doubts) ** 2) / 2
        return model.log_marginal_likelihood_value_ + 20 * np.log(2 * np.pi) - prior

    assert evidence == pytest.approx(posterior(found.logs), abs=1e-6)
    assert evidence > -minimize(lambda logs: -posterior(logs), found.logs, tol=0.01).fun - 0.3


def test_partial_least_squares_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    points, z = rng.normal(size=(30, 50)).cumsum(axis=1), rng.normal(size=30)
    ours = (points - points.mean(axis=0)) @ gp.partial_least_squares(points, z, 5)
    theirs = PLSRegression(5, scale=False).fit(points, z).transform(points)
    assert_allclose(np.abs(ours), np.abs(theirs / theirs.std(axis=0)), atol=1e-6)


def test_a_quiet_surface_is_found_to_within_its_noise():
    rng = np.random.default_rng(0)
    X = rng.random((560, 3))
    truth = np.sin(4 * X[:, 0] * X[:, 1]) + np.cos(3 * X[:, 1])
    model = SurefootRegressor().fit(X[:60], truth[:60] + rng.normal(0, 0.01, 60))
    lower, upper = model.predict_interval(X[60:]).T
    assert model.blend_weights_["Gaussian process"] > 0.9
    assert np.median(upper - lower) < 0.06  # 0.033 is ideal
    assert np.mean(norm.cdf(upper, truth[60:], 0.01) - norm.cdf(lower, truth[60:], 0.01)) > 0.78

    blend = model.targets_[0].predictor
    part = blend.parts["Gaussian process"].function
    rows, z = blend.coordinates(X[60:]), blend.transform(model.y_)
    deviations = reference(part.covariance, part.points, z).predict(part.view(rows), True)[1]
    assert_allclose(part.variances(rows), deviations**2, rtol=1e-4)


def test_a_faint_band_in_a_spectrum_is_read_through_the_baseline():
    rng, channels = np.random.default_rng(0), np.linspace(0, 1, 80)
    amounts = rng.random((270, 1))
    X = rng.lognormal(0, 0.7, (270, 1)) * (1 + channels) + rng.normal(size=(270, 1)) * channels**2
    X += 0.02 * amounts * np.exp(-200 * (channels - 0.4) ** 2) + rng.normal(0, 1e-4, X.shape)
    assert SurefootRegressor().fit(X[:70], amounts[:70, 0]).score(X[70:], amounts[70:, 0]) > 0.99


@pytest.mark.parametrize(("n_columns", "n_runs"), [(2, 6), (3, 3), (4, 2)])
def test_the_centre_of_a_two_level_design_is_far_less_sure_than_a_corner(n_columns, n_runs):
    X = np.tile(list(product([-1.0, 1.0], repeat=n_columns)), (n_runs, 1))
    y = 50 + X @ np.arange(3, 3 + n_columns) + np.random.default_rng(0).normal(0, 0.5, len(X))
    corner, centre = SurefootRegressor().fit(X, y).predict_interval([X[0], 0 * X[0]])
    assert np.ptp(corner) < 4  # 1.6 is ideal
    assert np.ptp(centre) > 3 * np.ptp(corner)
    assert centre[0] < 50 < centre[1]


def test_a_bend_is_interpolated_between_three_levels():
    rng = np.random.default_rng(0)
    X = np.vstack([np.tile(list(product([0, 0.5, 1], repeat=3)), (2, 1)), rng.random((400, 3))])
    truth = 40 - 30 * ((X - 0.4) ** 2).sum(axis=1)
    model = SurefootRegressor().fit(X[:54], truth[:54] + rng.normal(size=54))
    lower, upper = model.predict_interval(X[54:]).T
    assert np.sqrt(np.mean((model.predict(X[54:]) - truth[54:]) ** 2)) < 1
    assert np.mean(norm.cdf(upper, truth[54:]) - norm.cdf(lower, truth[54:])) > 0.85


def test_a_fold_taken_from_the_whole_fit_is_a_fit_without_it(monkeypatch):
    rng = np.random.default_rng(0)
    X, weights = rng.random((420, 2)), rng.uniform(0.5, 2, 420)
    y, shortcut, compared = np.sin(5 * X[:, 0]) + rng.normal(0, 0.1, 420), gp._without_a_fold, []

    def both(task):
        quick, held = shortcut(task), task.coordinates(X[task.held])
        plain = KernelExpansion(*(getattr(quick, own.name) for own in fields(KernelExpansion)))
        assert_allclose(cho_solve((plain.factor, True), task.z), quick.dual, atol=1e-3)
        assert_allclose(plain.variances(held), quick.variances(held), rtol=1e-4)
        compared.append(len(held))
        return quick

    monkeypatch.setattr(gp, "_without_a_fold", both)
    monkeypatch.setattr(gp, "_inducing", lambda task: None)  # So smooth a curve needs few points.
    SurefootRegressor().fit(X, y, sample_weight=weights)
    assert sum(compared) >= 420


def test_a_large_noisy_table_gets_a_process_that_a_sample_would_not_earn():
    X, y = make_friedman1(8000, noise=1, random_state=1)
    new, truth = make_friedman1(2000, noise=0, random_state=0)
    errors = SurefootRegressor().fit(X, y).predict(new) - truth
    # About 100 inducing rows leave 100 / 8,000 of the noise. The surface alone leaves 0.04.
    assert np.mean(errors**2) < 0.025


def test_a_fit_lets_go_of_its_working_copies_at_once():
    gc.collect()
    gc.disable()
    try:
        SurefootRegressor().fit(*make_friedman1(100, random_state=0))
        assert not [own for own in gc.get_objects() if type(own) is Smoothing]
    finally:
        gc.enable()
