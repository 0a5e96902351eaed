"""Rows that sum up other rows: subtotals inside a table, and totals at its end.

"Total" is also a company, and "mean" a method. So a label alone is seldom enough.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.arrays import Bools, Floats, Ints
from surefoot.files.numerals import Numerals
from surefoot.files.source import Cells
from surefoot.files.text import MIXED, as_text, fold, mask, matches

_SUMS = (
    "totals?|sum|summe|gesamt(summe|ergebnis)?|ergebnis|totaal|totale|total général|somme|suma"
    "|итого?|合计|合計"
)
_PLAINLY = "(grand |sub[- ]?|sous[- ])total(s|e)?|subtotaal|zwischensumme|小计|小計"
_MEANS = "average|avg|mean|mittelwert|moyenne"
_WORD = f"({_SUMS}|{_PLAINLY}|{_MEANS})"
_LABEL = rf"(?i)^\s*{_WORD}([\s:.(]|$)|[\s(]{_WORD}[\s:.)]*$"
MOST_RUNS = 50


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

    def sums_up(self, i: int, starts: Ints, stops: Ints, is_mean: bool, is_bare: bool) -> bool:
        """Whether row `i`'s numbers are those of one of these runs of rows.

        Half of them will do for a bare "Total", which may hold ratios too. Means, and names such as
        "Total Recall", would too often pass by chance.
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
        enough = (n_against == 0) & (n_for > (~is_run | (is_mean and not is_bare)))
        enough |= is_run & (n_for >= n_against) & (is_bare and not is_mean)
        return bool((enough & (averaged if is_mean else summed).any(axis=1)).any())


def _form(label: str) -> str:
    """Its word of totals, and whether anything stands before it and after it."""
    found = re.search(rf"(?<!\w){_WORD}(?!\w)", label)
    if found is None:
        return label
    return "*" * (found.start() > 0) + found[0] + "*" * bool(label[found.end() :].strip(" :"))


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
        names, above = texts.take(places), texts.take(np.maximum(places - 1, 0))
        # A spreadsheet's own subtotals are named after the rows above them, as in "North Total".
        rest = pc.replace_substring_regex(names, rf"^{_WORD}[ :]+|[ :]+{_WORD}:?$", "")
        sure = matches(names, f"(^| )({_PLAINLY})([ :]|$)") & ~matches(names, "( .*){3}")
        sure |= mask(pc.equal(rest, above)) & ~labelled[places - 1]
        edges, is_mean = np.concatenate([[0], places, [len(whole)]]), matches(names, _MEANS)
        is_bare = matches(names, f"^{_WORD} ?:?$")
        # Labels of one form, such as "North Total" and "South Total", stand or fall together.
        keys = np.array([_form(name) for name in names.to_pylist()], object)
        for name in dict.fromkeys(keys):
            tried, hits = np.flatnonzero(keys == name)[:MOST_RUNS].tolist(), 0
            for k in tried:  # Back to an earlier label or to the top, or on to the next.
                starts = np.unique([0, *edges[max(k - MOST_RUNS, 0) : k + 1], places[k]])
                stops = np.append(np.full(len(starts) - 1, places[k]), edges[k + 2])
                hits += sure[k] or numbers.sums_up(places[k], starts, stops, is_mean[k], is_bare[k])
            if 2 * hits > len(tried):
                self.proven.add((j, name))
        found = np.zeros(len(whole), np.bool_)
        found[places] = [(j, name) in self.proven for name in keys]
        return found


def ends_in_totals(block: Cells) -> bool:
    """A last row needs only its label, unless that also occurs above, as a category does."""
    last = fold(pa.concat_arrays([as_text(column[-1:]) for column in block.columns]))
    first = int(matches(last, ".").argmax())
    if not matches(last, f"^{_WORD} ?:?$")[first]:
        return False
    above = fold(pc.unique(as_text(block.columns[first][:-1])))
    return not mask(pc.equal(above, last[first])).any()
