"""Kernel regression against R's ksmooth, np and kernlab."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from surefoot import KernelRegressor, kernel_matrix

TESTS = Path(__file__).parents[1]
KSMOOTH, NPREG, KERNLAB = (
    json.loads((TESTS / "reference" / f"{name}.json").read_text())
    for name in ("ksmooth", "npreg", "kernels")
)


def check_ksmooth(case, data):
    x, at = np.c_[data["x"]], np.c_[data["x_points"]]
    expected = np.array(case["fitted"], float)
    known = ~np.isnan(expected)
    if case["kernel"] == "box":
        model = KernelRegressor("box", bandwidth=case["bandwidth"] / 2).fit(x, data["y"])
        # Where R has an empty window and gives NA, we give an average of the nearest rows.
        assert np.all(np.abs(model.predict(at)) <= np.abs(data["y"]).max() * (1 + 1e-12))
    else:

        def cut_gaussian(X, Z):  # ksmooth stops at four standard deviations
            return kernel_matrix(X, Z, gamma=0.5) * (np.abs(X - Z.T) <= 4)

        model = KernelRegressor(cut_gaussian, bandwidth=0.3706506 * case["bandwidth"])
        model.fit(x, data["y"])
    assert_allclose(model.predict(at[known]), expected[known], rtol=0, atol=1e-8)


@pytest.mark.parametrize("case", KSMOOTH["cases"])
def test_ksmooth(case):
    check_ksmooth(case, KSMOOTH["data"][case["data"]])


def test_ksmooth_on_the_textbook_table():
    path = TESTS.parents[1] / "shared/reference/ksmooth.json"
    if not path.exists():
        pytest.skip("The textbook's table has no licence, so it is not in the repository.")
    reference = json.loads(path.read_text())
    for case in reference["cases"]:
        if case["data"] == "KR":
            check_ksmooth(case, reference["data"]["KR"])


def np_case(case):
    X = pd.DataFrame(NPREG["data"][case["data"]]["train"])
    model = KernelRegressor(case["ckertype"], degree=int(case["regtype"] == "ll"))
    return model, X, X.pop("y")


@pytest.mark.parametrize("case", NPREG["fixed"])
def test_np_fits(case):
    model, X, y = np_case(case)
    bandwidth = np.array(case["bandwidth"], float)
    bandwidth[X.columns != "g"] *= np.sqrt(5) if case["ckertype"] == "epanechnikov" else 1
    if case["ukertype"] == "aitchisonaitken":
        bandwidth[1] /= (X["g"].nunique() - 1) * (1 - bandwidth[1])
    model.set_params(bandwidth=bandwidth).fit(X, y)
    new = pd.DataFrame(NPREG["data"][case["data"]]["new"])
    assert_allclose(model.predict(new), case["pred"], rtol=0, atol=1e-8)
    assert_allclose(model.weights(X[:20]) @ y, case["fitted_first20"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("case", [c for c in NPREG["cv_ls"] if c["ukertype"] != "liracine"])
def test_search_is_no_worse_than_np_by_the_definition(case):
    model, X, y = np_case(case)
    model.fit(X, y)
    numeric = X.columns != "g"
    points = X.loc[:, numeric].to_numpy() / model.bandwidth_[numeric]
    settings = {"gamma": 0.5} if model.kernel == "gaussian" else {}
    weights = kernel_matrix(points, kernel=model.kernel, **settings) * (1 - np.eye(len(y)))
    if "g" in X:
        weights *= np.where(np.equal.outer(*[X["g"].to_numpy()] * 2), 1, model.bandwidth_[1])
    assert weights.any(axis=1).all()
    fits = []
    for point, roots in zip(points, np.sqrt(weights), strict=True):
        design = np.c_[np.ones(len(y)), points - point][:, : None if model.degree else 1]
        fits.append(np.linalg.lstsq(design * roots[:, None], y * roots)[0][0])
    assert np.mean((y - fits) ** 2) <= case["objective"] * (1 + 1e-8)
    assert model.loo_error_ <= case["objective"] * (1 + 1e-8)


@pytest.mark.parametrize("case", KERNLAB["cases"])
def test_kernlab(case):
    renamed = {"vanilla": "linear", "poly": "polynomial", "rbf": "gaussian", "tanh": "sigmoid"}
    name, settings = case["kernel"].removesuffix("dot"), dict(case["parameters"])
    name = renamed.get(name, name)
    if name in ("gaussian", "laplace"):
        settings = {"gamma": settings["sigma"]}
    if name == "sigmoid" and settings["scale"] == 1:
        name, settings = "tanh", {"offset": settings["offset"]}
    X, Z, y = KERNLAB["data"]["X"], KERNLAB["data"]["Y"], np.arange(6.0)
    assert_allclose(kernel_matrix(X, kernel=name, **settings), case["K_xx"], atol=1e-8)
    assert_allclose(kernel_matrix(X, Z, name, **settings), case["K_xy"], atol=1e-8)
    model = KernelRegressor(name, kernel_params=settings, scale=False).fit(X, y)
    assert_allclose(model.predict(Z), y @ case["K_xy"] / np.sum(case["K_xy"], axis=0), atol=1e-8)
