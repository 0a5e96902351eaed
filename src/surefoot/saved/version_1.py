"""Reading format 1, which was a dump of the classes of its day.

Every regressor's fitted parts are carried over, with the constants that prediction then read from
the code, so it answers as it did. A sparsity test is learnt anew from its rows and settings.
"""

import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from surefoot.arrays import Floats
from surefoot.folds.copies import with_copies_joined
from surefoot.saved.layout import Reader, build
from surefoot.targets.fitting import examples_of

# The parts whose fields are as they were, under their old names.
UNCHANGED = {
    "Axis": "axis", "Design": "design", "Forest": "forest",
    "GivenVariance": "given variance", "Kernel": "kernel basis",
    "KernelVariance": "kernel variance", "LeastSquares": "least squares",
    "LinearVariance": "linear variance",
    "LocalResiduals": "local residuals", "MatrixSmoother": "matrix smoother", "Metric": "metric",
    "Mixed": "mixed axes", "NeighbourPolynomial": "neighbour polynomial",
    "Sites": "sites", "Spline": "spline", "Tamer": "asinh scale", "Transform": "transform",
    "Trees": "trees", "Trend": "trend", "Window": "window", "WindowSmoother": "window smoother",
}  # fmt: skip
# The new name, the renamed fields and the added ones.
CHANGED: dict[str, tuple[str, dict[str, str], dict[str, Any]]] = {
    "Basis": ("basis", {}, {"n_multiplied": 4, "largest_factor": 4.0}),
    "Columns": ("columns", {}, {"folding": None, "durations": []}),
    "Factor": ("factor", {"has_gaps": "has_missing"}, {}),
    "Neighbours": ("neighbours", {"owners": "groups"}, {}),
    "Space": ("space", {"gap_columns": "missing_columns"}, {"most_axes": 32}),
}
# For each classical regressor, the attributes that a fit did not always set.
CLASSICAL: dict[str, dict[str, Any]] = {
    "ConditionalVarianceRegressor": {},
    "ForestRegressor": {},
    "KNNRegressor": {"candidates_": np.empty(0, np.int64), "loo_errors_": np.empty(0)},
    "KernelRegressor": {
        "loo_error_": np.nan,
        "space_": None,
        "stretch_": None,
        "window_rows_": np.inf,
    },
    "LinearQuantileRegressor": {},
    "LinearRegressor": {},
    "TreeRegressor": {},
}
# These are taken apart by the part that held them.
RETIRED = ("Blend", "Calibration", "Coordinates", "Noise", "Spread", "Support", "Wrapped")
TREE_PARTS = {
    "random trees on the lines' errors": 0,
    "boosted trees on the surface's errors": 2,
    "boosted random trees": None,
}
USUALLY_REMOTE = 0.05
NOTE = (
    "This model was fitted by Surefoot 0.1, and gives the predictions and intervals that it gave "
    "then. Fit it again for those of this version."
)


def _new(name: str, /, **fields: Any) -> Any:
    return build(name, fields)


def _reference(rows: Floats, columns: Any, groups: Any, hidden: list[int | None]) -> Any:
    return _new(
        "reference", table=rows, n_categories=columns.n_categories, all_groups=groups,
        used=np.arange(len(rows)), hidden=hidden, location=None, n_fitted=len(rows),
    )  # fmt: skip


def _learn_test(old: Any, columns: Any, period: Any) -> Any:
    """With a `period`, the old test had been given a table without its times."""
    test, rows, groups = build("SparsityTest", None, old.settings), old.rows_.copy(), old.groups_
    if test.statistic == "adaptive":
        groups = with_copies_joined(rows, np.zeros(len(rows)), groups)
    hidden = [] if period is None else [period.column]
    rows[:, hidden] = np.nan
    relevance = old.relevance_ if np.ptp(old.relevance_) else None
    with warnings.catch_warnings(action="ignore"):  # It warned of too few rows when it was fitted.
        reference = _reference(rows, columns, groups, hidden)
        return test.fit_encoded(columns, reference, np.ones(len(rows)), relevance, period)


