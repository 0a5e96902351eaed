"""Synthetic tables: the thesis's designs, and kinds of ordinary data."""

import numpy as np
import pandas as pd


def thesis_predictors(design: str, n: int, rng: np.random.Generator) -> np.ndarray:
    if design == "uniform":
        return rng.uniform(size=(n, 2))
    if design == "beta":
        return rng.beta(1 / 3, 3, (n, 2))
    centres = np.array([[0.4, 0.4], [0.4, 0.6], [0.6, 0.4], [0.6, 0.6]])[np.arange(n) % 4]
    X = np.full((n, 2), -1.0)
    while (outside := ((X < 0) | (X > 1)).any(axis=1)).any():
        X[outside] = rng.normal(centres[outside], 0.1)
    return X


def without_ball(X: np.ndarray, centre: np.ndarray | float, radius: float = 0.1) -> np.ndarray:
    return X[np.linalg.norm(X - centre, axis=1) > radius]


def ordinary(
    kind: str, n: int, p: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    """Independent rows of one kind, with a response that depends on the first two columns."""
    Z = rng.normal(size=(n, p))
    if kind == "uniform":
        Z = rng.uniform(-2, 2, (n, p))
    elif kind == "clustered":
        cluster = rng.integers(4, size=n)
        Z = 3 * rng.normal(size=(4, p))[cluster] + Z * np.array([0.1, 0.3, 1, 1])[cluster, None]
    y = 2 * Z[:, 0] + 2 * np.sin(2 * Z[:, 1]) + rng.normal(size=n) * (0.5 + (Z[:, 0] > 0))
    X = pd.DataFrame(np.exp(1.5 * Z) if kind == "skewed" else Z).add_prefix("x")
    if kind == "duplicates":
        X = X.round()
    if kind == "mixed":
        for name, z in list(X.items())[1:]:
            X[name] = [
                np.where(rng.random(n) < 0.1, np.nan, z),
                np.floor(np.exp(z)).astype(str),
                z > 0,
                np.datetime64("2024-01-01") + (100 * z.to_numpy()).astype("timedelta64[D]"),
                np.round(3 * z),
            ][int(name[1:]) % 5]
    return X, y
