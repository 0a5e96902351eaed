"""Why a row is unusual, in the user's own columns and units."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.cells import DATE, ORDERED, label
from surefoot.columns.encoding import Columns
from surefoot.folds.groups import NOBODY
from surefoot.sparsity.balls import Balls
from surefoot.sparsity.evidence import Evidence
from surefoot.sparsity.fingerprints import Fingerprints
from surefoot.sparsity.places import Places
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.relations import Relations
from surefoot.sparsity.single import SingleColumns
from surefoot.sparsity.unseen import Pairs
from surefoot.sparsity.views import View
from surefoot.sparsity.voids import Voids
from surefoot.wording import clipped

BEYOND, GAP, UNSEEN, MISSING = "beyond range", "gap", "unseen category", "missing value"
STRANGE = "unfamiliar text"
REMARK = "remark, not flagged: "
NEWLY_MISSING = "is missing, which it never was in training"
MOST_FINDINGS, MOST_RELATED, MOST_COUNTED = 3, 4, 5000


class Finding(NamedTuple):
    kind: str
    columns: list[int]
    text: str


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


class Explainer:
    """Each method takes a block of encoded rows and yields a position and a finding for it."""

    def __init__(self, columns: Columns, evidence: Evidence) -> None:
        self.columns, self.evidence = columns, evidence
        self.training = evidence.distance.reference.rows
        self.is_made_up = evidence.distance.reference.is_made_up
        self.about = "about " * self.is_made_up

    def _compared(self, reference: Reference) -> str:
        """What the rows of an index are called."""
        if self.is_made_up:
            return "training row, roughly"
        is_whole = len(reference.used) == len(self.evidence.single.reference.used)
        return "training row" if is_whole else f"of {len(reference.used):,} sampled training rows"

    def _cells(self, j: int, *values: float) -> list[str]:
        """Values with as many digits as it takes to tell them apart."""
        for digits in (6, 9, 12, 17):
            spelled = [self.columns.spell(j, value, digits) for value in values]
            if len(set(spelled)) == len(set(values)):
                break
        return spelled

    def _cell(self, row: Floats, j: int) -> str:
        return f"{self.columns.names[j]} = {self.columns.spell(j, row[j])}"

    def unseen(self, rows: Floats, table: pd.DataFrame) -> Iterator[tuple[int, Finding]]:
        unseen = self.evidence.unseen
        for i, j in np.argwhere(unseen.by_column(rows, np.full(len(rows), NOBODY))).tolist():
            name, is_missing = self.columns.names[j], bool(np.isnan(rows[i, j]))
            if is_missing:
                text = f"{name} {NEWLY_MISSING}" + ", or hardly ever" * self.is_made_up
            else:
                text = f"{name} = {clipped(label(table.iat[i, j]))!r} was never seen in training"
                text += ", or too seldom to be kept" * self.is_made_up
            if (rate := unseen.rates[int(is_missing), j]) >= 0.01:
                text += f" (as for {rate:.0%} of left-out training rows)"
            yield i, Finding(MISSING if is_missing else UNSEEN, [j], text)

    def single(self, rows: Floats, with_gap: Ints) -> Iterator[tuple[int, Finding]]:
        """Every value beyond its range, and for the rows in `with_gap` the widest gap."""
        single, skip = self.evidence.single, np.full(len(rows), NOBODY)
        if not single.lines:
            return
        surprises = single.by_column(rows, skip)
        sides = np.array([line.around(rows, skip)[:2] for line in single.lines])
        shown = (np.isinf(sides).any(axis=1)).T
        shown[with_gap, surprises[with_gap].argmax(axis=1)] = True
        shown &= (sides[:, 0] < sides[:, 1]).T
        for i, at in sorted(np.argwhere(shown).tolist(), key=lambda cell: -surprises[*cell]):
            line, (below, above) = single.lines[at], sides[at, :, i]
            j, name = line.column, self.columns.names[line.column]
            if np.isfinite(above - below):
                value, low, high = self._cells(j, rows[i, j], below, above)
                between = f"between {self.about}{low} and {high}"
                text = f"{name} = {value} is in a gap: training has nothing {between}"
                yield i, Finding(GAP, [j], text)
                continue
            if self.columns.kinds[j] == ORDERED and rows[i, j] < 0:
                yield i, Finding(UNSEEN, [j], f"{name} is none of its ordered categories")
                continue
            value, low, high = self._cells(j, rows[i, j], line.values[0], line.values[-1])
            words = ("before", "after") if self.columns.kinds[j] == DATE else ("below", "above")
            span = (
                f"{'nearly ' * self.is_made_up}always {low}"
                if low == high
                else f"{self.about}{low} to {high}"
            )
            text = f"{name} = {value} is {words[bool(np.isinf(above))]} the training range ({span})"
            yield i, Finding(BEYOND, [j], text)

    def together(self, row: Floats, columns: Ints, verdict: str) -> Finding:
        cells = _listed([self._cell(row, j) for j in columns])
        return Finding(GAP, columns.tolist(), f"{cells} {verdict}")

    def _differing(self, row: Floats, other: int) -> list[int]:
        """The few columns that make up most of the distance to a training row."""
        blame = self.evidence.distance.by_column(row, self.training[other])
        ranked = np.argsort(-blame, kind="stable")[:MOST_FINDINGS]
        return [j for j in ranked.tolist() if blame[j] > 0.3 * blame[ranked[0]]]

    def _rarest(self, row: Floats) -> int:
        some = self.training[:: len(self.training) // MOST_COUNTED + 1]
        return int(((some == row) | np.isnan(some) & np.isnan(row)).sum(axis=0).argmin())

    def far(self, row: Floats, nearest: int) -> Finding:
        if not (columns := self._differing(row, nearest)):
            j = self._rarest(row)
            return Finding(
                GAP, [j], f"few training rows with {self._cell(row, j)} are like this one"
            )
        pairs = [self._cells(j, row[j], self.training[nearest, j]) for j in columns]
        here = [
            f"{self.columns.names[j]} = {own}" for j, (own, _) in zip(columns, pairs, strict=True)
        ]
        verb, there = "is" if len(columns) == 1 else "are", _listed([pair[1] for pair in pairs])
        compared = self._compared(self.evidence.distance.reference)
        text = f"{_listed(here)} {verb} far from the most similar {compared} ({there})"
        if self.is_made_up:
            text = f"{_listed(here)} {verb} far from the training rows that are otherwise similar"
        return Finding(GAP, columns, text)

    def unrelated(self, row: Floats, view: Relations) -> Finding:
        blame = view.blame(row)
        ranked = np.argsort(-(blame / blame.max()).round(6), kind="stable")[:MOST_RELATED]
        columns = view.columns[np.sort(ranked[blame[ranked] >= 0.1 * blame.max()])]
        verb = "breaks" if len(columns) == 1 else "break"
        return self.together(
            row, columns, f"{verb} a relation among columns that training rows keep"
        )

    def dissimilar(self, row: Floats, view: Fingerprints, nearest: int) -> Finding:
        similarity = view.similarities(row[None], np.array([NOBODY]))[0]
        text = (
            "the pattern of nonzero columns is unusual: the most similar training row has a "
            f"Tanimoto similarity of {similarity:.2f}"
        )
        return Finding(GAP, self._differing(row, nearest) or [self._rarest(row)], text)

    def remote(self, row: Floats, view: Places) -> Finding:
        distance = view.location.spell(view.distances(row[None], np.array([NOBODY]))[0])
        text = f"this place is {distance} from the nearest {self._compared(view.reference)}"
        return Finding(GAP, view.location.columns, text)

    def cause(self, row: Floats, view: View, nearest: int) -> Finding:
        """What a view of several columns has against a row."""
        if isinstance(view, Relations):
            return self.unrelated(row, view)
        if isinstance(view, Fingerprints):
            return self.dissimilar(row, view, nearest)
        if isinstance(view, Places):
            return self.remote(row, view)
        if isinstance(view, Pairs):
            [expected], [columns] = view.most_missed(row[None], np.array([NOBODY]))
            if expected:
                return self.together(row, np.sort(columns), "never occur together in training")
        if (
            isinstance(view, Balls | Voids)
            and len(view.columns) <= 5
            and not np.isnan(row[view.columns]).any()
        ):
            verdict = "are each in range, but together they fall in a gap of the training data"
            return self.together(row, view.columns, verdict)
        return self.far(row, nearest)

    def findings(
        self, rows: Floats, table: pd.DataFrame, scores: Floats, alpha: float
    ) -> list[list[Finding]]:
        """What to say of each row: all that is unseen, and for a flagged row its cause."""
        evidence, found = self.evidence, list[list[Finding]]([] for _ in rows)
        alarms = evidence.p_values(scores) < alpha
        flagged = np.flatnonzero(alarms[:, :-1].any(axis=1))
        by_view = dict(enumerate(evidence.views))
        in_one = [v for v, view in by_view.items() if isinstance(view, SingleColumns)]
        with_gap = np.flatnonzero(alarms[flagged][:, in_one].any(axis=1))
        for i, finding in self.single(rows[flagged], with_gap):
            found[flagged[i]].append(finding)

        nearest = evidence.distance.nearest(rows[flagged], 1)[:, 0]
        for i, other in zip(flagged.tolist(), nearest.tolist(), strict=True):
            view = by_view[int(scores[i, :-1].argmax())]
            if not found[i] or isinstance(view, Relations | Fingerprints):
                # One cell far beyond its range breaks every relation, and is the plainer reason.
                first = isinstance(view, Fingerprints) or len(found[i]) >= MOST_FINDINGS
                found[i].insert(0 if first else len(found[i]), self.cause(rows[i], view, other))

        for i, finding in self.unseen(rows, table):
            if alarms[i, -1]:  # it is the cause, and being far is only its effect
                found[i] = [
                    f
                    for f in found[i]
                    if f.kind != GAP or (len(f.columns) == 1 and f.columns != finding.columns)
                ]
            found[i].insert(0 if alarms[i, -1] else len(found[i]), finding)
        return found


def sentence(findings: list[Finding]) -> str:
    texts = [finding.text for finding in findings[:MOST_FINDINGS]]
    if (n_more := len(findings) - MOST_FINDINGS) > 0:
        texts.append(f"and {n_more} more")
    return "; ".join(texts)
