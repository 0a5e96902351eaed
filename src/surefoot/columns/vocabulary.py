"""What the texts of a column were like in training, and how strange another is beside them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints
from surefoot.columns.words import Words, places_among
from surefoot.stored import stored


@stored("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    """The sorted `hashes` of the words and their runs of letters, and the range of the lengths."""

    hashes: Ints
    fewest: float
    most: float

    @classmethod
    def of(cls, found: Words, lengths: Floats | None = None) -> "Vocabulary":
        lengths = found.lengths if lengths is None else lengths
        hashes = np.sort(pd.unique(np.append(found.hashes, found.runs[0])))
        return cls(hashes, float(lengths.min(initial=1e9)), float(lengths.max(initial=1)))

    def including(self, found: Words) -> "Vocabulary":
        new = Vocabulary.of(found)
        hashes = np.union1d(self.hashes, new.hashes)
        return Vocabulary(hashes, min(self.fewest, new.fewest), max(self.most, new.most))

    def of_words(self, found: Words) -> Floats:
        """The strangeness of each distinct word."""
        is_new_word, is_new_run = (
            places_among(self.hashes, hashes) == len(self.hashes)
            for hashes in (found.hashes, found.runs[0])
        )
        return found.word_strangeness(is_new_word, is_new_run)

    def of_lengths(self, found: Words) -> Floats:
        """0 within the range, and 1 for a text that is nearly three times too long or too short."""
        usual = np.clip(found.lengths, min(self.fewest, self.most), self.most)
        return np.asarray(np.minimum(np.abs(np.log((found.lengths + 1) / (usual + 1))), 1))

    def strangeness(self, found: Words) -> Floats:
        """Of each text, from 0 to 1."""
        return np.maximum(found.mean_over_texts(self.of_words(found)), self.of_lengths(found))
