"""Reading format 2, which stored the classes that had fitted a `SurefootRegressor`.

The classical regressors and the sparsity test are stored as they were then.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.cells import NUMBER
from surefoot.columns.responses import Responses
from surefoot.columns.training import TrainingTable
from surefoot.columns.transform import Transform
from surefoot.engine.ranks import are_many
from surefoot.folds.copies import Distinct
from surefoot.folds.groups import group_sizes
from surefoot.learners.blend import PLAIN, Blend
from surefoot.learners.factor_levels import FactorLevels
from surefoot.learners.offsets import Offsets
from surefoot.learners.part import Part
from surefoot.learners.plain_line import LineAxes, PlainLine
from surefoot.learners.trend import plain_matern
from surefoot.learners.wrapped import AS_GIVEN, Wrapped
from surefoot.primitives.basis import SURFACE, LinearBasis
from surefoot.primitives.expansion import KernelExpansion
from surefoot.primitives.lookup import Lookup
from surefoot.saved.checks import check_indices
from surefoot.saved.layout import Reader, build
from surefoot.saved.refitting import OldModel, OldTarget, refitted
from surefoot.series.closed import Closed

# These are read as plain fields, and taken apart by the part that held them.
RETIRED = {
    "basis", "blend parts", "blend weights", "block errors", "calibration", "drift", "drift levels",
    "effects", "flag widening", "growth", "history", "kernel basis", "level", "locator",
    "mean correction", "new places", "noise model", "offset", "outcomes", "process view",
    "quantile correction", "record", "similar rows", "source", "spline", "split by missing values",
    "split by value", "spread", "support", "target", "trend", "trust", "variance growth",
}  # fmt: skip


def _coordinates(old: Any) -> Any:
    """Trees took every code of a many-valued category as it was."""
    many = np.flatnonzero(are_many(old.n_categories, 1000))
    return build("coordinates", vars(old) | {"many": many, "n_common": old.n_categories[many]})


def _offsets(old: Any) -> Offsets:
    fixed, moving = [], []
    for own in old.each:
        if own.table.shape[1] > 1:
            moving.append(Lookup(own.columns, own.labels, own.table))
        else:
            values = np.column_stack([own.table, own.counts, 1 / (own.counts + own.shrink)])
            fixed.append(Lookup(own.columns, own.labels, values))
    return Offsets(fixed, moving, old.time, old.first, old.last, old.rise, old.pace)


def _process(old: Any) -> Part:
    view, source = old.view, old.source
    process = KernelExpansion.empty(view.columns, view.space, view.axes, old.covariance)
    process.points = process.view(source.coordinates(source.table[source.positions]))
    process.dual, process.weights = old.dual, old.weights
    return Part(process, view.columns, None, old.reach, old.levels)


def _flat_line(transform: Transform) -> PlainLine:
    """A blend had no plain line, so this one gets no weight."""
    axes = LineAxes.learn(np.empty((1, 0)), np.empty(0, np.int64), logged=False)
    basis = LinearBasis([], np.empty((0, 2), np.int64), [], [], [], [], 0.0, np.zeros((1, 1)))
    return PlainLine(axes, basis, transform)


def _single_columns(old: Any) -> Any:
    """Any gap counted, and all counted alike."""
    return build("single columns", vars(old) | {"wide": 0.0, "central": 0.0, "fading": 0.0})


def _blend(old: Any) -> Blend:
    basis, coefficients = old.parts.trend.basis, old.parts.trend.coefficients
    kernel = basis.kernel
    n_plain = len(coefficients) - kernel.whitening.shape[1]
    covariance = plain_matern(np.arange(len(kernel.stretch)), kernel.stretch**2)
    expansion = KernelExpansion.empty(kernel.columns, kernel.space, None, covariance)
    expansion.points = kernel.centres / kernel.stretch
    expansion.dual = kernel.whitening @ coefficients[n_plain:, SURFACE]
    return Blend(
        coordinates=old.coordinates,
        transform=old.transform,
        basis=LinearBasis(
            numbers=basis.numbers,
            indicators=basis.indicators,
            bent=[spline.column for spline in basis.splines],
            knots=[spline.knots for spline in basis.splines],
            mixings=[spline.mixing for spline in basis.splines],
            multiplied=basis.numbers[: basis.n_multiplied],
            largest_factor=basis.largest_factor,
            coefficients=coefficients[:n_plain],
        ),
        kernel=expansion,
        line=_flat_line(old.transform),
        offsets=old.parts.offsets,
        parts=old.parts.others,
        low=old.parts.low,
        high=old.parts.high,
        weights=np.insert(old.weights.parts, PLAIN, 0),
        guesses=np.array([1 - old.weights.followed, old.weights.followed, 0]),
        followed=old.weights.followed,
        error=0.0,
        line_error=1.0,
        usual_variances=np.insert(old.usual_doubts, PLAIN, 0),
    )


def _wrapped(old: Any) -> Wrapped:
    """Its own quantiles of the left-out rows were not kept, so they cannot be calibrated."""
    form = old.space or AS_GIVEN
    return Wrapped(
        old.estimator, old.columns, old.dropped, form, old.fills, old.transform, np.empty(0)
    )


# From each changed part's fields to what stands for it now.
CHANGED = {
    "blend": _blend,
    "coordinates": _coordinates,
    "gaussian process": _process,
    "levels": lambda old: FactorLevels(**vars(old)),
    "offsets": _offsets,
    "single columns": _single_columns,
    "tree part": lambda old: Part(old.trees, old.columns, old.base),
    "wrapped": _wrapped,
}


# The fields that a part has gained, as they were for all of its kind.
ADDED: dict[str, Callable[[], dict[str, Any]]] = {
    "calendar": lambda: {"holidays": None, "replaced": []},
    "columns": lambda: {
        "zones": {},
        "spellings": {},
        "vocabularies": {},
        "limited": [],
        "pooled": [],
    },
    "period": lambda: {"closed": Closed([], []), "panel": None, "series": None},
    "reference": lambda: {"is_made_up": False},
    "roles": lambda: {"time_kind": NUMBER, "time_parts": [], "panel": None, "texts": []},
    "schema": lambda: {"local_times": {}, "named_by": None},
    "SparsityTest": lambda: {"wordings_": []},
}
ADDED_SETTINGS: dict[str, dict[str, Any]] = {
    "SparsityTest": {"text_columns": None},
    "SurefootRegressor": {
        "holidays": None,
        "text_columns": None,
        "keep_rows": True,
        "verbose": False,
    },
}


def _was_unweighted(old: Any, groups: Any) -> bool:
    """Weights were not stored, but they left two traces, either of which can rule them out.

    The sparsity test ranked rows by them, until an update. And the default model made the weighted
    total of its left-out predictions come right.
    """
    test = old.sparsity_test_
    n, reference = test.reference_.n_fitted, test.reference_

    def distinct(y: Floats) -> Distinct:
        table = TrainingTable.of(old.columns_, reference.table[:n], y[:n], groups[:n])
        return Distinct.of(old.targets_[0].roles.table(table))

    def is_balanced(target: Any) -> bool:
        own, record = distinct(target.y), target.record
        weights = own.table.weights[own.places[record.rows]]
        if target.roles.exposure is None:
            weights = weights / group_sizes(record.groups)
        return bool(abs(weights @ (record.y - record.means)) < 1e-8 * weights @ np.abs(record.y))

    for target in old.targets_:
        used = target.calibration.locator.support.reference.used
        if not np.array_equal(used[used < n], distinct(target.y).table.positions):
            return False
    if all(map(is_balanced, old.targets_)):
        return True
    pooled = Responses.exact(
        [own.name for own in old.targets_], np.column_stack([own.y for own in old.targets_])
    )
    ranked = np.sort(test.evidence_.left_out.weights)
    expected = np.sort(
        distinct(pooled.pooled()).table.weights / group_sizes(reference.groups[reference.used < n])
    )
    if len(expected) != len(ranked):  # a sample of a large table
        expected = np.ones(len(ranked))
    return n == len(reference.table) and np.allclose(
        ranked / ranked[-1], expected / expected[-1], 1e-5
    )


def _regressor(old: Any, settings: dict[str, Any]) -> Any:
    reference = old.sparsity_test_.reference_
    groups, counted = reference.all_groups.copy(), np.zeros(len(reference.table))
    targets, starts = [], set[int]()
    for target in old.targets_:
        locator, record = target.calibration.locator, target.record
        counted[locator.support.reference.used] = 1
        if target.by_block is not None:  # The test's groups are the blocks of a map.
            groups[record.rows] = groups.max() + 1 + record.groups
        if target.drift is not None:
            starts.update(target.drift.history.batches.tolist())
        # A file that had come from format 1 knew neither folds nor ranks.
        is_recorded = record.folds.min() >= 0
        targets.append(
            OldTarget(
                name=target.name,
                y=target.y,
                predictor=target.predictor,
                coordinates=locator.coordinates,
                relevance=locator.support.relevance,
                rows=record.rows,
                folds=record.folds if is_recorded else None,
                means=record.means,
                ranks=record.ranks if is_recorded else None,
            )
        )
    n, time = reference.n_fitted, old.targets_[0].roles.time
    has_times = time is None or not np.isnan(reference.table[:n, time]).all()
    can_refit = has_times and (targets[0].ranks is None or _was_unweighted(old, groups))
    return refitted(
        OldModel(
            settings=settings,
            columns=old.columns_,
            rows=reference.table,
            labels=old.labels_,
            groups=groups,
            update_starts=sorted(starts | {n}) if n < len(counted) else [],
            targets=targets,
            counted=None if can_refit else counted[:n],
            period=old.sparsity_test_.period_,
        )
    )


class SecondReader(Reader):
    def build(self, name: str, fields: dict[str, Any] | None, settings: dict[str, Any]) -> Any:
        settings = settings | ADDED_SETTINGS.get(name, {})
        if fields is not None and name in ADDED:
            fields = ADDED[name]() | fields
        if fields is None or name not in {*RETIRED, *CHANGED, "SurefootRegressor"}:
            return build(name, fields, settings)
        old = SimpleNamespace(**fields)
        if name == "SurefootRegressor":
            check_indices(self.built)
            return _regressor(old, settings)
        return CHANGED[name](old) if name in CHANGED else old
