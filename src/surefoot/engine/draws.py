"""Random numbers inside compiled loops, from a state that each tree has to itself."""

import numpy as np

from surefoot.arrays import Ints
from surefoot.engine.compiler import borrowing, compiled

U = np.uint64


@borrowing
@compiled
def draw(state: Ints, below: int) -> int:
    """A uniform integer below `below`, by SplitMix64 (Steele, Lea & Flood 2014)."""
    state[0] += U(0x9E3779B97F4A7C15)
    z = U(state[0])
    z = (z ^ (z >> U(30))) * U(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> U(27))) * U(0x94D049BB133111EB)
    return int(np.int64((((z ^ (z >> U(31))) >> U(32)) * U(below)) >> U(32)))


@compiled
def bootstrap_counts(n_rows: int, state: Ints) -> Ints:
    counts = np.zeros(n_rows, np.uint8)
    for _ in range(n_rows):
        counts[U(draw(state, n_rows))] += 1
    return counts
