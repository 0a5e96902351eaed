"""Exponential smoothing with a damped trend and a drift, of many series under many settings."""

from surefoot.arrays import Bools, Floats
from surefoot.engine.compiler import compiled

DAMPING = 0.9
RECENT = 0.95  # the weight of an error in a series' recent noise, over that of the next
# An error beyond so many times the recent noise, and a hundredth, counts as no more than that.
# Two in a row are a break, and the level goes all the way.
WILD = 8.0


@compiled
def smooth_series(
    values: Floats,
    units: Floats,
    is_robust: Bools,
    slopes: Floats,
    settings: Floats,
    weights: Floats,
    states: Floats,
    losses: Floats,
) -> None:
    """A setting is the level's gain, the trend's, and the share of the slope that is the drift.

    It adds to `states[:, i, t]` the level and the trend after each period, times the setting's
    weight. It sets `losses[:, i, k]` to the mean and the recent loss one period ahead: the error in
    `units`, squared unless the series `is_robust`.
    """
    for i in range(values.shape[0]):
        for k in range(settings.shape[0]):
            drift = slopes[i] * settings[k, 2]
            level = trend = total = recent = n_recent = last_wild = 0.0
            n = 0
            for t in range(values.shape[1]):
                trend *= DAMPING
                level += drift + trend
                error = values[i, t] - level
                if error == error:
                    n += 1
                    if n > 1:
                        size = abs(error) / units[i, t]
                        most = WILD * recent / max(n_recent, 1.0) + 0.01
                        if not (is_robust[i] and n > 8 and size > most):
                            last_wild = 0.0
                        elif last_wild * error > 0:
                            level += error
                            error, size, last_wild = 0.0, most, 0.0
                        else:
                            last_wild = error
                            error, size = error * most / size, most
                        loss = size if is_robust[i] else size * size
                        total += loss
                        recent = RECENT * recent + loss
                        n_recent = RECENT * n_recent + 1
                    level += max(settings[k, 0], 1 / n) * error
                    if n > 2:
                        trend += settings[k, 1] * error
                states[0, i, t] += weights[i, k] * level
                states[1, i, t] += weights[i, k] * trend
            losses[0, i, k] = total / max(n - 1, 1)
            losses[1, i, k] = recent / max(n_recent, 1.0)
