"""A weight for each word, pair of words and run of letters, which add up to a text's score."""

from dataclasses import dataclass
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
    """Each row over the root of its sum of `squares`."""
    factors = (squares + 1e-9).astype(np.float32) ** -0.5
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


@stored("word weights")
@dataclass(frozen=True)
class WordWeights:
    """`rarities` and `weights` have a value for each of the sorted `hashes`, and one for any other.

    A feature counts by its rarity, the inverse document frequency. A text's words and pairs have
    length 1 together, and so have its runs, so a text of unknown words scores about 0.
    """

    column: int
    hashes: Ints
    rarities: Floats
    weights: Floats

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
        squares = found.counts @ of_word + of_pairs
        return Features(
            of_words=_scaled(counts, squares),
            words=words,
            of_pairs=_scaled(pairs, squares),
            of_runs=_scaled(counts, found.counts @ of_runs),
            runs=runs,
        )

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
