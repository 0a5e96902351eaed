"""The largest circles on a map that have no sample, within the area that the samples span."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from surefoot.columns.location import in_one_piece
from surefoot.neighbours import Neighbours
from surefoot.sparsity.holes import MOST_PER_VIEW, Hole
from surefoot.sparsity.reference import Reference

N_TRIED = 200  # centres along each side of the map


def map_holes(reference: Reference, alpha: float) -> list[Hole]:
    """Those that evenly scattered samples would leave with a chance below `alpha`, largest first.

    Every part of a map is wanted alike, so the density is that of the whole area, and not of the
    clusters beside a hole.
    """
    assert reference.location is not None
    columns = np.array(reference.located)
    places = reference.rows[:, columns]
    places = places[~np.isnan(places).any(axis=1)]
    if not len(places):
        return []
    stretch = np.ones(2)
    if reference.location.on_sphere:
        places[:, 0] = in_one_piece(places[:, 0])
        stretch[0] = np.cos(np.radians(places[:, 1].mean()))
    origin = places.mean(axis=0)
    stretch /= np.ptp(places * stretch, axis=0).max() or 1
    points = np.unique((places - origin) * stretch, axis=0)
    try:
        hull = ConvexHull(points)
    except QhullError:  # Samples on one line span no area.
        return []
    sides = np.linspace(points.min(axis=0), points.max(axis=0), N_TRIED).T
    centres = np.dstack(np.meshgrid(*sides)).reshape(-1, 2)
    radii = Neighbours(points).query(centres, 1)[0][:, 0]
    for *outward, offset in hull.equations:
        radii = np.minimum(radii, -(centres @ outward + offset))
    # The samples of one town count for the ground that they cover.
    n = len(np.unique(points // np.sqrt(hull.volume / len(points) / 4), axis=0))
    holes: list[Hole] = []
    for _ in range(MOST_PER_VIEW):
        centre, radius = centres[radii.argmax()], max(radii.max(), 0)
        missing = n * np.pi * radius**2 / hull.volume
        # Scattered samples leave twice as many empty circles, whose areas follow a gamma law.
        chance = 2 * n * (1 + missing) * np.exp(-missing)
        if chance >= alpha:
            break
        low, middle, high = origin + (centre + radius * np.array([[-1], [0], [1]])) / stretch
        holes.append(Hole(columns, low, middle, high, missing, chance))
        radii = np.minimum(radii, np.linalg.norm(centres - centre, axis=1) - radius)
    return holes
