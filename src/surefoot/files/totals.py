"""Rows that sum up other rows: subtotals inside a table, and totals at its end.

"Total" is also a company, "subtotal" a kind of operation and "mean" a method. So inside a table, a
label alone is never enough.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.text import MIXED, as_text, fold, mask, matches, tidy
from surefoot.files.cells.numerals import Numerals
from surefoot.files.source import Cells, Source

_SUMS = (
    "totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|ergebnis|totaal|totale|total général|somme"
    "|suma|итого?|合计|合計"
)
_PLAINLY = "(grand |sub[- ]?|sous[- ])total(s|e)?|subtotaal|zwischensumme|teilergebnis|小计|小計"
_MEANS = "average|avg|mean|mittelwert|moyenne"
_WORD, _MARK = f"({_SUMS}|{_PLAINLY}|{_MEANS})", r"[\s:.()\[\]*-]"
_LABEL = rf"(?i)^{_MARK}*{_WORD}({_MARK}|$)|{_MARK}{_WORD}{_MARK}*$"
MOST_RUNS = 50


class KnownLabels(NamedTuple):
    """By column, the keys of the categories of training that look like a total's label."""

    keys: dict[int, pa.Array]

    @classmethod
    def of(cls, source: Source, categories: dict[str, list[str]]) -> "KnownLabels":
        found = {}
        for name, known in categories.items():
            alike = [own for own in known if re.search(_LABEL, own)]
            if alike and (place := source.find(name)) is not None:
                found[place] = fold(pa.array(alike))
        return cls(found)

    def hidden(self, block: Cells) -> Cells:
        """With a plain word in their place."""
        columns = [*block.columns]
        for place, keys in self.keys.items():
            text = as_text(columns[place])
            columns[place] = pc.if_else(pc.is_in(fold(text), keys), "category", text)
        return Cells(columns, block.rows)


def _labels(block: Cells) -> Iterator[tuple[int, Bools]]:
    """For each column that has any, the cells that start or end with such a word."""
    places = [j for j, column in enumerate(block.columns) if column.type in (pa.string(), MIXED)]
    if places:  # All at once, as the pattern takes longer to prepare than a short column to search.
        found = matches(pa.chunked_array([as_text(block.columns[j]) for j in places]), _LABEL)
        yield from (
            (j, own)
            for j, own in zip(places, found.reshape(len(places), -1), strict=True)
            if own.any()
        )


class _Numbers:
    """The numbers of some rows, with running sums over those that have no label."""

    def __init__(self, block: Cells, labelled: Bools) -> None:
        columns = [Numerals.of(column) for column in block.columns]
        self.values = np.column_stack([own.values(own.proven_mark() or ".") for own in columns])
        plain = np.where(labelled[:, None], np.nan, self.values)
        known = np.isfinite(plain)
        both = np.where(known, plain, 0), known, np.where(known, plain, 0) ** 2
        self.running = np.cumsum(np.pad(np.array(both), [(0, 0), (1, 0), (0, 0)]), axis=1)

    def sums_up(self, i: int, starts: Ints, stops: Ints, is_mean: bool, is_clear: bool) -> bool:
        """Whether row `i`'s numbers are those of one of these runs of rows.

        A total may hold ratios too. So half of its numbers will do, if two of them are sums or its
        label `is_clear`. Means, and names such as "Total Recall", would too often pass by chance.
        """
        own = self.values[i, known := np.isfinite(self.values[i])]
        sums, counts, squares = (self.running[:, stops] - self.running[:, starts])[..., known]
        means, step = sums / np.maximum(counts, 1), _last_digits(own)
        is_sum = np.abs(sums - own) <= np.minimum(
            step * np.sqrt(counts), 0.002 * np.abs(own)
        ) + 1e-9 * np.abs(own)
        is_average = np.abs(means - own) <= np.minimum(
            step / 2, 0.02 * np.abs(own)
        ) + 1e-9 * np.abs(own)
        # A column that never changes is its own mean in any row at all.
        varies = squares > (1 + 1e-9) * sums * means
        summed, averaged = is_sum & (counts > 0) & (own != 0), is_average & varies
        n_for = (summed | averaged).sum(axis=1)
        n_against = (~(is_sum | is_average) & (counts > 0)).sum(axis=1)
        is_run = counts.max(axis=1, initial=0) > 1
        # The total of a lone row is its twin, which one number cannot show.
        is_whole = (n_against == 0) & (n_for > (~is_run | (is_mean and not is_clear)))
        if is_mean:
            return bool((is_whole & averaged.any(axis=1)).any())
        n_sums, is_half = summed.sum(axis=1), is_run & (n_for >= n_against)
        as_sums = (is_whole & (n_sums > 0)) | (is_half & (n_sums > (not is_clear)))
        # A pivot table calls its rows totals even if they hold means.
        return bool((as_sums | (is_half & (n_for > 1) & is_clear)).any())


