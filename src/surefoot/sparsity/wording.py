"""Free text that is unlike any in training, such as another language or gibberish."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.encoding import Columns, strangeness_of
from surefoot.columns.words import Words, quoted
from surefoot.folds.groups import SHARED, sole_groups
from surefoot.sparsity.evidence import Judged
from surefoot.sparsity.reasons import MISSING, NEWLY_MISSING, STRANGE, Finding
from surefoot.sparsity.tails import Ranking
from surefoot.stored import stored

MOST_SHARE = 0.5  # of the false alarms, for all the columns of text
# Of the greatest relevance: a column starts to get a share at the first, and has all at the second.
MATTERS = 0.03, 0.12


def _in_one_group(codes: Ints, groups: Ints) -> tuple[Bools, Ints]:
    """Whether each code occurs in one group alone, and in which."""
    sole = sole_groups(codes, groups, codes.max(initial=-1) + 1)
    return sole != SHARED, sole


def _left_out(texts: list[str], is_missing: Bools, groups: Ints) -> Floats:
    """How strange each row's text would be, were its group not known."""
    found = Words.of(texts)
    is_new_word, sole = _in_one_group(found.places.astype(np.int64), groups[found.texts])
    runs, owners = pd.factorize(found.runs[0])[0], found.runs[1]
    is_new_run = _in_one_group(runs, sole[owners])[0][runs]
    strangeness = found.mean_over_texts(found.word_strangeness(is_new_word, is_new_run))
    return np.where(is_missing, len(np.unique(groups[is_missing])) < 2, strangeness.round(6))


@stored("wording")
@dataclass(frozen=True)
class Wording:
    """One column's test, which has this `share` of the false alarms.

    A text is as strange as the share of its words, and of their runs of letters, that training
    lacks, or as its length is. `left_out` has that of the training rows. An empty cell is
    `strange_if_missing`.
    """

    column: int
    share: float
    left_out: Ranking
    strange_if_missing: float

    @classmethod
    def for_each(cls, columns: Columns, judged: Judged, relevance: Floats) -> list["Wording"]:
        shares = np.interp(relevance[columns.texts] / relevance.max(), MATTERS, [0, 1])
        shares *= MOST_SHARE / max(shares.sum(), 1)
        found = []
        for j, share in zip(columns.texts, shares.tolist(), strict=True):
            codes = judged.rows[:, j]
            scores = np.nan_to_num(strangeness_of(codes))
            if columns.categories[j]:  # Otherwise no text is known, and all were encoded as new.
                scores = _left_out(columns.texts_at(j, codes), np.isnan(codes), judged.groups)
            ranking = Ranking.learn(scores, judged.groups, judged.weights)
            found.append(cls(j, share, ranking, float(not np.isnan(codes).any())))
        return found

    def _strangeness(self, rows: Floats) -> Floats:
        return np.nan_to_num(strangeness_of(rows[:, self.column]), nan=self.strange_if_missing)

    def p_values(self, rows: Floats) -> Floats:
        """Bonferroni's, for its share."""
        return self.left_out.p_values(self._strangeness(rows)) / (self.share + 1e-300)

    def doubts(self, rows: Floats) -> Floats:
        """From 0 for a text that is like most, to 1 for one that says nothing to the model."""
        scores = self.left_out.scores
        start, end = scores[[int(0.95 * len(scores)), int(0.99 * len(scores))]]
        return np.asarray(np.clip((self._strangeness(rows) - start) / (end - start + 0.2), 0, 1))

    def findings(
        self, columns: Columns, rows: Floats, table: pd.DataFrame, alpha: float
    ) -> Iterator[tuple[int, Finding]]:
        j, name = self.column, columns.names[self.column]
        if not len(flagged := np.flatnonzero(self.p_values(rows) < alpha)):
            return
        found = Words.of(table.iloc[flagged, j].astype("string"))
        vocabulary, counts = columns.vocabularies[j], found.counts
        strangeness = vocabulary.of_words(found)
        is_odd_length = vocabulary.of_lengths(found) > found.mean_over_texts(strangeness)
        for k, i in enumerate(flagged):
            own = counts.indices[counts.indptr[k] : counts.indptr[k + 1]]
            if np.isnan(rows[i, j]):
                yield int(i), Finding(MISSING, [j], f"{name} {NEWLY_MISSING}")
                continue
            strangest = sorted(own, key=lambda w: (-strangeness[w], found.distinct[w]))
            words = quoted([found.distinct[w] for w in strangest if strangeness[w]])
            text = f"{name} is unlike the text in training, which lacks words such as {words}"
            if is_odd_length[k]:
                how = "longer" if found.lengths[k] > vocabulary.most else "shorter"
                text = f"{name} is {how} than any text in training"
            yield int(i), Finding(STRANGE, [j], text)
