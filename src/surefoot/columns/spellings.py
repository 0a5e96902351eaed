"""The known category that a new one may be another spelling of."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from typing import NamedTuple

FEWEST_CATEGORIES = 10
LEAST_MATCH, MOST_CANDIDATES, MOST_SHARING = 0.7, 40, 2000
SHORTEST_MISTYPED, LONGEST_LABEL = 6, 200
INEXACT = 0.9  # what an abbreviation or a typing slip counts, beside the word itself


class StandIn(NamedTuple):
    """`doubt` runs from 0, if only case and punctuation differ, to 1."""

    code: int
    doubt: float


def _words(label: str) -> list[str]:
    """A sign that ends a word, as in C++ or AA-, is part of it."""
    plain = unicodedata.normalize("NFKD", label[:LONGEST_LABEL].casefold())
    plain = re.sub("[\u0300-\u036f]", "", plain)
    return re.findall(r"-?\d+(?:[.,]\d+)*|[^\W\d_]+(?:[-+#]+(?!\w))?|[<>%]", plain)


def _with_a_letter_less(word: str) -> set[str]:
    """Two words that one slip parts have one of these in common. The first letter must be right."""
    if len(word) < SHORTEST_MISTYPED or not word.isalpha():
        return set()
    return {word, *(word[:k] + word[k + 1 :] for k in range(1, len(word)))}


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    is_shorter = 1 < len(short) < len(long) and short[0] == long[0] and long.isalpha()
    is_shorter &= bool(long.strip("ivx"))  # II is not III.
    return is_shorter and all(letter in letters for letter in short)


class Spellings:
    """Words count by how few of the `categories` have them."""

    def __init__(self, categories: list[str]) -> None:
        self.words = [_words(label) for label in categories]
        self.holders: dict[str, list[int]] = defaultdict(list)
        for code, words in enumerate(self.words):
            for word in dict.fromkeys(words):
                self.holders[word].append(code)
        self.mistyped = {slip: word for word in self.holders for slip in _with_a_letter_less(word)}

    def _weight(self, word: str) -> float:
        return math.log(1 + len(self.words) / len(self.holders[word]))

    def _mended(self, word: str) -> str:
        if word in self.holders:
            return word
        slips = sorted(_with_a_letter_less(word) & self.mistyped.keys())
        known = self.mistyped[slips[0]] if slips else word
        # One letter for another often makes another word, such as Iceland for Ireland.
        return known if len(known) != len(word) or sorted(known) == sorted(word) else word

    def _match(self, typed: list[str], mended: list[str], code: int) -> tuple[float, float]:
        """The shares of the weight of both labels' words that agree at all, and exactly."""
        left, agreeing, exact = [*self.words[code]], 0.0, 0.0
        total = sum(map(self._weight, left))
        usual = total / len(left)
        for given, word in sorted(zip(typed, mended, strict=True), key=lambda w: w[1] not in left):
            # A word that other categories have in full is no abbreviation, though it may have one.
            alike = [own for own in left if own == word] or [
                own
                for own in left
                if word not in self.holders and (_abbreviates(word, own) or _abbreviates(own, word))
            ]
            if not alike:
                total += self._weight(word) if word in self.holders else usual
                continue
            left.remove(alike[0])
            weight = self._weight(alike[0])
            agreeing += weight * (1 if given == alike[0] else INEXACT)
            exact += weight * (given == alike[0])
        is_in_order = [word for word in self.words[code] if word in mended] == [
            word for word in mended if word in self.words[code]
        ]
        return agreeing / total, exact / total * is_in_order  # Paris to Rome is not Rome to Paris.

    def stand_in(self, label: str) -> StandIn | None:
        typed = _words(label)
        mended = [self._mended(word) for word in typed]
        shared: Counter[int] = Counter()
        for word in sorted(self.holders.keys() & mended):
            if len(self.holders[word]) <= MOST_SHARING:
                shared.update(dict.fromkeys(self.holders[word], round(100 * self._weight(word))))
        codes = [code for code, _ in shared.most_common(MOST_CANDIDATES)]
        ranked = sorted(
            ((*self._match(typed, mended, code), -code) for code in codes), reverse=True
        )
        if not ranked or ranked[0][0] < LEAST_MATCH:
            return None
        agreeing, exact, code = ranked[0]
        has_rival = len(ranked) > 1 and ranked[1][0] > 0.97 * agreeing
        return StandIn(-code, min((1 - exact) ** 2 + 3 * (1 - agreeing) + has_rival, 1))
