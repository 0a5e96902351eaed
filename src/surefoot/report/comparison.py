"""The report on a comparison of methods."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from surefoot.columns.encoding import Columns
from surefoot.columns.training import blanked
from surefoot.evaluation.comparison import HELD_OUT, Comparison
from surefoot.evaluation.stress import StressTest
from surefoot.plots import CoverageDisplay
from surefoot.relevance import relevance
from surefoot.report import alarms, answer, pictures
from surefoot.report.cells import number
from surefoot.report.page import Cell, Listing, Page, Row
from surefoot.report.points import Point

KINDS = {
    "random": "a random tenth",
    "ball": "a ball of neighbours",
    "band": "a band from the middle of a predictor",
    "tail": "one end of a predictor",
}
FEWEST_STRESSED, SHORTFALL = 20, 0.15


def _share(value: float) -> Cell:
    return Cell("-" if np.isnan(value) else f"{value:.1%}", float(value))


def _methods(result: Comparison) -> Listing:
    heads = ["Method", "Typical error", "Interval score", "Coverage", "Width", "Note"]
    rows = []
    for name, line in result.table.iterrows():
        scores = [number(line["squared_error"] ** 0.5), number(line["interval_score"])]
        cells = [Cell(str(name)), *scores, _share(line["coverage"]), number(line["width"])]
        rows.append(Row([*cells, Cell(line["note"])] if result.table["note"].any() else cells))
    caption = (
        f"By cross-validation, with each method's own {100 * result.coverage:g}% intervals. The "
        "interval score is the width plus a penalty for misses, so smaller is better."
    )
    return Listing("Methods", caption, heads[: len(rows[0].cells)], rows)


def _stress_listings(tables: dict[str, pd.DataFrame]) -> Iterator[Listing]:
    for by, table in tables.items():
        rows = [
            Row(
                [
                    Cell(KINDS.get(str(name), str(name)), place if by == "p-value" else None),
                    *(_share(v) if "coverage" in str(k) else number(v) for k, v in line.items()),
                ]
            )
            for place, (name, line) in enumerate(table.iterrows())
        ]
        caption = "Coverage and width are calibrated, as predict gives them."
        if "own coverage" in table:
            caption += " Own is the method without calibration."
        heads = [str(head).capitalize().replace("P-", "p-") for head in (by, *table.columns)]
        yield Listing(f"Stress test, by {by}", caption, heads, rows)


def _stress_point(stress: StressTest) -> Point:
    coverages = stress.by_kind["coverage"]
    return Point(
        f"With parts of the table removed, {answer.percent(stress.rows['covered'].mean())} of the "
        "intervals held there.",
        f"The aim is {100 * stress.coverage:g}%. By what was removed:",
        tuple(f"{KINDS[str(kind)]}: {answer.percent(share)}" for kind, share in coverages.items()),
    )


def _stress_warnings(stress: StressTest | None, winner: str) -> Iterator[Point]:
    """Rows of one hole miss together, so only a large shortfall counts."""
    if stress is None:
        return
    kinds = stress.by_kind["coverage"][stress.by_kind["rows"] >= FEWEST_STRESSED]
    if (kinds < stress.coverage - SHORTFALL).any():
        yield Point(
            f"The best method is {winner}, but only {answer.percent(kinds.min())} of its intervals "
            "held where the data was removed.",
            f"That was {KINDS[str(kinds.idxmin())]}, and the aim is {100 * stress.coverage:g}%. Do "
            "not rely on it for flagged rows.",
            warning=True,
        )


def comparison_page(
    result: Comparison,
    stress: StressTest | None,
    stress_tables: dict[str, pd.DataFrame],
    X: pd.DataFrame,
    y: pd.Series,
    subject: str,
) -> Page:
    """`stress` is the winner's stress test, and `stress_tables` its results by their grouping."""
    held, response, target = result.folds == HELD_OUT, y.to_numpy(), str(y.name)
    actual, (columns, rows) = response[held], Columns.learn(X)
    predicted = result.model.predict(X[held])
    errors, best = result.table["squared_error"], result.table.iloc[0]
    close = errors.index[errors <= best["squared_error"] + best["squared_error_se"]][1:]
    advice = "It had the least error in cross-validation."
    if len(close):
        advice += f" Within one standard error of it: {', '.join(map(str, close))}."
    points = [
        Point(f"Give predict --method {result.winner}.", advice),
        alarms.accuracy(actual, predicted, response[~held], target),
    ]
    drawn = [
        pictures.ranking(result.table),
        pictures.left_out(actual, predicted, target),
    ]
    if stress is not None:
        points.append(_stress_point(stress))
        caption = "The winner's calibrated intervals on removed rows, with 95% limits."
        draw = CoverageDisplay(stress.by_p_value, stress.coverage).plot
        drawn.append(pictures.picture("Coverage under stress", caption, draw))
    rows = blanked(rows, [*columns.texts])
    importances = relevance(rows, columns.n_categories, response, None)
    points[:0] = [
        *alarms.leaks(columns, rows, response, target),
        *_stress_warnings(stress, result.winner),
    ]
    points.sort(key=lambda point: not point.warning)
    points += answer.predictors(columns.names, importances, answer.RELATED)
    listings = [_methods(result), *_stress_listings(stress_tables)]
    headline = points[0].lead if points[0].warning else f"The best method here is {result.winner}."
    return Page(subject, headline, points, drawn, listings)
