"""Free text as its words, and the runs of letters within them.

Runs need no dictionary, and are found in any script, also in one that is written without spaces.
They are worked out once for each distinct word, and not for each time that it occurs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.text import tidy
from surefoot.lazy import lazy
from surefoot.wording import clipped

# Model files hold hashes, so none of these four may change.
ON_ITS_OWN = r"([^\pL\pN\pM\s]|\p{Han})"  # a mark or a Chinese character is a word
SHORTEST_RUN, LONGEST_RUN = 2, 5
MULTIPLIER = 6_364_136_223_846_793_005
FEWEST_TEXTS, LEAST_NEW, FEWEST_WORDS, LONG_WORD = 20, 0.2, 1.5, 10
MOST_QUOTED, LONGEST_QUOTED = 3, 20
UNSPACED = r"\p{Hiragana}|\p{Katakana}|\p{Thai}|\p{Lao}|\p{Khmer}|\p{Myanmar}|\p{Tibetan}"


def mean_words(texts: pa.Array) -> float:
    """Words have letters and no digit. In a script without spaces, every few letters are one."""
    some = texts.take(np.linspace(0, len(texts) - 1, min(len(texts), 1000)).astype(np.int64))
    some = pc.replace_substring_regex(some, rf"\p{{Han}}{{1,2}}|(?:{UNSPACED}){{1,4}}", " w ")
    parts = pc.split_pattern_regex(some, r"[\s,;|/_+]+").flatten()
    return pc.sum(pc.match_substring_regex(parts, r"^\D*\pL\D*$"), min_count=0).as_py() / len(some)


def is_free_text(texts: pa.Array) -> bool:
    """Whether cells hold several words, and a new row's would often be new too."""
    distinct, counts = pc.value_counts(texts.drop_null()).flatten()
    n_once = np.count_nonzero(counts.to_numpy() == 1)
    if len(distinct) < FEWEST_TEXTS or n_once < LEAST_NEW * counts.to_numpy().sum():
        return False
    return mean_words(distinct) >= FEWEST_WORDS


def quoted(words: Sequence[str]) -> str:
    return ", ".join(repr(clipped(word, LONGEST_QUOTED)) for word in words[:MOST_QUOTED])


def opening(text: str) -> str:
    """The first few words."""
    words = text.split(maxsplit=MOST_QUOTED)
    more = "\N{HORIZONTAL ELLIPSIS}" * (len(words) > MOST_QUOTED)
    return clipped(" ".join(words[:MOST_QUOTED]) + more, 2 * LONGEST_QUOTED)


def places_among(known: Ints, hashes: Ints) -> Ints:
    """The place of each hash in the sorted `known` ones, or one past the last."""
    places = np.searchsorted(known, hashes)
    found = known[np.minimum(places, len(known) - 1)] == hashes if len(known) else False
    return np.asarray(np.where(found, places, len(known)))


@dataclass
class Words:
    """The words of `n_texts` texts, end to end: each one's text, and its place among `distinct`."""

    n_texts: int
    texts: Ints
    places: Ints
    distinct: list[str]

    @classmethod
    def of(cls, texts: Sequence[str] | pd.Series) -> "Words":
        text = pa.array(texts, pa.large_string(), from_pandas=True)
        text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
        text = pc.utf8_lower(tidy(text.fill_null("")))
        split = pc.utf8_split_whitespace(pc.replace_substring_regex(text, ON_ITS_OWN, r" \1 "))
        is_word = pc.not_equal(split.flatten(), "")
        coded = pc.dictionary_encode(split.flatten().filter(is_word))
        owners = pc.list_parent_indices(split).filter(is_word).to_numpy()
        return cls(len(text), owners, coded.indices.to_numpy(), coded.dictionary.to_pylist())

    @lazy
    def _letters(self) -> tuple[Ints, Ints]:
        """Of all the distinct words, each between two spaces; and whose each letter is."""
        spelt = "".join([f" {word} " for word in self.distinct]).encode("utf-32-le")
        lengths = np.array([len(word) + 2 for word in self.distinct], np.int64)
        letters = np.frombuffer(spelt, "<u4").astype(np.int64)
        return letters, np.repeat(np.arange(len(lengths)), lengths)

    @lazy
    def hashes(self) -> Ints:
        """Of each distinct word."""
        letters, owners = self._letters
        starts = np.searchsorted(owners, np.arange(len(self.distinct)))
        powers = np.int64(MULTIPLIER + 2) ** (1 + np.arange(len(letters)) - starts[owners])
        return np.asarray(np.add.reduceat(letters * powers, starts))

    @lazy
    def runs(self) -> tuple[Ints, Ints]:
        """The hash of every run of letters, and the distinct word that it is in."""
        letters, owners = self._letters
        hashes, found, words = letters, [], []
        for n in range(2, LONGEST_RUN + 1):
            hashes = hashes[:-1] * MULTIPLIER + letters[n - 1 :]
            inside = owners[: len(hashes)] == owners[n - 1 :]
            if n >= SHORTEST_RUN:
                found.append(hashes[inside])
                words.append(owners[n - 1 :][inside])
        return np.concatenate(found), np.concatenate(words)

    @lazy
    def pairs(self) -> tuple[Ints, Ints]:
        """The hash of every two words in a row, and the position of the first."""
        firsts = np.flatnonzero(self.texts[:-1] == self.texts[1:])
        first, second = self.hashes[self.places[firsts]], self.hashes[self.places[firsts + 1]]
        return first * (MULTIPLIER + 4) + (second ^ second >> 31), firsts

    @lazy
    def counts(self) -> sparse.csr_array:
        """How often each text has each distinct word."""
        ones = np.ones(len(self.places), np.float32)
        shape = self.n_texts, len(self.distinct)
        return sparse.csr_array((ones, (self.texts, self.places)), shape)

    def word_strangeness(self, is_new_word: Bools, is_new_run: Bools) -> Floats:
        """From 0 to 1. A new word of familiar runs is likely to be of the same language."""
        owners, n = self.runs[1], len(self.distinct)
        of_runs = np.bincount(owners, is_new_run, n) / np.bincount(owners, minlength=n)
        return np.asarray((is_new_word + 3 * of_runs) / 4)

    @lazy
    def _sizes(self) -> Floats:
        """A long run of letters, as in a script without spaces, counts as several words."""
        lengths = np.bincount(self._letters[1], minlength=len(self.distinct))
        return np.maximum(lengths / LONG_WORD, 1)

    @lazy
    def lengths(self) -> Floats:
        """Of each text, in words."""
        return np.asarray(self.counts @ self._sizes)

    def mean_over_texts(self, values: Floats) -> Floats:
        """Of a value for each distinct word. It is drawn towards 0, as a word or two say little."""
        return np.asarray(self.counts @ (values * self._sizes) / (self.lengths + 1))
