"""Rows that could be measured: inside the range of the data, with values that columns can take."""

import numpy as np
from scipy.stats import qmc

from surefoot.arrays import Floats
from surefoot.columns.cells import BOOLEAN, CATEGORY, DATE, TEXT
from surefoot.columns.location import Location, in_one_piece
from surefoot.columns.space import centres_and_spreads
from surefoot.sparsity.unseen import FEW_VALUES

MOST_CELLS, MOST_ROWS, MOST_DECIMALS, MOST_SPREAD_COLUMNS = 4_000_000, 1500, 6, 30
DEGREE_DECIMALS = 10  # Adding 360 spoils the later ones.
FEWEST_KEPT = 0.1  # with fewer, the columns are tied, and a draw that passes only nearly fits
MARGIN = 0.08  # of a range: draws go this far beyond it and are put back, so edges are tried


def _step(values: Floats, kind: str) -> float:
    """The finest change that the sorted distinct `values` of a column suggest."""
    if kind == DATE:
        return next(
            s
            for s in (1, 1 / 24, 1 / 1440, 1 / 86400)
            if s < 1e-4 or np.allclose(values / s, np.rint(values / s), 0, 1e-4)
        )
    for decimals in range(MOST_DECIMALS + 1):
        whole = np.rint(values * 10**decimals)
        if np.abs(whole).max() < 1e15 and np.allclose(whole, values * 10**decimals, 1e-12, 0):
            # A few levels are a choice of the design. Many show the steps of the instrument.
            many = len(values) > FEW_VALUES
            return (np.gcd.reduce(np.diff(whole.astype(np.int64))) if many else 1) / 10**decimals
    return float(10 ** np.floor(np.log10(np.ptp(values)) - 3))


def possible(drawn: Floats, known: Floats, kind: str, inside: bool = True) -> Floats:
    """The nearest values that the column can take, `inside` its range or also beyond."""
    values = np.unique(known)
    steps, is_whole = np.diff(values), not (values % 1).any()
    is_count = is_whole and len(values) <= FEW_VALUES and steps.min(initial=1) <= 2
    is_monthly = kind == DATE and steps.min(initial=1) >= 7
    if kind == BOOLEAN or not len(steps) or is_monthly or (is_count and values.tolist() != [-1, 1]):
        nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, drawn)]
        is_within = inside | ((values[0] <= drawn) & (drawn <= values[-1]))
        return np.where(is_within, nearest, drawn.round() if is_whole else drawn)
    step = _step(values, kind)
    origin = values[0] if is_whole else 0
    rounded = (origin + np.rint((drawn - origin) / step) * step).round(
        max(0, 2 - int(np.log10(step))) + 6 * (kind == DATE)
    )
    return np.clip(rounded, values[0], values[-1]) if inside else np.asarray(rounded)


def _keeps_relations(drawn: Floats, rows: Floats) -> np.ndarray:
    """Whether each row is, for how the columns go together, no farther out than a corner."""
    centres, spreads = centres_and_spreads(rows)
    z, new = (np.nan_to_num(x - centres) / np.where(spreads > 0, spreads, 1) for x in (rows, drawn))
    inverse = np.linalg.inv(z.T @ z / len(z) + 1e-4 * np.eye(z.shape[1]))
    return np.asarray(np.einsum("ij,ij->i", new @ inverse, new) <= 4.5 * z.shape[1])


def _in_the_box(rows: Floats, kinds: list[str]) -> Floats:
    """Encoded rows that fill the box of the data, and others on the way between training rows.

    Where columns go together, as shares that sum to 1 do, only the second kind is possible.
    """
    rng, n = np.random.default_rng(0), min(MOST_ROWS, MOST_CELLS // rows.shape[1])
    first, second = (rows[rng.integers(len(rows), size=n)] for _ in range(2))
    found = first + rng.random((n, 1)) * np.nan_to_num(second - first)
    is_category, known = np.isin(kinds, [CATEGORY, TEXT]), ~np.isnan(rows)
    found[:, is_category] = first[:, is_category]
    numbers = np.flatnonzero(~is_category & known.any(axis=0))
    if len(numbers) <= MOST_SPREAD_COLUMNS:
        spread, shares = first.copy(), qmc.Halton(max(len(numbers), 1), seed=0).random(n)
        low, high = np.fmin.reduce(rows[:, numbers]), np.fmax.reduce(rows[:, numbers])
        shares = np.clip(shares * (1 + 2 * MARGIN) - MARGIN, 0, 1)
        spread[:, numbers] = low + shares * (high - low)
        for j in np.flatnonzero(is_category):
            spread[:, j] = rng.choice(np.unique(rows[known[:, j], j]), n)
        kept = _keeps_relations(spread[:, numbers], rows[:, numbers])
        if kept.mean() > FEWEST_KEPT:
            found = np.where(kept[:, None], spread, found)
    for j in np.flatnonzero(known.any(axis=0)):
        missing = np.isnan(found[:, j])
        found[missing, j] = rng.choice(rows[known[:, j], j], missing.sum())
        if not is_category[j]:
            found[:, j] = possible(found[:, j], rows[known[:, j], j], kinds[j])
    return found


def nearby(rows: Floats, known: Floats, kinds: list[str], n: int, reach: float) -> Floats:
    """`n` rows near to these. Each number moves by about a share `reach` of its range."""
    rng, found = np.random.default_rng(0), rows[np.arange(n) % len(rows)]
    numbers = np.flatnonzero(~np.isin(kinds, [CATEGORY, TEXT]) & ~np.isnan(known).all(axis=0))
    # Steps along the difference of two known rows keep any sum that all of those have.
    first, second = (known[rng.integers(len(known), size=n)] for _ in range(2))
    steps = 2.5 * reach * rng.normal(size=(n, 1)) * np.nan_to_num(first - second)
    for j in numbers.tolist():
        found[:, j] = possible(
            found[:, j] + steps[:, j], known[~np.isnan(known[:, j]), j], kinds[j]
        )
    return found


def proposals(rows: Floats, kinds: list[str], location: Location | None) -> Floats:
    """Samples on both sides of the date line span the short way, and keep their way of counting."""
    if location is None or not location.on_sphere:
        return _in_the_box(rows, kinds)
    joined, east = rows.copy(), location.columns[0]
    joined[:, east] = in_one_piece(rows[:, east]).round(DEGREE_DECIMALS)
    found, west = _in_the_box(joined, kinds), -180 if np.nanmin(rows[:, east]) < 0 else 0
    found[:, east] = ((found[:, east] - west) % 360 + west).round(DEGREE_DECIMALS)
    return found
