"""Reading format 1, which was a dump of the classes of its day.

The classical regressors' fitted parts are carried over, with the constants that prediction then
read from the code, so they answer as they did. A sparsity test is learnt anew from its rows and
settings.
"""

import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np

from surefoot.folds.copies import with_copies_joined
from surefoot.learners.offsets import Offsets
from surefoot.saved.checks import check_indices
from surefoot.saved.layout import build
from surefoot.saved.refitting import OldModel, OldTarget, refitted
from surefoot.saved.version_2 import ADDED_SETTINGS, SecondReader
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.times import Period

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


def _learn_test(old: Any) -> Any:
    test, rows, groups = (
        build("SparsityTest", None, ADDED_SETTINGS["SparsityTest"] | old.settings),
        old.rows_,
        old.groups_,
    )
    if test.statistic == "adaptive":
        groups = with_copies_joined(rows, np.zeros(len(rows)), groups)
    n, n_categories = len(rows), old.columns_.n_categories
    reference = Reference(rows, n_categories, groups, np.arange(n), [], None, n)
    relevance = old.relevance_ if np.ptp(old.relevance_) else None
    with warnings.catch_warnings(action="ignore"):  # It warned of too few rows when it was fitted.
        return test.fit_encoded(old.columns_, reference, np.ones(n), relevance, None)


class FirstReader(SecondReader):
    """Parts are put as format 2 had them, and then read as those are."""

    def _new(self, name: str, /, **fields: Any) -> Any:
        return self.build(name, fields, {})

    def _predictor(self, old: Any, coordinates: Any) -> Any:
        model, calibration = old.model_, old.calibration_
        if hasattr(model, "estimator"):
            is_number = np.isin(old.columns_.kinds, ["number", "boolean"])
            complete = is_number & ~calibration.support.had_gaps
            return self._new(
                "wrapped",
                estimator=model.estimator,
                columns=old.columns_,
                dropped=None,
                space=model.space,
                fills=np.where(complete, old.coordinates_.tamer.medians, np.nan),
                transform=calibration.transform,
            )
        others = {
            name: trees
            and self._new("tree part", columns=model.tree_columns, trees=trees, base=base)
            for (name, base), trees in zip(TREE_PARTS.items(), model.trees, strict=True)
        }
        offsets = Offsets([], [])
        return self._new(
            "blend",
            coordinates=coordinates,
            transform=calibration.transform,
            parts=SimpleNamespace(
                trend=model.trend, offsets=offsets, others=others, low=model.low, high=model.high
            ),
            weights=SimpleNamespace(
                parts=calibration.weights[:-1], followed=float(calibration.weights[-1])
            ),
            usual_doubts=np.zeros(len(calibration.weights)),
        )

    def _regressor(self, old: Any, settings: dict[str, Any]) -> Any:
        """The times of the rows were not kept, but only the first and the last."""
        check_indices(self.built)
        coordinates = self._new(
            "coordinates",
            calendar=self._new("calendar", sources=[], cycles=[]),
            n_categories=old.columns_.n_categories,
            axes=old.coordinates_.axes,
            empty=old.coordinates_.empty,
            location=None,
        )
        target = OldTarget(
            name="target",
            y=old.y_,
            predictor=self._predictor(old, coordinates),
            coordinates=coordinates,
            relevance=old.calibration_.support.relevance,
            rows=old.left_out_rows_,
            folds=None,
            means=old.left_out_predictions_,
            ranks=None,
        )
        rows, n, period = old.sparsity_test_.rows_.copy(), len(old.y_), None
        if old.time_ is not None:
            rows[:, old.time_] = np.nan
            had_missing = bool(old.calibration_.support.had_gaps[old.time_])
            period = Period(old.time_, float(old.period_[0]), float(old.period_[1]), had_missing)
        return refitted(
            OldModel(
                settings=settings,
                columns=old.columns_,
                rows=rows,
                labels=np.arange(n),
                groups=old.sparsity_test_.groups_,
                update_starts=[],
                targets=[target],
                counted=None if period is None else np.ones(n),
                period=period,
            )
        )

    def _estimator(self, name: str, node: dict[str, Any]) -> Any:
        settings = self.each({key: item for key, item in node.items() if key[-1] != "_"})
        settings |= ADDED_SETTINGS.get(name, {})
        fitted = {key: item for key, item in node.items() if key[-1] == "_"}
        if name == "SurefootRegressor":
            settings |= {"exposure_column": None, "bounds": None, "cv": None}
            settings |= {"location_columns": None, "lonlat": None}
        if not fitted:
            return build(name, None, settings)
        if name in CLASSICAL:
            return build(name, CLASSICAL[name] | self.each(fitted), settings)
        if name == "SparsityTest":
            return _learn_test(self._old_test(node))
        test = self._old_test(fitted.pop("sparsity_test_")["fields"])
        old = SimpleNamespace(**self.each(fitted), sparsity_test_=test)
        return self._regressor(old, settings)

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
            value = self._new(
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
            value = self._new(new_name, **fields | added)
        self.built.append(value)
        return value
