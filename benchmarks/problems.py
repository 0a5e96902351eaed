"""Problems with a known truth. A seed crosses one value of each trait."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

TRAITS = {
    "signal": ["none", "line", "curve", "interactions", "steps", "exact"],
    "target": [
        "normal",
        "skewed",
        "heavy tails",
        "two modes",
        "counts",
        "mostly zero",
        "share",
        "rating",
        "rounded",
        "rare jump",
        "rare zero",
    ],
    "blemish": ["none", "sentinels", "slips", "missing", "repeats"],
    "extra": [
        "none",
        "noise",
        "constant",
        "many categories",
        "sorted text",
        "date as text",
        "idle words",
    ],
    "role": [
        "none",
        "weights",
        "groups",
        "exposure",
        "time",
        "location",
        "several targets",
        "words",
        "censored",
    ],
    "then": ["nothing", "update", "save and load"],
}
FEWEST_ROWS, MOST_ROWS = 25, 30_000
N_NEW, MOST_UPDATED, GROUP_ROWS = 3000, 500, 4


def _log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _predictors(rng, n):
    """From 1 to 8 numbers of several shapes and a category; and the numbers on an even scale."""
    p = int(rng.integers(1, 9))
    z = rng.normal(size=(n, p)) + rng.choice([0, 0.7]) * rng.normal(size=(n, 1))
    shapes = [
        lambda v: 50 + 10 * v,
        lambda v: expit(1.7 * v),
        lambda v: np.exp(v / 2),
        lambda v: np.round(2 * v),
    ]
    X = pd.DataFrame({f"x{j}": shapes[rng.integers(4)](z[:, j]) for j in range(p)})
    z = ((X - X.mean()) / X.std()).to_numpy()
    return X.assign(kind=rng.choice(list("abcd"), n, p=[0.5, 0.3, 0.15, 0.05])), z


def _signal(rng, name, z, kinds):
    """With a standard deviation of 1, unless there is none."""
    a, b, c = (z[:, j % z.shape[1]] for j in range(3))
    by_kind = kinds.map(dict(zip("abcd", rng.normal(0, 0.5, 4), strict=True))).to_numpy()
    line = z[:, :3] @ rng.normal(size=min(z.shape[1], 3))
    found = {
        "none": 0 * a,
        "line": line + by_kind,
        "curve": np.sin(rng.uniform(1, 2.5) * a) + np.sqrt(1 + b**2) + by_kind,
        "interactions": np.tanh(a) * (b + (kinds == "b").to_numpy()) + c / 2,
        "steps": (a > 0.3) * (1 + (b > -0.5)) + (c > 1) + by_kind,
        "exact": line if rng.random() < 0.5 else a * b + c,
    }[name]
    return (found - found.mean()) / (found.std() or 1)


def _target(rng, name, signal, noise, exposures):
    """`noise` is a standard deviation, beside the signal's of 1."""
    n = len(signal)
    latent = signal + noise * rng.normal(size=n)
    even = latent / (latent.std() or 1)
    is_rare = rng.random(n) < 0.01
    if name == "counts":
        rates = np.exp(np.clip(signal, -3, 3) / 2)
        return 1.0 * rng.poisson(_log_uniform(rng, 0.1, 1000) * rates / rates.mean() * exposures)
    has_any = even > rng.uniform(0.3, 1.3)
    found = {
        "normal": rng.choice([0, 100]) + 5 * latent,
        "skewed": 40 * np.exp(rng.uniform(0.4, 1) * np.clip(even, -4, 4)),
        "heavy tails": 20 + signal + noise * rng.standard_t(3, n) / np.sqrt(3),
        "two modes": 10 + signal + noise * (rng.choice([-1, 1], n) + rng.normal(0, 0.2, n)),
        "mostly zero": has_any * 100 * np.exp(0.3 * even + 0.7 * (noise > 0) * rng.normal(size=n)),
        "share": rng.choice([1, 100]) * expit(rng.uniform(-1, 2) + 1.5 * even),
        "rating": np.clip(np.round(3.4 + 1.2 * even), 1, 5),
        "rounded": np.round(20 + 2 * even) * 2.5,
        "rare jump": 100 + 5 * latent + 200 * is_rare,
        "rare zero": (100 + 5 * latent) * ~is_rare,
    }[name]
    return found * exposures


def _sentences(rng, n):
    """Of 3 to 11 words, drawn by Zipf's law; and the sum of the effects of the commonest words."""
    words = np.array(["".join(rng.choice([*"abdegiklmnoprstu"], 6)) for _ in range(500)])
    chances = 1 / np.arange(1, 501)
    drawn = rng.choice(500, (n, 11), p=chances / chances.sum())
    is_used = np.arange(11) < rng.integers(3, 12, (n, 1))
    effects = (rng.normal(size=500) * (np.arange(500) < 30))[drawn] * is_used
    texts = [" ".join(words[own[used]]) for own, used in zip(drawn, is_used, strict=True)]
    return texts, effects.sum(axis=1)


