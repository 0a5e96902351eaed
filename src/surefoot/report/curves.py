"""Curves for the page's script to draw: what-ifs, and every series after its history."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surefoot.answers.what_if import as_cells, values_along, varied
from surefoot.arrays import Floats
from surefoot.columns.encoding import LISTED
from surefoot.model import SurefootRegressor
from surefoot.primitives.lookup import labels_of
from surefoot.report.digest import Digest, Kept, of_target
from surefoot.report.page import Chart, Curve, History
from surefoot.targets.target import Target
from surefoot.wording import clipped, label_text

MOST_WHAT_IFS, N_VALUES, MOST_LEVELS, LEAST_IMPORTANCE = 3, 9, 4, 0.02
PAST_SPANS, FEWEST_PAST, MOST_PAST_POINTS = 3, 24, 60_000


def _rounded(values: Floats | pd.Series) -> list[float | None]:
    """To a thousandth of their range, which is all that can be seen."""
    values = np.asarray(values, np.float64)
    spread = np.fmax.reduce(values, initial=-np.inf) - np.fmin.reduce(values, initial=np.inf)
    if spread > 0:
        values = values.round(3 - int(np.log10(spread)))
    return [own if own == own else None for own in values.tolist()]


def _grids(model: SurefootRegressor, j: int, own: Floats) -> Floats:
    """For each row: values across the bulk of a column, and of a number the row's `own` too."""
    columns, known = model.columns_, model.sparsity_test_.rows_[:, j]
    ends = np.nanquantile(known, [0.01, 0.99], method="nearest")
    bulk = known[(ends[0] <= known) & (known <= ends[1])] if np.ptp(ends) else known
    grids = np.tile(values_along(columns, j, bulk, N_VALUES), (len(own), 1))
    if columns.kinds[j] in LISTED:
        return grids
    return np.sort(np.column_stack([grids, np.where(np.isnan(own), grids[:, 0], own)]))


def what_ifs(
    model: SurefootRegressor, target: Target, X: pd.DataFrame, coverage: float
) -> list[list[Curve]]:
    """For each row, along the numbers and the short lists of categories that matter most."""
    columns, found = model.columns_, list[list[Curve]]([] for _ in range(len(X)))
    own, rows = model.for_target(target.name), columns.encode(X)
    ranked = np.argsort(-target.importances, kind="stable")
    usable = [
        j
        for j in ranked[target.importances[ranked] >= LEAST_IMPORTANCE].tolist()
        if j not in (*columns.texts, target.roles.time) and columns.n_categories[j] <= MOST_LEVELS
    ]
    for j in usable[:MOST_WHAT_IFS]:
        grids = _grids(model, j, rows[:, j])
        places = np.arange(len(X)).repeat(grids.shape[1])
        new = own.new_rows(varied(X, places, j, as_cells(columns, j, grids.ravel())))
        new = new.tested_at_once(own.n_jobs)
        table = new.assessment(own.forecast(new), [target.name], coverage, False, worded=False)
        answers = table.iloc[:, [0, 1, 2, 4]].to_numpy(np.float64).reshape(*grids.shape, 4)
        name, is_apart = clipped(columns.names[j], 30), bool(columns.n_categories[j])
        for curves, value, x, answer in zip(
            found, rows[:, j].tolist(), grids, answers, strict=True
        ):
            ends = x if is_apart else x[[0, -1]]
            labels = [clipped(columns.spell(j, end, 4).strip("'"), 20) for end in ends]
            mean, lower, upper = map(_rounded, answer.T[:3])
            flagged, at = answer[:, 3].astype(np.int64).tolist(), value if value in x else None
            curves.append(
                Curve(name, x.tolist(), mean, lower, upper, flagged, labels, at, is_apart)
            )
    return found


