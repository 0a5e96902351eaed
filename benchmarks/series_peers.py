"""statsforecast's methods. It needs pandas 2, so `series.py` runs this file in another Python.

The input is JSON with a `job` and its arguments, and the output is JSON too.
"""

import json
import sys
import time
import warnings

import numpy as np
from statsforecast import models

INTERMITTENT = {
    "CrostonSBA": models.CrostonSBA,
    "CrostonOptimized": models.CrostonOptimized,
    "ADIDA": models.ADIDA,
    "IMAPA": models.IMAPA,
    "TSB": lambda: models.TSB(0.1, 0.1),
}


def quantiles(pasts, season, ahead, methods):
    """At .05, .1, .2, ... .9 and .95, for each method, series and period."""
    levels = [20, 40, 60, 80, 90]
    keys = [f"lo-{k}" for k in levels[::-1]] + ["mean"] + [f"hi-{k}" for k in levels]

    def one(name, past):
        found = getattr(models, name)(season_length=season).forecast(
            np.array(past), ahead, level=levels
        )
        return np.column_stack([found[key] for key in keys]).tolist()

    return {name: [one(name, past) for past in pasts] for name in methods}


def intermittent(pasts, ahead):
    """Their means. These methods have no distribution of their own."""
    return {
        name: [make().forecast(np.array(past, float), ahead)["mean"].tolist() for past in pasts]
        for name, make in INTERMITTENT.items()
    }


def one_ahead(wholes, season, n_later):
    """ETS is chosen on the earlier periods, and run forward through the later ones."""
    found = []
    for whole in map(np.array, wholes):
        model = models.AutoETS(season_length=season).fit(whole[:-n_later])
        found.append([model.forward(whole[:-k], 1)["mean"][0] for k in range(n_later, 0, -1)])
    return found


def seconds(pasts, season, ahead):
    quantiles(pasts[:2], season, ahead, ["AutoETS"])
    start = time.process_time()
    quantiles(pasts, season, ahead, ["AutoETS"])
    return time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    arguments = json.load(sys.stdin)
    jobs = {job.__name__: job for job in (quantiles, intermittent, one_ahead, seconds)}
    json.dump(jobs[arguments.pop("job")](**arguments), sys.stdout)
