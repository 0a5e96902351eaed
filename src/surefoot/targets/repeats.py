"""Which rows of an update the model already holds.

Labels that identify rows settle that. Without them, a new row may equal an old one by chance, as
two sales at one price do. So it is taken to be held only if chance would hardly explain the
likeness.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom, poisson

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.training import TrainingRows, identifies
from surefoot.folds.copies import BY_CHANCE, row_codes, unlikely_to_recur
from surefoot.notes import Note
from surefoot.wording import count, label_text

SURELY = np.log(1000)  # the log odds against chance that a repeated file must have
MOST_BATCHES = 400


def _turns(codes: Ints) -> Ints:
    """How many earlier rows have each row's code."""
    return np.asarray(pd.Series(codes).groupby(codes).cumcount())


def _text(codes: Ints) -> bytes:
    """Five bytes each, of which the first is unlike the others, so that searches keep in step."""
    digits = codes[:, None] >> np.array([0, 28, 21, 14, 7, 0]) & 127
    digits[:, 0] = 255
    return digits.astype(np.uint8).tobytes()


class _Contents(NamedTuple):
    """A code for each old and each new row, equal where all their cells and targets are."""

    old: Ints
    new: Ints
    outcomes: Ints  # for each code, one for its targets
    batches: list[Ints]

    def counts(self, codes: Ints) -> Ints:
        return np.bincount(codes, minlength=len(self.outcomes))

    def in_order(self) -> Bools:
        """Stretches that are a whole earlier batch, or the end of one, row for row."""
        held, text = np.zeros(len(self.new), np.bool_), _text(self.new)
        surprises = np.log(len(self.old) / np.maximum(self.counts(self.old), 1))
        for batch in self.batches:
            firsts = np.flatnonzero(batch == self.new[0])[-len(self.new) :]
            stretches = [batch, *(batch[i : i + len(self.new)] for i in firsts[:200])]
            for k, own in enumerate(stretches):
                if len(own) > len(self.new) or (
                    k and not np.array_equal(own, self.new[: len(own)])
                ):
                    continue
                changes = own[np.append(True, own[1:] != own[:-1])]
                is_sure = surprises[changes].sum() > SURELY + np.log(len(self.old))
                # A fixed list of shops that all sold nothing is no repeat of the last such list.
                if is_sure and np.ptp(self.outcomes[own]) and (at := text.find(_text(own))) >= 0:
                    held[at // 6 : at // 6 + len(own)] = True
                    break
        return held

    def in_any_order(self, held: Bools) -> Bools:
        """Also earlier batches of which the other rows hold every row, beyond chance."""
        held, shares = (
            held.copy(),
            (self.counts(self.old) + self.counts(self.new)) / (len(self.old) + len(self.new)),
        )
        later = self.old[len(self.batches[0]) :]
        for batch in [self.old, later, *self.batches]:
            rest = np.flatnonzero(~held)
            if not 0 < len(batch) <= len(rest) or not np.ptp(self.outcomes[batch]):
                continue
            wanted = self.counts(batch)
            if (wanted > self.counts(self.new[rest])).any() or (
                wanted + self.counts(self.new[held]) > self.counts(self.old)
            ).any():
                continue
            rates, k = len(rest) * shares[wanted > 0], wanted[wanted > 0]
            logs = (
                poisson.logpmf(k, rates) if len(batch) == len(rest) else poisson.logsf(k - 1, rates)
            )
            if -logs.sum() > SURELY:
                held[rest[_turns(self.new[rest]) < wanted[self.new[rest]]]] = True
        return held

    def one_by_one(self, is_rare: Bools) -> Bools:
        """Rows whose code `is_rare`, unless such rows are seen to recur all the same."""
        n_old, n_new = self.counts(self.old), self.counts(self.new)
        rate = (np.sum(n_old[is_rare & (n_old > 1)]) + 0.01) / (np.sum(n_old[is_rare]) + 1)
        n_matched, n_asked = np.sum(is_rare & (n_old * n_new > 0)), np.sum(is_rare & (n_new > 0))
        is_chance = n_matched and binom.sf(n_matched - 1, n_asked, rate) > BY_CHANCE
        if is_chance or n_new[is_rare].max(initial=0) > 3:
            return np.zeros(len(self.new), np.bool_)
        is_again = (_turns(self.new) > 0) & (rate < BY_CHANCE)
        return np.asarray(is_rare[self.new] & ((n_old[self.new] > 0) | is_again))


class _Matched(NamedTuple):
    """Whether each new row has the label of an earlier one, and whether also all its values."""

    by_label: Bools
    wholly: Bools


def _matched(training: TrainingRows, index: pd.Index, contents: _Contents) -> _Matched:
    """A blank label matches none."""
    known = np.flatnonzero(training.are_identified)
    labels = pd.Series([*(training.labels[i] for i in known), *index], dtype=object)
    rows = pd.DataFrame({"label": labels.map(label_text, na_action="ignore")})
    rows["code"] = np.append(contents.old[known], contents.new)
    is_named = (rows["label"].fillna("") != "").to_numpy()[len(known) :]
    by_label = rows["label"][len(known) :].isin(rows["label"][: len(known)]).to_numpy()
    return _Matched(is_named & by_label, is_named & rows.duplicated().to_numpy()[len(known) :])


def _assumed(n_passed: int, n_kept: int) -> list[Note]:
    passed = (
        f"{count(n_passed, 'row')} repeated others too exactly for chance, and did not count again"
    )
    kept = (
        f"{count(n_kept, 'row')} equalled earlier ones, as chance could explain, and counted as new"
    )
    if not (parts := [passed] * (n_passed > 0) + [kept] * (n_kept > 0)):
        return []
    text = (
        f"No identifier told the rows of the last update from earlier ones: {'; '.join(parts)}. "
        "An identifier column in the files, or a named index of the tables, would settle that."
    )
    return [Note("repeats", text)]


def held_already(
    training: TrainingRows, y: Floats, rows: Floats, new_y: Floats, index: pd.Index
) -> tuple[Bools, list[Note]]:
    """For encoded new `rows`, all of which have a target; and what was assumed.

    `y` and `new_y` have a column for each target.
    """
    every, outcomes = np.vstack([training.rows, rows]), np.vstack([y, new_y])
    codes = row_codes(every, *outcomes.T)
    firsts = np.unique(codes, return_index=True)[1]
    old, new = np.split(codes, [len(training)])
    batches = [old[a:b] for a, b in pairwise([*training.starts, len(old)])]
    batches = batches[:1] + batches[1:][-MOST_BATCHES:]
    contents = _Contents(old, new, row_codes(outcomes[firsts]), batches)

    held, notes = np.zeros(len(new), np.bool_), []
    is_equal = np.isin(new, old)
    in_doubt = is_equal | (_turns(new) > 0)
    if identifies(index):
        matched = _matched(training, index, contents)
        if n_reused := int(np.sum(matched.by_label & ~matched.wholly)):
            text = "had the label of an earlier row, with other values, and counted as new."
            notes.append(Note("repeats", f"{count(n_reused, 'row')} {text}"))
        if (
            2 * n_reused <= matched.by_label.sum()
        ):  # Otherwise the labels start afresh in each file.
            held = matched.wholly
            is_equal = np.isin(new, old[~training.are_identified]) & ~held
        in_doubt = is_equal
    if not in_doubt.any():
        return held, notes
    guessed = contents.in_any_order(contents.in_order())
    guessed |= contents.one_by_one(unlikely_to_recur(every[firsts], outcomes[firsts]))
    guessed &= in_doubt
    return held | guessed, notes + _assumed(int(guessed.sum()), int(np.sum(is_equal & ~guessed)))
