"""The part of the blend that follows each series, once the predictors' effects are taken out."""

from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.encoding import UNSEEN
from surefoot.columns.transform import Transform
from surefoot.learners.part import Base, Task
from surefoot.primitives.basis import SURFACE
from surefoot.primitives.lookup import Lookup, labels_of
from surefoot.series.frequency import DAYS
from surefoot.series.panel import Panel
from surefoot.series.seasons import filled
from surefoot.series.tracks import Tracks
from surefoot.stored import stored
from surefoot.terms import NOISE, Term, Terms

MOST_PERIODS, FEWEST_SEASONS = 600, 6
LOADING_DEVIATION = 0.3  # how far a series' response to the predictors is taken to be its own


def _effects(base: Base) -> Floats:
    """What the smooth fit says of a row, but for the levels that move in time."""
    return np.asarray(base.fits[:, SURFACE] - base.in_time)


def _loadings(z: Floats, effects: Floats) -> Floats:
    """How strongly each series follows the effects, judged from one period to the next."""
    changes, pushes = (np.nan_to_num(own[:, 1:] - filled(own)[:, :-1]) for own in (z, effects))
    if not pushes.any():
        return np.zeros(len(z))
    n = np.maximum(np.count_nonzero(changes, axis=1), 1)
    noise = np.minimum((changes**2).sum(axis=1), ((changes - pushes) ** 2).sum(axis=1)) / n
    noise += 1e-3 * noise.mean() + 1e-12
    products, squares = (changes * pushes).sum(axis=1) / noise, (pushes**2).sum(axis=1) / noise
    prior = LOADING_DEVIATION**-2
    shares = 1 / (squares + prior)
    usual = (shares @ products + 0.1) / (shares @ squares + 0.1)
    return np.asarray(np.clip((products + prior * usual) * shares, 0, 3))


@stored("following")
@dataclass(frozen=True)
class Following:
    """`z` and `effects` hold each series' latest periods, so that an update can go on from them.

    `names` gives each series' mean effect and its loading. A series that is always positive is
    tracked in the target's own units, and any other on the scale of the `transform`.
    """

    panel: Panel
    transform: Transform
    names: Lookup
    z: Floats
    effects: Floats
    tracks: Tracks

    @classmethod
    def learn(
        cls, panel: Panel, transform: Transform, labels: Ints, periods: Ints, values: Floats
    ) -> "Following":
        """`values` are each row's `z` and its effect. Of two rows in a period, the later counts."""
        labels, series = np.unique(labels, return_inverse=True)
        ends = np.full(len(labels), periods.min())
        np.maximum.at(ends, series, periods)
        ago, season = ends[series] - periods, panel.frequency.season
        most = min(max(MOST_PERIODS, FEWEST_SEASONS * season), 10 * len(series) // len(labels))
        kept = ago < most
        z, effects = np.full((2, len(labels), ago[kept].max() + 1), np.nan)
        z[series[kept], -1 - ago[kept]], effects[series[kept], -1 - ago[kept]] = values[kept].T

        means, loadings = np.nanmean(effects, axis=1), _loadings(z, effects)
        plain = z - loadings[:, None] * (effects - means[:, None])
        y = transform.undo(plain)
        # Rounding can leave a zero a little above or below itself.
        least = 1e-3 * np.nanmean(np.abs(y), axis=1) + 1e-6 * transform.unit
        is_positive = np.nanmin(np.minimum(y, transform.undo(z)), axis=1) > least
        tracks = Tracks.learn(np.where(is_positive[:, None], y, plain), is_positive, ends, season)
        names = Lookup(panel.keys, labels, np.vstack([np.column_stack([means, loadings]), [0, 0]]))
        return cls(panel, transform, names, z, effects, tracks)

    def moved_on(self, z: Floats, base: Base) -> "Following":
        """With more rows. A series whose name the fit did not know is passed over."""
        periods, keys = self.panel.periods(base.rows), self.panel.keys
        new = ~np.isnan(periods) & (base.rows[:, keys] != UNSEEN).all(axis=1)
        series, places = np.nonzero(~np.isnan(self.z))
        known = self.tracks.ends[series] + places + 1 - self.z.shape[1]
        before = np.column_stack([self.z[series, places], self.effects[series, places]])
        later = np.column_stack([z, _effects(base) * before[:, 1].any()])
        return self.learn(
            self.panel,
            self.transform,
            np.append(self.names.labels[series], labels_of(base.rows[new], keys)),
            np.append(known, periods[new].astype(np.int64)),
            np.vstack([before, later[new]]),
        )

    def _on_our_scale(self, values: Floats, noise: Floats, series: Ints) -> tuple[Floats, Floats]:
        """The centre and the noise of `z`."""
        spread = np.minimum(noise, 1)
        low, high = self.transform(values * np.exp(np.outer([-1, 1], spread) - spread**2 / 2))
        is_positive = self.tracks.is_positive[series]
        centres = np.where(is_positive, (low + high) / 2, values)
        return centres, np.where(is_positive, np.abs(high - low) / 2, noise)

    def answer(self, base: Base) -> tuple[Floats, Floats, Terms]:
        """The centres; how far the latest values overrule the other parts; and the scale's terms.

        A row that has no earlier one in its series gets the smooth fit, and the whole variance.
        """
        periods, series = self.panel.periods(base.rows), self.names.places(base.rows)
        means, loadings = self.names.values[series].T
        is_known = (series < len(self.names.labels)) & ~np.isnan(periods)
        series, whole = series * is_known, np.nan_to_num(periods).astype(np.int64)
        values, noise, growths = self.tracks(series, whole)
        is_known &= ~np.isnan(values)
        centres, noise = self._on_our_scale(values, noise, series)
        centres += loadings * (_effects(base) - means)
        lasting = 1 - (1 - self.tracks.gains[series, 0]) ** 2
        overruling = is_known * lasting**2 / self.tracks.horizons(series, whole)
        terms = {
            "series noise": Term(np.where(is_known, noise**2, 1) + 1e-12, 0.9, NOISE),
            "series horizon": Term(np.where(is_known, growths, 1), 0.8, NOISE),
        }
        return np.where(is_known, centres, base.fits[:, SURFACE]), overruling, terms


def following(task: Task, seed: int) -> Following | None:
    if task.panel is None or task.transform is None:
        return None
    periods = task.panel.periods(task.base.rows)
    if not (dated := ~np.isnan(periods)).any():
        return None
    labels = labels_of(task.base.rows[dated], task.panel.keys)
    values = np.column_stack([task.z, _effects(task.base)])[dated]
    # With no predictors the effects are only a season, which the tracks find more soberly.
    n_others = task.base.rows.shape[1] - len(task.panel.keys) - 1
    n_others -= len(task.coordinates.calendar.replaced)
    values[:, 1] *= n_others > 0 or task.panel.frequency.unit == DAYS
    return Following.learn(task.panel, task.transform, labels, periods[dated].astype(int), values)
