"""What a fitted model is, in words."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

import numpy as np

from surefoot.columns.cells import BOOLEAN, CATEGORY, DATE, NUMBER, ORDERED, TEXT
from surefoot.model import SurefootRegressor
from surefoot.notes import WARNING
from surefoot.report import alarms
from surefoot.report.points import Point, percent
from surefoot.report.trained import Trained
from surefoot.wording import clipped, count

USES = {
    NUMBER: "Numbers",
    BOOLEAN: "True or false",
    DATE: "Dates",
    CATEGORY: "Categories",
    ORDERED: "Ordered categories",
    TEXT: "Free text",
}
MOST_LISTED, COVERAGE = 30, 0.9


@dataclass(frozen=True, repr=False)
class Summary:
    points: list[Point]

    def __repr__(self) -> str:
        return "\n".join(line for point in self.points for line in point.lines())

    def _repr_html_(self) -> str:
        def paragraph(point: Point) -> str:
            lead = escape("Warning: " * point.warning + point.lead)
            items = "".join(f"<li>{escape(detail)}</li>" for detail in point.details)
            return (
                f"<p><strong>{lead}</strong> {escape(point.text)}</p>"
                + f"<ul>{items}</ul>" * bool(items)
            )

        # The classes keep a notebook from reading a user's dollar signs as mathematics.
        inside = "".join(map(paragraph, self.points))
        return f'<div class="tex2jax_ignore mathjax_ignore">{inside}</div>'


def _uses(model: SurefootRegressor) -> Iterator[str]:
    columns, roles = model.columns_, model.targets_[0].roles
    details: dict[int | None, str] = {
        j: count(n, "value") for j, n in enumerate(columns.n_categories.tolist()) if n
    }
    details |= dict.fromkeys(roles.time_parts, "repeats the time, so not used")
    details |= dict.fromkeys(roles.panel.keys if roles.panel else (), "names the series")
    details |= dict.fromkeys(roles.location.columns if roles.location else (), "a coordinate")
    details |= dict.fromkeys(model.targets_[0].coordinates.empty.tolist(), "not used")
    details |= {roles.time: "the time", roles.exposure: "the exposure"}
    for kind, use in USES.items():
        own = [j for j, other in enumerate(columns.kinds) if other == kind]
        names = [clipped(columns.names[j]) + f" ({details.get(j)})" * (j in details) for j in own]
        more = f" and {len(own) - MOST_LISTED:,} more" * (len(own) > MOST_LISTED)
        if names:
            yield f"{use}: {', '.join(names[:MOST_LISTED])}{more}"


def _coverage(model: SurefootRegressor) -> Iterator[Point]:
    for target in model.targets_:
        ranks = target.left_out.ranks
        held = percent(float(np.mean(np.abs(2 * ranks - 1) <= COVERAGE)))
        yield Point(
            f"The {COVERAGE:.0%} intervals of {clipped(target.name)} held {held} of "
            f"{count(len(ranks), 'left-out row')}.",
            "Those rows also set their widths, so audit the model on new ones.",
        )


def summary(model: SurefootRegressor) -> Summary:
    names = ", ".join(map(clipped, model.target_names_))
    fitted = Point(
        f"A model of {names}, from {count(len(model.training_), 'row')}.", "", (*_uses(model),)
    )
    remarks = [
        str(note) for note in model.noted_ if note.severity != WARNING and note.kind != "text"
    ]
    remarks += model.sparsity_test_.notes_
    return Summary(
        [
            fitted,
            *alarms.model_warnings(model, {}),
            *Trained.of(model, {}, "row").points(),
            *_coverage(model),
            *[Point("Notes:", "", tuple(remarks))] * bool(remarks),
        ]
    )
