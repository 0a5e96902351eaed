"""What one replicate measures, and the moments of a run of them."""

import copy
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from surefoot.arrays import Floats
from surefoot.engine.threads import serial_blas
from surefoot.scores import covered
from surefoot.studies.parts import predictor_names
from surefoot.studies.study import Sample, Study

Measures = dict[str, Floats]  # one value for each test point, or a single one


def _fresh(method: Any, seed: int, replicate: int) -> Any:
    """A copy whose randomness follows the replicate."""
    if not hasattr(method, "get_params"):
        return copy.deepcopy(method)
    state = int(np.random.SeedSequence([seed, replicate]).generate_state(1)[0] >> 1)
    model = clone(method)
    return model.set_params(
        **{key: state for key in model.get_params() if key.endswith("random_state")}
    )


def _intervals(study: Study, model: Any, X: Any, sample: Sample) -> Measures:
    y, at, rows = sample.y, sample.points, sample.judged
    ends = np.asarray(model.predict_interval(X.take(rows, axis=0), coverage=study.coverage), float)
    if ends.shape != (len(rows), 2) or not np.isfinite(ends).all():
        raise ValueError("predict_interval must give two finite numbers for each row")
    hits, in_sample, is_point = covered(y[rows], ends), rows < sample.train.stop, rows >= at.start
    misses = ends[is_point] - sample.means[at, None]
    found = {
        "coverage": hits[is_point],
        "exact_coverage": study.noise.chance_between(misses, sample.X[at]),
        "width": misses[:, 1] - misses[:, 0],
        "training_coverage_in_sample": hits[in_sample].mean(),
        "training_coverage_left_out": hits[~in_sample & ~is_point].mean(),
    }
    if hasattr(model, "predict"):
        found["squared_error"] = (model.predict(X[at]) - sample.means[at]) ** 2
    if hasattr(model, "oob_predict_quantiles") and model.bootstrap:
        ends = model.oob_predict_quantiles([(1 - study.coverage) / 2, (1 + study.coverage) / 2])
        hits = covered(y[sample.train], ends)[~np.isnan(ends[:, 0])]
        found["training_coverage_out_of_bag"] = hits.mean()
    return found


def measure(study: Study, name: str, seed: int, replicate: int) -> Measures:
    """Fit one method to one replicate, and measure it."""
    sample, model = study.draw(seed, replicate), _fresh(study.methods[name], seed, replicate)
    X: Any = sample.X
    if hasattr(model, "get_params") and any(key.endswith("formula") for key in model.get_params()):
        X = pd.DataFrame(X, columns=predictor_names(X.shape[1]))
    if hasattr(model, "predict_interval"):
        model.fit(X[sample.train], sample.y[sample.train])
        return _intervals(study, model, X, sample)
    # A constant response says nothing of which predictors matter, so the test does without.
    given = () if np.ptp(sample.means) == 0 else (sample.y[sample.train],)
    model.fit(X[sample.train], *given)
    flags = 1.0 * (np.asarray(model.p_values(X[sample.train.stop :])) < study.alpha)
    return {
        "power": flags[-len(study.points) :],
        "false_alarms": flags[: -len(study.points)].mean(),
    }


@dataclass
class Moments:
    """Means and sums of squared deviations, merged as by Chan, Golub & LeVeque (1983)."""

    count: int = 0
    means: dict[str, Any] = field(default_factory=dict)
    squares: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)  # by message

    def merge(self, other: "Moments") -> None:
        total = self.count + other.count
        for name, mean in other.means.items():
            step = np.asarray(mean) - self.means.get(name, 0.0)
            within = self.squares.get(name, 0.0) + np.asarray(other.squares.get(name, 0.0))
            self.squares[name] = within + step**2 * self.count * other.count / total
            self.means[name] = self.means.get(name, 0.0) + step * other.count / total
        self.count, self.failures = total, dict(Counter(self.failures) + Counter(other.failures))


def run_replicates(study: Study, name: str, seed: int, replicates: range) -> Moments:
    moments = Moments()
    with serial_blas():
        for replicate in replicates:
            try:
                moments.merge(Moments(1, measure(study, name, seed, replicate)))
            except Exception as error:  # a user's method can raise anything
                message = " ".join(f"{type(error).__name__}: {error}".split())[:200]
                moments.merge(Moments(failures={message: 1}))
    return moments
