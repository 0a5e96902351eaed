"""Two columns that place a row on a map: in a plane, or as longitude and latitude."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.cells import NUMBER
from surefoot.columns.encoding import Columns
from surefoot.columns.response import refuse_rows
from surefoot.columns.space import snap
from surefoot.errors import InputError
from surefoot.stored import stored

DEGREES = {"longitude": 360, "latitude": 90}  # the most, either way
EARTH_KM = 6371.0088  # the mean radius
FLAT_WITHIN = 0.1  # radians from the centre. A flat map then errs by under 0.2% of a distance
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGITUDE, _LATITUDE = {"lon", "long", "lng", "longitude"}, {"lat", "latitude"}
_EAST, _NORTH = {"x", "east", "easting", *_LONGITUDE}, {"y", "north", "northing", *_LATITUDE}


def _says(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(word.lower() for word in _WORDS.findall(name))


def is_north_first(names: Sequence[str]) -> bool:
    """Whether two coordinates have the names of a northing and an easting, in that order."""
    first, second = names
    return _says(first, _NORTH) and _says(second, _EAST) and not _says(second, _NORTH)


def are_degrees(names: Sequence[str], places: Floats) -> bool:
    """Whether coordinates, `(n, 2)` with east first, have the names and the sizes of degrees."""
    named = _says(names[0], _LONGITUDE) and _says(names[1], _LATITUDE)
    return named and bool(2 * np.sum(np.abs(places) > 360) < np.isfinite(places).sum())


def in_one_piece(longitudes: Floats) -> Floats:
    """As they are, unless they lie much closer together from 0 to 360 or from -180 to 180."""
    ways = [longitudes, *(longitudes - 360 * ((longitudes - west) // 360) for west in (0, -180))]
    return min(ways, key=lambda east: (np.nanmax(east) - np.nanmin(east)) // 30)


def _directions(places: Floats) -> Floats:
    """From the middle of the earth, `(n, 3)`."""
    east, north = np.radians(places[:, 0] % 360), np.radians(places[:, 1])
    return np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )


def _frame(directions: Floats) -> Floats:
    """The directions east, north and up at the middle of these, as columns."""
    x, y, z = directions.mean(axis=0)
    east, north = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    return _directions(np.array([[east + 90, 0], [east, north + 90], [east, north]])).T.copy()


@stored("location")
@dataclass(frozen=True)
class Location:
    """`columns` are east and then north. Points lie about 0, and `unit` is their usual offset.

    On the sphere that is in radians, and `centre` is a `_frame`. Places that are `curved` lie too
    far apart for a flat map, and have a third axis, so that their distances are chords.
    """

    columns: list[int]
    centre: Floats
    unit: float
    curved: bool

    @classmethod
    def learn(cls, columns: Columns, rows: Floats, given: Any, lonlat: bool | None) -> "Location":
        if isinstance(given, str) or np.shape(np.array(given, object)) != (2,):
            raise InputError(f"A location is two columns, such as ('x', 'y'), and not {given!r}.")
        if not isinstance(lonlat, bool | np.bool_ | None):
            raise InputError(f"lonlat must be True, False or None, not {lonlat!r}.")
        pair = [columns.find(name) for name in given]
        pair = pair[:: -1 if is_north_first([columns.names[j] for j in pair]) else 1]
        names, places = [columns.names[j] for j in pair], rows[:, pair]
        places = places[~np.isnan(places).any(axis=1)]
        if pair[0] == pair[1] or {columns.kinds[j] for j in pair} != {NUMBER} or not len(places):
            raise InputError(f"The location {names} must be two different columns of numbers.")
        found = cls(pair, places.mean(axis=0), 1.0, False)
        if are_degrees(names, places) if lonlat is None else lonlat:
            found = replace(found, centre=_frame(directions := _directions(places)))
            found.check(columns, rows)
            found = replace(
                found, curved=bool(min(directions @ found.centre[:, 2]) < np.cos(FLAT_WITHIN))
            )
        return replace(found, unit=float(np.sqrt(np.nanmean(found._flat(rows) ** 2))) or 1.0)

    @property
    def on_sphere(self) -> bool:
        return bool(self.centre.ndim == 2)

    def check(self, columns: Columns, rows: Floats) -> None:
        """Refuse degrees that no place has."""
        for j, (what, most) in zip(self.columns, DEGREES.items(), strict=True):
            wrong, rule = (
                self.on_sphere & (np.abs(rows[:, j]) > most),
                f"It lies from -{most} to {most}.",
            )
            refuse_rows(wrong, rows[:, j], f"The {what} {columns.names[j]!r}", rule)

    def _places(self, rows: Floats) -> Floats:
        """East and north, `(n, 2)`. If one is missing, both are NaN."""
        return rows[:, self.columns] + 0 * rows[:, self.columns[::-1]]

    def _flat(self, rows: Floats) -> Floats:
        places = self._places(rows)
        if not self.on_sphere:
            return np.asarray(places - self.centre)
        east, north, up = (_directions(places) @ self.centre).T
        angles, bearings = np.arctan2(np.hypot(east, north), up), np.arctan2(north, east)
        return np.column_stack([angles * np.cos(bearings), angles * np.sin(bearings)])

    def flat(self, rows: Floats) -> Floats:
        """On a map that keeps each place's distance and direction from the centre, `(n, 2)`."""
        return snap(np.clip(self._flat(rows) / self.unit, -1e12, 1e12))

    def points(self, rows: Floats) -> Floats:
        """`(n, 2)`, or if `curved` `(n, 3)`. A row without a place has NaN."""
        if not self.curved:
            return self.flat(rows)
        return snap((_directions(self._places(rows)) @ self.centre - [0, 0, 1]) / self.unit)

    def spell(self, distance: float) -> str:
        """A distance between points, in kilometres or in the coordinates' own unit."""
        length = distance * self.unit
        if self.curved:
            length = 2 * np.arcsin(min(length / 2, 1))
        length = float(f"{length * EARTH_KM if self.on_sphere else length:.3g}")
        return f"{length:,.15g}{' km' * self.on_sphere}"
