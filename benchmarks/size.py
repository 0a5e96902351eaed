"""Large tables, rasters and reports: `python benchmarks/size.py [PART ...]`."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from lightgbm import LGBMRegressor
from sklearn.datasets import make_friedman1
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits
from timing import THREADS, memory_mb, run_parts, show, timed

from surefoot import SurefootRegressor, interval_coverage, save

N_NEW, N_SAMPLES, WIDTH = 200_000, 500, 5000
BANDS = {"wet": 30, "slope": 60, "height": 100, "rain": 200, "heat": 300, "green": 50}


def once(work):
    return timed(work, repeats=1, warm_up=False)


def afresh(work, *arguments):
    """In a process of its own, whose peak memory is then that of this work."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def friedman_at(n, with_peer):
    threadpool_limits(1)
    X, y = make_friedman1(n, noise=1, random_state=0)
    new, truth = make_friedman1(N_NEW, noise=0, random_state=1)
    SurefootRegressor(n_jobs=1).fit(X[:3000], y[:3000]).assess(new[:100])
    fit, model = once(lambda: SurefootRegressor(n_jobs=1).fit(X, y))
    assess, table = once(lambda: model.assess(new))
    with tempfile.TemporaryDirectory() as folder:
        save(model, path := Path(folder, "model"))
        size = path.stat().st_size / X.nbytes
    outcomes = truth + np.random.default_rng(0).normal(size=N_NEW)
    rows = [
        {
            "model": "surefoot", "rows": n, "fit": fit, "new rows": assess,
            "squared error": np.mean((table["prediction"] - truth) ** 2),
            "coverage": interval_coverage(outcomes, table[["lower", "upper"]].to_numpy()),
            "flagged": table["flagged"].mean(), "peak MB": memory_mb(), "file over table": size,
        }
    ]  # fmt: skip
    if with_peer:
        fit, peer = once(lambda: LGBMRegressor(n_estimators=500, n_jobs=1, verbose=-1).fit(X, y))
        predict, means = once(lambda: peer.predict(new))
        error = np.mean((means - truth) ** 2)
        rows.append(
            {
                "model": "LightGBM",
                "rows": n,
                "fit": fit,
                "new rows": predict,
                "squared error": error,
            }
        )
    return rows


def million():
    show("Friedman's function, one thread", afresh(friedman_at, 10**6, True), 4)


def ten_million():
    show("Friedman's function, one thread", afresh(friedman_at, 10**7, False), 4)


def the_limit():
    show("Friedman's function, one thread", afresh(friedman_at, 2 * 10**7, False), 4)


def text_at(n):
    codes = np.random.default_rng(0).integers(20, size=(n + 10_000, 10))
    X = pd.DataFrame({f"c{j}": pd.Series(own).map("v{}".format) for j, own in enumerate(codes.T)})
    y = np.sin(codes) @ np.arange(10, 0, -1) + np.random.default_rng(1).normal(size=len(X))
    SurefootRegressor().fit(X[:3000], y[:3000]).assess(X[:100])
    before = memory_mb("VmRSS")
    seconds, _ = once(lambda: SurefootRegressor().fit(X[:n], y[:n]).assess(X[n:]))
    return {"rows": n, "seconds": seconds, "MB before": before, "peak MB": memory_mb()}


def text_columns():
    show("Ten text columns of 20 values", [afresh(text_at, n) for n in (200_000, 800_000)], 1)


def command(*words):
    """Its seconds, and its peak memory."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, "-m", "surefoot", *map(str, words)], stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"surefoot {words[0]} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def waves(x, y, length, seed):
    """A smooth random surface with variance 1."""
    a, b, phases = np.random.default_rng(seed).normal(size=(3, 12, 1))
    return np.cos((a * x + b * y) / length + 9 * phases).sum(axis=0) / np.sqrt(6)


def bands_at(x, y):
    return np.array([waves(x, y, length, seed) for seed, length in enumerate(BANDS.values())])


def write_layers(folder, height):
    """The samples' rows and targets. A tenth of the cells lie in the same area, farther apart."""
    step, rng = np.sqrt(WIDTH / height), np.random.default_rng(0)
    size, grid = round(WIDTH / step), rasterio.Affine(step, 0, 0, 0, -step, WIDTH)
    with rasterio.open(
        folder / "layers.tif", "w", "GTiff", size, size, 6, "EPSG:32632", grid, "float32"
    ) as file:
        file.descriptions = [*BANDS]
        for line in range(size):
            values = bands_at(step * (np.arange(size) + 0.5), WIDTH - step * (line + 0.5))
            file.write(values[:, None], window=((line, line + 1), (0, size)))
    x, y = rng.uniform(5, WIDTH - 5, (2, N_SAMPLES))
    wet, slope, high, rain, *_ = bands = bands_at(x, y)
    zinc = 100 + 10 * np.sin(wet) + 5 * slope * high + 6 * (rain > 0) + 4 * waves(x, y, 250, 9)
    zinc += 2 * rng.normal(size=N_SAMPLES)
    pd.DataFrame({"x": x, "y": y, "zinc": zinc}).to_csv(folder / "samples.csv", index=False)
    return size**2, np.column_stack([x / 1500, y / 1500, *bands]), zinc


def process_at(X, y):
    """Microseconds for each of 200,000 cells, by the number that are predicted in one call."""
    threadpool_limits(THREADS)
    kernel = ConstantKernel() * Matern(np.ones(8), nu=2.5) + WhiteKernel()
    peer, found = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y), {}
    for size in (2000, 50_000):
        cells = np.random.default_rng(0).normal(size=(N_NEW // size, size, 8))
        seconds, _ = once(lambda cells=cells: [peer.predict(own, return_std=True) for own in cells])
        found[f"{size:,} at once"] = 1e6 * seconds / N_NEW
    return found


def raster():
    rows = []
    for height in (WIDTH // 10, WIDTH):
        with tempfile.TemporaryDirectory() as name:
            n_cells, X, y = afresh(write_layers, folder := Path(name), height)
            seconds, peak = command(
                "predict", folder / "layers.tif", "--train", folder / "samples.csv", "--target",
                "zinc", "--location", "x,y", "-o", folder / "map.tif",
            )  # fmt: skip
        rows.append(
            {
                "cells": n_cells,
                "seconds": seconds,
                "for each, us": 1e6 * seconds / n_cells,
                "peak MB": peak,
            }
        )
        show("surefoot predict on six bands, from 500 samples", rows, 1)
    show("scikit-learn's Gaussian process, in microseconds a cell", [afresh(process_at, X, y)], 1)


def report():
    X, y = make_friedman1(22_000, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    with tempfile.TemporaryDirectory() as folder:
        old, new, out, page = (
            Path(folder, name) for name in ("old.csv", "new.csv", "out.csv", "r.html")
        )
        table[:20_000].to_csv(old, index=False)
        table[20_000:].to_csv(new, index=False)
        words = ["predict", new, "--train", old, "--target", "y", "-o", out]
        without, _ = timed(lambda: command(*words))
        with_report, _ = timed(lambda: command(*words, "--report", page))
    fit, _ = timed(lambda: SurefootRegressor(n_jobs=THREADS).fit(X[:20_000], y[:20_000]))
    found = {"the fit": fit, "predict": without, "what --report adds": with_report - without}
    show("Seconds, at 20,000 training rows and 2,000 new ones", [found], 1)


if __name__ == "__main__":
    run_parts(million, ten_million, the_limit, text_columns, raster, report)
