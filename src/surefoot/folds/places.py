"""Blocks of a map that are left out together.

A sample in a cluster is far closer to the other samples than most of the map is. So samples are
left out in blocks of such a size that their distances to the rest match those of the map's cells
(Linnenbrink, Milà, Ludwig & Meyer 2024). The map is taken to be the samples' convex hull.
"""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.location import Location
from surefoot.folds.copies import row_codes
from surefoot.folds.groups import group_sizes
from surefoot.neighbours import Neighbours, content_order

MOST_SITES, FEWEST_SAMPLES, N_CELLS, FEWEST_BLOCKS = 1500, 20, 2000, 5
CLUSTERED = 1.5  # the cells' mean distance to a sample, over the samples' own to another
MOST_STRAYS, STRAY = 3, 4.0  # so many together, so many times as lonely as nine sites in ten
SQUARE = 1 / 8  # of the samples' usual offset from their centre


def _cells(flat: Floats, points: Floats) -> Floats:
    """Points that are spread evenly between these, given where they lie on a `flat` map."""
    rng, triangles = np.random.default_rng(0), Delaunay(flat, qhull_options="QJ").simplices
    areas = np.abs(np.linalg.det(flat[triangles[:, 1:]] - flat[triangles[:, :1]])) + 1e-12
    corners = points[rng.choice(triangles, N_CELLS, p=areas / areas.sum())]
    return np.asarray(np.einsum("ik,ikj->ij", rng.dirichlet(np.ones(3), N_CELLS), corners))


def _strays(between: Floats) -> Bools:
    """A few sites far from all others, such as mistyped ones. They do not stretch the map."""
    reaches = np.partition(between, MOST_STRAYS, axis=1)[:, MOST_STRAYS]
    return np.asarray(reaches > STRAY * np.quantile(reaches, 0.9))


def _matching_blocks(flat: Floats, sites: Floats, n_samples: Ints) -> Ints | None:
    """Each site's block. Samples that share a site, as in a borehole, are no distance apart."""
    between = cdist(sites, sites)
    farthest, usual = between.max(), ~_strays(between)
    wanted = Neighbours(sites).query(_cells(flat[usual], sites[usual]), 1)[0][:, 0]

    def to_the_rest(blocks: Ints) -> Floats:
        return np.asarray(between.min(axis=1, where=blocks != blocks[:, None], initial=farthest))

    def mismatch(blocks: Ints) -> float:
        """Each block counts once, as it does in the calibration."""
        shares = usual / group_sizes(blocks)
        return float(wasserstein_distance(to_the_rest(blocks), wanted, shares))

    own = np.where(n_samples > 1, 0.0, to_the_rest(np.arange(len(sites))))
    if wanted.mean() < CLUSTERED * np.average(own, weights=n_samples * usual):
        return None
    tree = linkage(sites, "ward")
    counts = np.geomspace(FEWEST_BLOCKS, min(n_samples.sum() / 2, len(sites)), 30).round()
    return min((fcluster(tree, count, "maxclust") - 1 for count in np.unique(counts)), key=mismatch)


def crowd_sizes(points: Floats) -> Ints:
    """How many of the points share each one's square of the map."""
    return group_sizes(row_codes(np.nan_to_num(points) // SQUARE))


def loneliest_first(order: Ints, crowds: Ints) -> Ints:
    """A random `order`, changed so that its start covers the map, however crowded one town is."""
    return order[np.argsort(np.arange(1, len(order) + 1) * crowds[order], kind="stable")]


def _distinct(rows: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row first stands, in order, and how often it does."""
    return np.unique(row_codes(rows), return_index=True, return_counts=True)[1:]


def place_blocks(location: Location, rows: Floats, groups: Ints) -> Ints | None:
    """Each row's block, which holds whole groups. None unless they are clustered on a map."""
    points = location.points(rows)
    known = np.flatnonzero(~np.isnan(points[:, 0]))
    order = content_order(points[known], np.zeros(len(known)))
    drawn = known[loneliest_first(order, crowd_sizes(points[known]))[: 4 * MOST_SITES]]
    drawn = drawn[_distinct(np.column_stack([points[drawn], groups[drawn]]))[0]]
    firsts, n_samples = (each[:MOST_SITES] for each in _distinct(points[drawn]))
    if len(drawn) < FEWEST_SAMPLES or len(sites := drawn[firsts]) < FEWEST_BLOCKS:
        return None
    if (found := _matching_blocks(location.flat(rows[sites]), points[sites], n_samples)) is None:
        return None
    blocks = np.random.default_rng(0).choice(found, len(rows))
    blocks[known] = found[Neighbours(points[sites]).query(points[known], 1)[1][:, 0]]
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    blocks = np.unique(blocks[firsts], return_inverse=True)[1][codes]
    return blocks if blocks.max() >= FEWEST_BLOCKS - 1 else None
