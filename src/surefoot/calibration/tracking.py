"""Following a level and a width through outcomes that come step by step."""

from itertools import product

import numpy as np
from scipy.special import ndtri, softmax

from surefoot.arrays import Floats, Ints
from surefoot.calibration.conformal import conformal_quantiles
from surefoot.learners.backfitting import decayed

# Each way to follow a level is a memory, which decays at each step, and a number of rows of error 0
# that are added. The last never moves.
WAYS = [*product([0.15, 0.5, 0.75, 0.9, 0.97, 1.0], [0.1, 2.0, 40.0]), (0.0, np.inf)]
# These were tuned on the main dated tables of the benchmarks.
FORGETTING = 0.93  # of how well each way did
WIDTH_STEPS, WIDTH_ROWS = 10, 100  # the half-life of the width's memory is the longer of these
PRIOR_ROWS = 25  # the fitted width counts as this many rows, from before the first step
MOST_FOR_THE_WAIT = 1.5
WIDTH_COVERAGE = 0.9


def before(table: Floats, labels: Ints, steps: Ints) -> Floats:
    """Each row's level as it stood before its step."""
    return np.where(steps > 0, table[labels, steps - 1], 0)


def track_levels(
    labels: Ints, asked: Ints, errors: Floats, misses: Floats, weights: Floats
) -> Floats:
    """The level of each label after each step. `weights` are inverse variances, about 1.

    `asked` is `(2, n)`: each row's own step, and the first step of its batch. Every way averages
    the `errors`, and counts by how well it has lately foretold the `misses` from before those two.
    The first shows a jump at once, and the second is how far ahead the model is really asked.
    """
    steps = asked[0]
    shape = labels.max() + 1, steps.max() + 1
    cells = labels * shape[1] + steps
    sums, counts = (
        np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(np.float64)
        for values in (weights * errors, weights)
    )
    pasts = {decay: (decayed(sums, decay), decayed(counts, decay)) for decay, _ in WAYS}

    def table(decay: float, added: float) -> Floats:
        return pasts[decay][0] / (pasts[decay][1] + added)

    # A step's rows share much of their error, so n of them count as the root of n.
    worth = np.sqrt(np.bincount(steps, weights > 0))
    scales = np.sqrt(weights) / np.maximum(worth, 1)[steps]
    losses = [
        np.bincount(steps, scales * np.abs(misses - before(table(*way), labels, asked)).sum(0))
        for way in WAYS
    ]
    likelihoods = -decayed(worth, FORGETTING) * np.log(
        decayed(np.array(losses), FORGETTING) + 1e-12
    )
    shares = softmax(likelihoods, axis=0)
    return sum((share * table(*way) for share, way in zip(shares, WAYS, strict=True)), 0 * sums)


def track_width(needed: Floats, asked: Ints, weights: Floats) -> float:
    """The factor on the width that recent rows ask for.

    `needed` would just have covered each row, from before the two steps of `asked`.
    """
    prior = ndtri(0.5 + np.arange(1, 100) / 200) / ndtri(0.5 + WIDTH_COVERAGE / 2)

    def width(own: Floats, steps: Ints) -> float:
        steps = np.unique(steps, return_inverse=True)[1]
        sizes = np.bincount(steps, weights)
        later_steps, later_rows = np.arange(len(sizes))[::-1], sizes.sum() - np.cumsum(sizes)
        recency = 0.5 ** np.minimum(later_steps / WIDTH_STEPS, later_rows / WIDTH_ROWS)
        counts = np.append(weights * recency[steps], np.full(99, recency[0] * PRIOR_ROWS / 99))
        levels = np.array([WIDTH_COVERAGE])
        return float(conformal_quantiles(np.append(own, prior), counts, levels)[0])

    # A jump that the level has since followed must not keep the intervals wide.
    most = MOST_FOR_THE_WAIT * width(needed[0], asked[1])
    return max(width(needed[0], asked[0]), min(width(needed[1], asked[1]), most))