def _extra(rng, name, y):
    """Text that sorts with the target says nothing of a new row, whose text was never seen."""
    n = len(y)
    places = np.argsort(np.argsort(y + y.std() * 0.3 * rng.normal(size=n)))
    moments = pd.Timestamp("2020") + pd.to_timedelta(37 * places, "min")
    return {
        "none": dict,
        "noise": lambda: {f"noise{j}": rng.normal(size=n) for j in range(3)},
        "constant": lambda: {"constant": np.full(n, 7.0)},
        "many categories": lambda: {"shop": (200 * rng.random(n) ** 2).astype(int).astype(str)},
        "sorted text": lambda: {"code": [f"A{place:05d}" for place in places]},
        "idle words": lambda: {"comment": _sentences(rng, n)[0]},
        "date as text": lambda: {"entered": moments.strftime("%Y-%m-%d %H:%M").to_numpy()},
    }[name]()


@dataclass(frozen=True)
class Problem:
    """The rows are in one table: `n` to train on, `n_updated` for an update, and the new ones."""

    seed: int
    traits: dict
    n: int
    n_updated: int
    X: pd.DataFrame
    y: np.ndarray
    extra_columns: list
    groups: np.ndarray | None
    weights: np.ndarray | None
    settings: dict

    @classmethod
    def draw(cls, seed, most_rows=MOST_ROWS):
        rng = np.random.default_rng(seed)
        traits = {trait: str(rng.choice(values)) for trait, values in TRAITS.items()}
        n = round(_log_uniform(rng, FEWEST_ROWS, most_rows))
        n_updated = round(_log_uniform(rng, 1, MOST_UPDATED)) * (traits["then"] == "update")
        n_all = n + n_updated + N_NEW
        X, z = _predictors(rng, n_all)
        signal = _signal(rng, traits["signal"], z, X["kind"])
        noise = _log_uniform(rng, 0.15, 2) * (traits["signal"] != "exact")
        role, settings = traits["role"], {}
        groups, weights, exposures = None, None, np.ones(n_all)
        if role == "weights":
            weights = rng.lognormal(0, 1, n_all)
        elif role == "groups":
            groups = (np.arange(n_all) - n) // GROUP_ROWS + n
            signal = signal + 0.7 * noise * rng.normal(size=groups.max() + 1)[groups]
        elif role == "exposure":
            X["years"] = exposures = np.exp(rng.uniform(-1.5, 1, n_all))
            settings = {"exposure_column": "years"}
        elif role == "time":
            days = np.arange(n + n_updated) * min(n, 400) // n
            later = days[-1] + 1 + rng.integers(max(days[-1] // 10, 1), size=N_NEW)
            X["day"] = pd.Timestamp("2021") + pd.to_timedelta(np.append(days, later), "D")
            settings = {"time_column": "day"}
        elif role == "location":
            X["east"], X["north"] = rng.uniform(0, 1000, (2, n_all))
            signal = signal + (np.sin(X["east"] / 200) * np.cos(X["north"] / 300)).to_numpy()
            settings = {"location_columns": ("east", "north")}
        elif role == "words":
            X["remark"], effects = _sentences(rng, n_all)
            signal = signal + (effects - effects.mean()) / effects.std()
        y = _target(rng, traits["target"], signal, noise, exposures)
        extra = _extra(rng, traits["extra"], y)
        X = X.assign(**extra)
        return cls(seed, traits, n, n_updated, X, y, [*extra], groups, weights, settings)

    @property
    def updated(self):
        return slice(self.n, self.n + self.n_updated)

    @property
    def new(self):
        return slice(self.n + self.n_updated, None)

    def without(self, trait):
        """The same problem without its extra columns, or without its blemish."""
        plain = replace(self, traits=self.traits | {trait: "none"})
        if trait == "blemish":
            return plain
        return replace(plain, X=self.X.drop(columns=self.extra_columns), extra_columns=[])

    def training(self):
        """The arguments of `fit`, with the blemish."""
        rng, blemish = np.random.default_rng([self.seed, 1]), self.traits["blemish"]
        rows = np.arange(self.n)
        if blemish == "repeats":
            rows = np.append(rows, rng.choice(self.n, self.n // 4, replace=False))
        X, y = self.X.iloc[rows].reset_index(drop=True), self.y[rows]
        if blemish == "sentinels":
            spoilt = rng.choice(self.n, max(self.n // 50, 1), replace=False)
            y[spoilt] = -999 if np.abs(y).max() < 300 else -99999
        elif blemish == "slips":
            y[rng.choice(self.n, min(3, self.n // 25), replace=False)] *= 1000
        elif blemish == "missing":
            X["x0"] = X["x0"].mask(rng.random(self.n) < 0.1)
        if self.traits["role"] == "several targets":
            other = np.where(rng.random(len(y)) < 0.2, np.nan, rng.normal(size=len(y)))
            y = pd.DataFrame({"y": y, "other": other})
        groups, weights = (None if v is None else v[rows] for v in (self.groups, self.weights))
        y, marks = self.recorded(y, rows)
        return X, y, groups, weights, marks

    def recorded(self, y, rows):
        """The targets of some `rows`, and their marks. Up to a third are cut short at random."""
        if self.traits["role"] != "censored":
            return y, None
        levels = np.random.default_rng([self.seed, 2]).uniform(0.5, 1.2, len(self.y))
        limits = np.where(levels < 1, np.quantile(self.y, np.minimum(levels, 1)), np.inf)
        exact = self.y[: self.n][(self.y <= limits)[: self.n]]
        if len(np.unique(exact)) < 6:  # A fit is refused if too few values are left exact.
            limits[:] = np.inf
        return np.minimum(y, limits[rows]), y > limits[rows]
