"""What a listed row opens to: its distribution, its contributions and its comparables."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from surefoot.answers.comparables import Comparables
from surefoot.answers.contributions import Contributions
from surefoot.arrays import Floats, Ints
from surefoot.columns.encoding import LISTED
from surefoot.columns.words import opening
from surefoot.errors import InputError
from surefoot.model import SurefootRegressor
from surefoot.report.cells import number
from surefoot.report.curves import what_ifs
from surefoot.report.digest import Kept
from surefoot.report.page import Account, Curve, Shape, Similar, Why
from surefoot.report.trained import Trained
from surefoot.targets.new_rows import NewRows, prefixes
from surefoot.targets.target import Target
from surefoot.wording import clipped, short

MOST_COLUMNS, MOST_CONTRIBUTIONS, LONGEST_CELL = 8, 6, 40
LEVELS, N_BARS = np.linspace(0.01, 0.99, 393), 20


def _shape(quantiles: Floats, lower: float, upper: float, step: float) -> Shape:
    """A target that moves in steps gets bars that each hold the same number of them."""
    low, high = quantiles[[0, -1]]
    width = (high - low) / N_BARS or 1.0
    if step:
        width = np.ceil((high - low + step) / N_BARS / step - 1e-9) * step
    places = np.minimum((quantiles - low + step / 2) // width, N_BARS - 1).astype(np.int64)
    heights = np.bincount(places)
    inside = np.bincount(places, (lower <= quantiles) & (quantiles <= upper)) >= heights / 2
    bars = zip((heights / heights.max()).round(2).tolist(), inside.tolist(), strict=True)
    median = short(quantiles[len(quantiles) // 2])
    words = (
        f"The dark part is the interval, {short(lower)} to {short(upper)}. The median is {median}."
    )
    return Shape([*bars], short(low), short(high), words)


def _whys(why: Contributions, new: NewRows) -> Iterator[Why]:
    for i, (baseline, own) in enumerate(zip(*why(new), strict=True)):
        ranked = np.argsort(-np.abs(own), kind="stable")
        lines = [(why.cell(new, i, j), own[j]) for j in ranked[:MOST_CONTRIBUTIONS].tolist()]
        if len(rest := own[ranked[MOST_CONTRIBUTIONS:]]):
            lines.append((f"the other {len(rest):,}", rest.sum()))
        largest = max(abs(value) for _, value in lines) or 1.0
        shown = [
            (cell, f"{'+' * int(value > 0)}{short(value)}", round(value / largest, 2))
            for cell, value in lines
            if abs(value) > 0.005 * largest
        ]
        yield Why(short(baseline), shown, short(baseline + own.sum()))


class Opening:
    """It serves any number of listings."""

    def __init__(self, trained: Trained, n_comparables: int, coverage: float = 0.9) -> None:
        self.coverage = coverage
        self.trained, self.n_comparables, model = trained, n_comparables, trained.model
        self.finder, self.whys = None, dict[str, Contributions]()
        if isinstance(model, SurefootRegressor) and not trained.test.reference_.is_made_up:
            self.finder = Comparables(model.targets_, trained.test, model.training_.labels)

    def _accounts(
        self, target: Target, new: NewRows, ends: Floats, curves: list[list[Curve]]
    ) -> Iterator[Account]:
        n_jobs, grid = self.trained.model.n_jobs, target.calibration.outcomes.grid
        quantiles, whys = target.forecast(new, n_jobs).quantiles(LEVELS), list[Why]()
        with suppress(InputError):
            if target.name not in self.whys:
                self.whys[target.name] = Contributions(target, new.test, n_jobs)
            whys = [*_whys(self.whys[target.name], new)]
        for i, (lower, upper) in enumerate(ends):
            shape = _shape(quantiles[i], lower, upper, grid.spacing if grid else 0)
            yield Account(
                clipped(target.name, LONGEST_CELL), shape, whys[i] if whys else None, curves[i]
            )

    def accounts(self, kept: Kept) -> list[tuple[Account, ...]]:
        """For each row, one for each target that was predicted."""
        model, each = self.trained.model, []
        if isinstance(model, SurefootRegressor):
            new = model.new_rows(kept.X)
            for target, prefix in zip(model.targets_, prefixes(model.target_names_), strict=True):
                if f"{prefix}lower" in kept.results:
                    ends = kept.results[[f"{prefix}lower", f"{prefix}upper"]].to_numpy()
                    curves = what_ifs(model, target, kept.X, self.coverage)
                    each.append(self._accounts(target, new, ends, curves))
        return [*zip(*each, strict=True)] or [()] * len(kept)

    def similar(self, kept: Kept) -> Iterator[Similar]:
        trained, test, finder = self.trained, self.trained.test, self.finder
        columns, rows = test.columns_, test.columns_.encode(kept.X)
        if finder is None:  # Also for a model without its rows, which has no nearest ones.
            found, shares = test.explain(kept.X), test.relevance_
            nearest: Ints = np.array(found["nearest_rows"].tolist(), np.int64)
        else:
            found, shares = test.reasons(kept.X), finder.shares
            nearest = finder.find(kept.X, self.n_comparables)[1]
        given, at_fault = kept.X[columns.names].to_numpy(object), found["columns"].tolist()
        actual = {own: kept.results[f" {own}actual"].to_numpy() for own in prefixes([*trained.y])}
        for i, near in enumerate(nearest):
            blamed = [columns.names.index(name) for name in at_fault[i]]
            shown = dict.fromkeys([*blamed, *np.argsort(-shares)[:MOST_COLUMNS].tolist()])
            lines = [
                (
                    clipped(columns.names[j], LONGEST_CELL),
                    j in blamed,
                    self._cells(j, [rows[i, j], *test.rows_[near, j]], given[i, j]),
                )
                for j in list(shown)[:MOST_COLUMNS]
            ]
            for (name, y), prefix in zip(trained.y.items(), prefixes([*trained.y]), strict=False):
                values = [actual[prefix][i], *y[near]]
                cells = [number(value).text for value in values]
                lines.append((f"{clipped(name, LONGEST_CELL)} (target)", False, cells))
            heads = [f"No. {place + 1:,}" for place in near]
            if finder is not None:
                heads = [
                    clipped(f"{trained.label} {own}", LONGEST_CELL)
                    for own in finder.labels_at(near)
                ]
            yield Similar(["This row", *heads], lines)

    def _cells(self, j: int, values: list[float], own: object) -> list[str]:
        columns = self.trained.test.columns_
        cells = [columns.spell(j, value) for value in values]
        if columns.kinds[j] in LISTED and values[0] < 0:  # A new category has no code to spell.
            cells[0] = repr(opening(str(own)) if j in columns.texts else own)
        return [clipped(cell, LONGEST_CELL) for cell in cells]