def _form(label: str) -> str:
    """Its word of totals, and whether anything stands before it and after it."""
    found = re.search(rf"(?<!\w){_WORD}(?!\w)", label)
    if found is None:
        return label
    before, after = _words(label[: found.start()]), _words(label[found.end() :])
    return "*" * bool(before) + found[0] + "*" * bool(after)


def _lacks_a_cell(block: Cells, labelled: Bools) -> Bools:
    """For each labelled row, whether it leaves blank what all the others fill."""
    found = np.zeros(np.count_nonzero(labelled), np.bool_)
    for column in block.columns:
        blank = mask(pc.equal(tidy(as_text(column)), ""))
        found |= blank[labelled] & ~blank[~labelled].any()
    return found


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))


def _names_the_rows_above(texts: pa.Array, labelled: Bools) -> Bools:
    """As "North Total" does. A pivot table has North only in the first of its rows."""
    places, filled = np.flatnonzero(labelled), mask(pc.not_equal(texts, ""))
    last = np.maximum.accumulate(np.where(filled, np.arange(len(texts)), 0))
    above = last[np.maximum(places - 1, 0)]
    pairs = zip(texts.take(places).to_pylist(), texts.take(above).to_pylist(), strict=True)
    found = [f" {_words(other)} " in f" {_words(name)} " for name, other in pairs]
    return np.array(found) & filled[above] & ~labelled[above]


def _last_digits(values: Floats) -> Floats:
    """What the last digit of each is worth."""
    return np.array([next((10.0**-k for k in range(7) if round(x, k) == x), 0) for x in values])


class Subtotals:
    """Give it a file's blocks in order. A label that has proved itself holds from then on."""

    def __init__(self) -> None:
        self.before: list[Cells] = []
        self.proven = set[tuple[int, str]]()

    def __call__(self, block: Cells) -> Bools:
        before, self.before = self.before, [block]
        if not any(_labels(block)):
            return np.zeros(len(block), np.bool_)
        whole = Cells.join([*before, block])  # The rows that are summed may lie in the last block.
        labels, found = dict(_labels(whole)), np.zeros(len(whole), np.bool_)
        for j, labelled in labels.items():
            found |= self._in_column(whole, j, labelled)
        return found[-len(block) :]

    def _in_column(self, whole: Cells, j: int, labelled: Bools) -> Bools:
        places, numbers = np.flatnonzero(labelled), _Numbers(whole, labelled)
        texts = fold(as_text(whole.columns[j]))
        names, is_named = texts.take(places), _names_the_rows_above(texts, labelled)
        is_plain = is_named | matches(names, f"^{_MARK}*({_PLAINLY}){_MARK}*$")
        is_clear = is_named | matches(names, f"^{_MARK}*{_WORD}{_MARK}*$")
        sure = is_plain & _lacks_a_cell(whole, labelled)
        edges, is_mean = np.concatenate([[0], places, [len(whole)]]), matches(names, _MEANS)
        # Labels of one form, such as "North Total" and "South Total", stand or fall together.
        keys = np.array([_form(name) for name in names.to_pylist()], object)
        for name in dict.fromkeys(keys):
            tried, hits = np.flatnonzero(keys == name)[:MOST_RUNS].tolist(), 0
            for k in tried:  # Back to an earlier label or to the top, or on to the next.
                starts = np.unique([0, *edges[max(k - MOST_RUNS, 0) : k + 1], places[k]])
                stops = np.append(np.full(len(starts) - 1, places[k]), edges[k + 2])
                hits += sure[k] or numbers.sums_up(
                    places[k], starts, stops, is_mean[k], is_clear[k]
                )
            if 2 * hits > len(tried):
                self.proven.add((j, name))
        found = np.zeros(len(whole), np.bool_)
        found[places] = [(j, name) in self.proven for name in keys]
        return found


def ends_in_totals(block: Cells) -> bool:
    """A last row whose label does not occur above, as a category's does.

    "Average" is a grade too, and "Sum" a name. So the row must also lack a cell, or as a sum have a
    number larger than any above it.
    """
    last = fold(pa.concat_arrays([as_text(column[-1:]) for column in block.columns]))
    first = int(matches(last, ".").argmax())
    if not matches(last, f"^{_WORD} ?:?$")[first]:
        return False
    above = fold(pc.unique(as_text(block.columns[first][:-1])))
    if mask(pc.equal(above, last[first])).any():
        return False
    is_last = np.arange(len(block)) == len(block) - 1
    if matches(last, _PLAINLY)[first] or _lacks_a_cell(block, is_last)[0]:
        return True
    sizes = np.abs(_Numbers(block, is_last).values)
    return not matches(last, _MEANS)[first] and bool((sizes[-1] > np.fmax.reduce(sizes[:-1])).any())
