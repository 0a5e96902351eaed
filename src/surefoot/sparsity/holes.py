"""The largest empty regions that the training data surrounds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay
from scipy.special import betaincc

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import NUMBER
from surefoot.columns.encoding import Columns
from surefoot.folds.groups import NOBODY
from surefoot.sparsity.balls import Balls
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.single import Line, SingleColumns

RING = 60  # rows round a ball that give the density there
# A ball that takes up less of the volume out to its first few rows is dropped early.
FIRST_RING, PROMISING = 6, 0.5
PILE = 0.1  # of the rows
PAIRED_COLUMNS, TRIPLED_COLUMNS, MOST_POINTS, MOST_PER_VIEW = 8, 4, 7000, 20


class Hole(NamedTuple):
    columns: Ints
    low: Floats
    centre: Floats
    high: Floats
    missing_rows: float
    p_value: float
    is_box: bool = False

    def holds_centre_of(self, other: "Hole") -> bool:
        if not np.isin(self.columns, other.columns).all():
            return False
        centre = other.centre[np.searchsorted(other.columns, self.columns)]
        return bool(np.all((self.low < centre) & (centre < self.high)))


def _gaps(line: Line, wide: float) -> Iterator[Hole]:
    """Gaps in one column, judged from the sparser side and less the usual step between values.

    They are `wide` times the column's spread at least.
    """
    values, rows_before = line.values, np.append(0, np.cumsum(line.counts, dtype=np.int64))
    at = np.arange(2, len(values) - 3)
    starts = np.array([np.maximum(at - line.window, 0), at + 1])
    stops = np.array([at, np.minimum(at + 1 + line.window, len(values) - 1)])
    spans, n_rows = values[stops] - values[starts], rows_before[stops] - rows_before[starts]
    widths = np.maximum(values[at + 1] - values[at] - (spans / (stops - starts)).max(axis=0), 0)
    # Rows that tie do not fall independently: people round.
    n_draws = np.minimum(n_rows, 2 * (stops - starts))
    chances = np.exp(-(n_draws * np.log1p(widths / spans)).min(axis=0)) * len(at)
    chances[widths < wide * line.spreads_at(values[at])] = np.inf
    missing = (n_rows * widths / spans).min(axis=0)
    for i in np.argsort(chances)[:MOST_PER_VIEW]:
        low, high = values[at[i] : at[i] + 2, None]
        yield Hole(np.array([line.column]), low, (low + high) / 2, high, missing[i], chances[i])


def _circumcentres(points: Floats) -> Floats:
    """The centres of the locally largest empty balls: the vertices of the Voronoi diagram."""
    corners = points[Delaunay(points, qhull_options="QJ").simplices]
    edges = corners[:, 1:] - corners[:, :1]
    solid = np.abs(np.linalg.det(edges)) > 1e-14
    offsets = np.linalg.solve(2 * edges[solid], (edges[solid] ** 2).sum(axis=2, keepdims=True))
    return np.asarray(corners[solid, 0] + offsets[..., 0])


def _balls(view: Balls) -> Iterator[Hole]:
    """Empty balls with rows on every side, by the chance that uniform rows would leave one."""
    index = view.neighbours
    n, d = index.points.shape
    if n < RING + d + 1 or view.asinh is None:
        return
    centres = _circumcentres(index.points[:: -(-n // MOST_POINTS)])
    n_tried, first = len(centres), index.query(centres, FIRST_RING + d + 1)[0]
    centres = centres[(first[:, 0] / first[:, -1]) ** d > PROMISING]
    distances, found = index.query(centres, RING + d + 1)
    radii, offsets = distances[:, 0], index.points[found] - centres[:, None]
    # Under uniformity, the ball's share of the volume out to the ring is Beta(d, RING).
    volumes = (radii / distances[:, -1]) ** d
    chances = betaincc(d, RING, volumes) * n_tried
    axis = np.abs(offsets).argmax(axis=2)
    sides = 2 * axis + (np.take_along_axis(offsets, axis[..., None], 2)[..., 0] > 0)
    emptiest = np.min([(sides == side).sum(axis=1) for side in range(2 * d)], axis=0)
    chances[emptiest < RING / (2 * d) / 3] = np.inf
    cells = view.reference.rows[:, view.columns]
    least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
    for _ in range(MOST_PER_VIEW):
        if not len(chances) or chances.min() >= 1:
            return
        i = int(np.argmin(chances))
        ends = centres[i] + radii[i] * np.array([[-1], [0], [1]])
        ends = np.clip(ends, *view.edges[0])
        ends = view.asinh.undo(ends / np.diag(view.projection) + view.centres)
        low, centre, high = np.clip(ends, least, most)
        yield Hole(
            view.columns, low, centre, high, RING * volumes[i] / (1 - volumes[i]), chances[i]
        )
        chances[np.linalg.norm(centres - centres[i], axis=1) < radii + radii[i]] = np.inf


def _is_one_gap(hole: Hole, lines: dict[int, Line], n_columns: int) -> bool:
    """Whether a ball only fills the space between two successive values of one column."""
    row = np.zeros((1, n_columns))
    row[0, hole.columns] = hole.centre
    sides = np.array([lines[j].around(row, np.array([NOBODY]))[:2, 0] for j in hole.columns])
    return bool(np.any(sides[:, 1] - sides[:, 0] > (hole.high - hole.low) / 2))


def _without_piles(single: SingleColumns) -> Reference:
    """With a blank for each value at an end of a column on which rows pile up.

    Such a value, as no fly ash or no garage, is a case apart. Those rows surround nothing.
    """
    table = single.reference.table.copy()
    for line in single.lines:
        piles = line.values[[0, -1]][line.counts[[0, -1]] >= PILE * line.n_rows]
        table[np.isin(table[:, line.column], piles), line.column] = np.nan
    return replace(single.reference, table=table, all_groups=np.arange(len(table)))


def find_holes(single: SingleColumns, ranked: Ints, alpha: float, among: set[int]) -> list[Hole]:
    """Holes in one, two or three of the columns `among`, those that miss the most rows first."""
    reference = _without_piles(single)
    rows = reference.rows
    lines = {line.column: line for line in single.lines}
    subsets = [
        *combinations(ranked[:PAIRED_COLUMNS], 2),
        *combinations(ranked[:TRIPLED_COLUMNS], 3),
    ]
    candidates = [
        hole for j, line in lines.items() if j in among for hole in _gaps(line, single.wide)
    ]
    for columns in filter(among.issuperset, subsets):
        if view := Balls.learn(reference, np.sort(columns), scale=True):
            candidates += [h for h in _balls(view) if not _is_one_gap(h, lines, rows.shape[1])]
    holes: list[Hole] = []
    for hole in candidates:
        p_value = hole.p_value * (len(lines) + len(subsets))
        if p_value < alpha and not any(known.holds_centre_of(hole) for known in holes):
            holes.append(hole._replace(p_value=p_value))
    return sorted(holes, key=lambda hole: -hole.missing_rows)


def empty_interior(single: SingleColumns, columns: Columns) -> list[Hole]:
    """The inside of a design whose factors each have two levels, run about equally often."""
    numbers = [
        line
        for line in single.lines
        if columns.kinds[line.column] == NUMBER and len(line.values) > 1
    ]
    factors = [
        line
        for line in numbers
        if len(line.values) == 2 and np.ptp(line.counts) <= line.counts.min() / 2
    ]
    if len(factors) < len(numbers) - 1:  # Among other numbers, 0 and 1 mean no and yes.
        factors = [line for line in factors if line.values.tolist() != [0, 1]]
    if len(factors) < max(2, len(numbers) / 2):
        return []
    low, high = np.array([line.values for line in factors]).T
    places, n = np.array([line.column for line in factors]), len(single.reference.rows)
    return [Hole(places, low, (low + high) / 2, high, n, 0.0, is_box=True)]
