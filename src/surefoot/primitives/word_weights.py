"""A weight for each word, pair of words and run of letters, which add up to a text's score."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from surefoot.arrays import Floats, Ints
from surefoot.columns.words import Words, places_among
from surefoot.stored import stored


class Features(NamedTuple):
    """A matrix with a row for each text, which is never multiplied out.

    It is `of_words @ words + of_pairs + of_runs @ runs`, where the first and the third have a
    column for each distinct word.
    """

    of_words: sparse.csr_array
    words: sparse.csr_array
    of_pairs: sparse.csr_array
    of_runs: sparse.csr_array
    runs: sparse.csr_array

    def times(self, weights: Floats) -> Floats:
        found = self.of_words @ (self.words @ weights) + self.of_pairs @ weights
        return np.asarray(found + self.of_runs @ (self.runs @ weights))

    def transposed_times(self, values: Floats) -> Floats:
        found = self.words.T @ (self.of_words.T @ values) + self.of_pairs.T @ values
        return np.asarray(found + self.runs.T @ (self.of_runs.T @ values))


def _scaled(matrix: sparse.csr_array, squares: Floats) -> sparse.csr_array:
    """Each row over the root of one of the `squares`."""
    factors = (squares + 1e-9).astype(np.float32) ** -0.5
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


@stored("word weights")
@dataclass(frozen=True)
class WordWeights:
    """`rarities` and `weights` have a value for each of the sorted `hashes`, and one for any other.

    A feature counts by its rarity, the inverse document frequency. A text's words and pairs have
    length 1 together, and so have its runs, so a word counts for less in a longer text. If the two
    `usual` squared lengths are given, they divide every text, and a word adds the same in any.
    """

    column: int
    hashes: Ints
    rarities: Floats
    weights: Floats
    usual: list[float] | None = None

    def _matrix(self, hashes: Ints, owners: Ints, n: int) -> tuple[sparse.csr_array, Floats]:
        """A row for each of `n` owners, and its sum of squares."""
        places = places_among(self.hashes, hashes)
        values, is_known = self.rarities[places], places < len(self.hashes)
        cells = values[is_known], (owners[is_known], places[is_known])
        squares = np.asarray(np.bincount(owners, values**2, n), np.float64)
        return sparse.csr_array(cells, (n, len(self.rarities))), squares

    def features(self, found: Words) -> Features:
        n_words, counts = len(found.distinct), found.counts.sqrt()
        words, of_word = self._matrix(found.hashes, np.arange(n_words), n_words)
        runs, of_runs = self._matrix(*found.runs, n_words)
        pairs, of_pairs = self._matrix(found.pairs[0], found.texts[found.pairs[1]], found.n_texts)
        squares, squares_of_runs = found.counts @ of_word + of_pairs, found.counts @ of_runs
        if self.usual is not None:
            squares[:], squares_of_runs[:] = self.usual
        return Features(
            of_words=_scaled(counts, squares),
            words=words,
            of_pairs=_scaled(pairs, squares),
            of_runs=_scaled(counts, squares_of_runs),
            runs=runs,
        )

    def additive(self, found: Words) -> "WordWeights":
        """With the mean squared lengths of these texts as the `usual` ones."""
        own = replace(self, usual=[1.0, 1.0]).features(found)
        of_words = own.of_words.power(2) @ own.words.power(2).sum(axis=1)
        of_runs = own.of_runs.power(2) @ own.runs.power(2).sum(axis=1)
        squares = of_words + own.of_pairs.power(2).sum(axis=1), of_runs
        return replace(self, usual=[float(np.float32(own.mean())) for own in squares])

    def __call__(self, found: Words) -> Floats:
        return self.features(found).times(self.weights.astype(np.float64)).round(6)

    def words_that_count(self, text: str) -> list[str]:
        """Those that push the text's score the way it goes, the strongest first."""
        found = Words.of([text])
        own = self.features(found)
        credits = own.of_words.toarray()[0] * (own.words @ self.weights)
        credits += own.of_runs.toarray()[0] * (own.runs @ self.weights)
        credits *= np.sign(credits.sum()) * np.array([word.isalnum() for word in found.distinct])
        ranked = np.argsort(-credits, kind="stable")
        return [found.distinct[k] for k in ranked if credits[k] > credits.max() / 4]