def _stand_in_times(old: Any) -> Floats:
    """A time column from which every distance comes out as it did. The true one was not kept."""
    support, j, asinh = old.calibration_.support, old.time_, old.coordinates_.tamer
    values, had_missing = support.values[j], support.had_gaps[j]
    times = np.resize(np.append(values, np.nan) if had_missing else values, len(old.y_))
    if j in support.leading:
        axis = support.neighbours.points[:, support.leading.tolist().index(j)]
        times = axis / np.sqrt(support.relevance[j])
        if had_missing:  # A missing time was placed at 0.
            times[np.flatnonzero(axis == 0)[int(0 in values) :]] = np.nan
    return np.asarray(
        np.sinh(times * old.coordinates_.tamed_spreads[j]) * asinh.spreads[j] + asinh.medians[j]
    )


def _predictor(old: Any, coordinates: Any) -> Any:
    model, calibration = old.model_, old.calibration_
    if hasattr(model, "estimator"):
        complete = (
            np.isin(old.columns_.kinds, ["number", "boolean"]) & ~calibration.support.had_gaps
        )
        return _new(
            "wrapped", estimator=model.estimator, columns=old.columns_, dropped=None,
            space=model.space, fills=np.where(complete, old.coordinates_.tamer.medians, np.nan),
            transform=calibration.transform, levels=np.empty(0),
        )  # fmt: skip
    others = {
        name: None
        if trees is None
        else _new("tree part", columns=model.tree_columns, trees=trees, base=base)
        for (name, base), trees in zip(TREE_PARTS.items(), model.trees, strict=True)
    }
    weights = calibration.weights
    return _new(
        "blend",
        coordinates=coordinates,
        transform=calibration.transform,
        parts=_new(
            "blend parts",
            trend=model.trend,
            offsets=_new("offsets", each=[], time=None, first=0.0, last=0.0, rise=0.0, pace=0.0),
            others=others,
            low=model.low,
            high=model.high,
        ),
        weights=_new("blend weights", parts=weights[:-1], followed=float(weights[-1]), fade=12.0),
        usual_doubts=np.zeros(len(weights)),
    )


def _calibration(old: Any, coordinates: Any, predicts_means: bool) -> Any:
    was, rows, none = old.calibration_, old.sparsity_test_.rows_.copy(), np.empty(0)
    if old.time_ is not None:
        rows[:, old.time_] = _stand_in_times(old)
    low, no_effects = (
        -np.inf if old.floor_ is None else old.floor_,
        _new("effects", splits=[], values=[]),
    )
    support = _new(
        "support", reference=_reference(rows, old.columns_, old.sparsity_test_.groups_, []),
        asinh=old.coordinates_.tamer, spreads=old.coordinates_.tamed_spreads,
        relevance=was.support.relevance, leading=was.support.leading, n_neighbours=3,
        indexed=np.arange(len(rows)),
        just_outside=0.005, absurd=5.0,
    )  # fmt: skip
    flat = _new("variance growth", usual=1.0, share=0.0, least=1.0, most=1.0)
    locator = _new(
        "locator",
        coordinates=coordinates,
        time=None,
        times=none,
        support=support,
        growth=_new(
            "growth", least=none, usual=none, largest=none, powers=none, doubt=flat, horizon=flat
        ),
        noise=_new("noise model", log_factors=no_effects, trees=was.noise.trees, quietest=0.02),
        spread=_new(
            "spread", **vars(was.spread), margins=np.zeros(3), guessing=0.8, afar=(1.0, 1.0)
        ),
        flagged=_new("flag widening", most=0.0, start=0.1, pair=0.0, unmet=0.0),
        bounds=was.transform(np.array([low, np.inf])),
        credible=was.transform(
            np.array([old.y_.min() - np.ptp(old.y_), old.y_.max() + np.ptp(old.y_)])
        ),
        overshoot=2.0,
    )
    n, typical = len(was.errors), np.zeros(1) if was.transform.shape == "identity" else was.typical
    mean = _new(
        "mean correction", typical=typical, weights=none, factor=1.0, offset=0.0, caution=0.0
    )
    quantiles = _new(
        "quantile correction", levels=np.arange(1, n + 1) / (n + 1), errors=was.errors,
        plain=was.errors, weights=none, lower=no_effects, upper=no_effects, ramp=np.zeros(n),
        blur=np.zeros(n),
    )  # fmt: skip
    return _new(
        "calibration",
        transform=was.transform,
        locator=locator,
        similar=[],
        trust=_new("trust", centres=np.zeros(1), reach=1.0, errors_beyond=1.0, errors_between=1.0),
        mean=None if predicts_means else mean,
        quantiles=quantiles,
        outcomes=_new(
            "outcomes",
            low=low,
            high=np.inf,
            grid=None,
            lumps=none,
            starts=none,
            ends=none,
            knots=np.zeros(1),
            shifts=np.zeros(1),
        ),
    )