def _history(
    model: SurefootRegressor, name: str, time: int, past: pd.Series, new: pd.DataFrame
) -> History:
    """Both tables are indexed by the time."""
    past, new = past.dropna().sort_index(), new.sort_index()
    first, last = new.index[[0, -1]]
    past = past.iloc[
        -max(int(np.sum(past.index >= first - PAST_SPANS * (last - first))), FEWEST_PAST) :
    ]
    times = np.union1d(past.index, new.index)
    middle = times[np.abs(times - (times[0] + times[-1]) / 2).argmin()]
    labels = [model.columns_.spell(time, own) for own in (times[0], middle, times[-1])]
    mean, lower, upper, actual = (
        _rounded(new[own]) for own in ("prediction", "lower", "upper", "actual")
    )
    flagged = new["flagged"].astype(np.int64).tolist()
    return History(
        name,
        new.index.tolist(),
        mean,
        lower,
        upper,
        flagged,
        labels,
        actual,
        past.index.tolist(),
        _rounded(past),
    )


def _total(
    model: SurefootRegressor, target: Target, kept: Kept, new: pd.DataFrame, coverage: float
) -> pd.DataFrame:
    own = model.for_target(target.name)
    found = own.predict_total(kept.X, new.index.to_numpy(), coverage)
    actual = new["actual"].groupby(level=0).sum(skipna=False)
    return found.assign(actual=actual, flagged=2 * found["flagged"] > found["rows"])


def _whole_sums(past: pd.Series, labels: np.ndarray, wanted: np.ndarray) -> pd.Series:
    """For the times at which each wanted series that has begun has a value."""
    table = pd.DataFrame({"time": past.index, "y": past.to_numpy(), "label": labels})
    table = table[np.isin(labels, wanted)].dropna()
    by_time, starts = table.groupby("time"), np.sort(table.groupby("label")["time"].min())
    sums = by_time["y"].sum()
    return sums[by_time["label"].nunique() == np.searchsorted(starts, sums.index, "right")]


def series_charts(
    model: SurefootRegressor, target: Target, prefix: str, digest: Digest, coverage: float
) -> Iterator[Chart]:
    if (panel := target.roles.panel) is None or (kept := digest.series) is None:
        return
    rows, known = model.columns_.encode(kept.X), model.sparsity_test_.rows_
    dated = np.flatnonzero(~np.isnan(rows[:, panel.time]))
    if not len(dated):
        return
    is_whole = len(kept) == digest.n_rows
    kept, rows = kept.take(dated), rows[dated]
    new = of_target(kept.results, prefix).assign(actual=kept.results[f" {prefix}actual"])
    new = new.set_axis(rows[:, panel.time])
    keys = kept.X.iloc[:, panel.keys].astype(object).map(label_text)
    names = [clipped(", ".join(own)) or target.name for own in keys.to_numpy().tolist()]
    past, labels = pd.Series(target.given, known[:, panel.time]), labels_of(known, panel.keys)
    past_places = pd.Series(labels).groupby(labels).indices
    own_labels, curves, n_points = labels_of(rows, panel.keys), list[History](), 0
    each = pd.Series(names).groupby(names).indices
    if len(each) > 1 and is_whole:
        summed = _whole_sums(past, labels, own_labels)
        total = _total(model, target, kept, new, coverage)
        curves.append(_history(model, f"The total of all {len(each):,}", panel.time, summed, total))
    for name, places in each.items():
        if n_points < MOST_PAST_POINTS:
            before = past.iloc[past_places.get(own_labels[places[0]], [])]
            curves.append(_history(model, name, panel.time, before, new.iloc[places]))
            n_points += len(curves[-1].past_x)
    caption = (
        f"Grey is the past, and blue the prediction with its {100 * coverage:.3g}% interval. Black "
        "dots are any outcomes, and orange ones flagged rows."
    )
    if len(each) > 1 and is_whole:
        caption += " The total passes over any period in which a series has no value."
    if not is_whole or len(curves) < len(each):
        caption += " There are too many series for all to be here. The output has every one."
    yield Chart(f"{clipped(target.name)} over time", caption, curves)