def _record(old: Any) -> Any:
    """The rows' own spreads were not kept, so their errors are ranked as they are."""
    order, transform = np.argsort(old.left_out_rows_, kind="stable"), old.calibration_.transform
    rows, y, means = (
        values[order]
        for values in (old.left_out_rows_, old.left_out_response_, old.left_out_predictions_)
    )
    return _new(
        "record", rows=rows, folds=np.full(len(rows), -1), groups=old.sparsity_test_.groups_[rows],
        y=y, means=means, ranks=rankdata(transform(y) - transform(means)) / (len(y) + 1),
        remote_shares=np.full(len(rows), USUALLY_REMOTE),
    )  # fmt: skip


def _surefoot_fields(old: Any) -> dict[str, Any]:
    coordinates = _new(
        "coordinates",
        calendar=_new("calendar", sources=[], cycles=[]),
        n_categories=old.columns_.n_categories,
        axes=old.coordinates_.axes,
        empty=old.coordinates_.empty,
        location=None,
    )
    period = None
    if old.time_ is not None:
        period = _new(
            "period", column=old.time_, first=float(old.period_[0]), last=float(old.period_[1]),
            had_missing=bool(old.calibration_.support.had_gaps[old.time_]), reach=0.5,
        )  # fmt: skip
    test = _learn_test(old.sparsity_test_, old.columns_, period)
    own_notes = [note for note in old.notes_ if note not in old.sparsity_test_.notes_]
    roles, n = _new("roles", time=old.time_, exposure=None, location=None), len(old.y_)
    target = _new(
        "target", name="target", y=old.y_, roles=roles, importances=old.feature_importances_,
        predictor=_predictor(old, coordinates),
        calibration=_calibration(old, coordinates, hasattr(old.model_, "estimator")),
        record=_record(old), examples=examples_of(np.arange(n), old.y_), example_table=None,
        drift=None, by_block=None,
    )  # fmt: skip
    return {
        "columns_": old.columns_,
        "n_features_in_": old.n_features_in_,
        "labels_": np.arange(n),
        "targets_": [target],
        "sparsity_test_": test,
        "notes_": [*own_notes, NOTE, *test.notes_],
    }


class FirstReader(Reader):
    def _estimator(self, name: str, node: dict[str, Any]) -> Any:
        settings = self.each({key: item for key, item in node.items() if key[-1] != "_"})
        fitted = {key: item for key, item in node.items() if key[-1] == "_"}
        if name == "SurefootRegressor":
            settings |= {"exposure_column": None, "bounds": None, "cv": None}
            settings |= {"location_columns": None, "lonlat": None}
        if not fitted:
            return build(name, None, settings)
        if name in CLASSICAL:
            return build(name, CLASSICAL[name] | self.each(fitted), settings)
        if name == "SparsityTest":
            old = self._old_test(node)
            return _learn_test(old, old.columns_, None)
        test = self._old_test(fitted.pop("sparsity_test_")["fields"])
        old = SimpleNamespace(**self.each(fitted), sparsity_test_=test)
        return build(name, _surefoot_fields(old), settings)

    def _old_test(self, node: dict[str, Any]) -> SimpleNamespace:
        fields = self.each({key: item for key, item in node.items() if key != "evidence_"})
        settings = {key: item for key, item in fields.items() if key[-1] != "_"}
        return SimpleNamespace(**fields, settings=settings)

    def part(self, node: dict[str, Any]) -> Any:
        name = node["class"]
        if name in RETIRED:
            return SimpleNamespace(**self.each(node["fields"]))
        if name in (*CLASSICAL, "SparsityTest", "SurefootRegressor"):
            value = self._estimator(name, node["fields"])
        elif name == "Schema":
            fields = self.each(node["fields"])
            targets = [*filter(None, [fields.pop("target")])]
            value = _new(
                "schema",
                **fields,
                targets=targets,
                exposure=None,
                location=[],
                lonlat=False,
                encoding=None,
            )
        else:
            new_name, renamed, added = CHANGED.get(name) or (UNCHANGED[name], {}, {})
            fields = {
                renamed.get(key, key): item for key, item in self.each(node["fields"]).items()
            }
            value = build(new_name, fields | added)
        self.built.append(value)
        return value
