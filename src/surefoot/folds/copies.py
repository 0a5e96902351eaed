"""Rows that were entered more than once.

A row whose copy stays in training has a falsely small error, and is falsely close to the data.
Rows that agree by chance, as in a table of categories, are no copies: new rows will agree too.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import lambertw

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.training import TrainingTable
from surefoot.folds.groups import group_sizes

BY_CHANCE = 0.05  # a row that chance would give fewer equals than this is a copy if it has any
MOST_SLIPS = 5  # a few rows that each come more often than this are a design
EVEN = 0.7  # of the variance of random counts


def value_codes(values: Floats | Ints) -> Ints:
    """A number for each distinct value, missing ones included, in order of first appearance."""
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0])


def row_codes(rows: Floats, *more: Floats) -> Ints:
    """A number for each distinct row, in order of first appearance. `more` are further columns."""
    codes: Ints = np.zeros(len(rows), np.int64)
    for column in (*rows.T, *more):
        codes = value_codes(codes * len(rows) + value_codes(column))
        if codes.max(initial=0) == len(rows) - 1:
            break
    return codes


def _coarseness(x: Floats) -> float:
    """The chance that a new value equals a neighbouring one: the resolution over the usual step."""
    steps = np.diff(np.unique(x[~np.isnan(x)]))
    if not len(steps):
        return 1.0
    steps = np.minimum(steps, 1e9 * steps.min()) / steps.min()
    on_a_grid = np.abs(steps - steps.round()).max() < 1e-3
    return float((1 if on_a_grid else 0.1) / np.median(steps))


def _chance_of_agreeing(distinct: Floats) -> Floats:
    """The chance that another row equals each one, if the columns were unrelated."""
    n, logs = len(distinct), np.zeros(len(distinct))
    for x in distinct.T:
        values = value_codes(x)
        logs += np.log((np.bincount(values)[values] - 1 + _coarseness(x)) / n)
    return np.exp(logs)


def _is_design(counts: Ints) -> bool:
    return bool(np.median(counts) > max(MOST_SLIPS, np.sqrt(len(counts))))


def unlikely_to_recur(rows: Floats, outcomes: Floats) -> Bools:
    """Which of these distinct rows chance would hardly give an equal.

    Related columns agree more often than unrelated ones. Rows with other outcomes show how often.
    """
    twins = group_sizes(row_codes(rows)) - 1
    twins = np.maximum(twins + twins.mean(), len(rows) * _chance_of_agreeing(rows))
    return np.asarray(twins * _chance_of_agreeing(outcomes) < BY_CHANCE)


def first_copies(rows: Floats, outcomes: Floats) -> Ints:
    """For each row, the place of the first with the same predictors and `outcomes`, if a copy.

    A row that is no copy has its own place.
    """
    places, codes = np.arange(len(rows)), row_codes(rows, *outcomes.T)
    if codes.max(initial=0) == len(rows) - 1:
        return places
    firsts, counts = np.unique(codes, return_index=True, return_counts=True)[1:]
    if _is_design(counts):
        return places
    # A table that was pasted whole shows it even where each row could agree by chance.
    pasted = np.gcd.reduce(counts) if len(firsts) >= 20 and np.ptp(counts) else 1
    order = np.argsort(codes, kind="stable")
    places[order] = np.repeat(order[::pasted], pasted)
    copied = unlikely_to_recur(rows[firsts], outcomes[firsts])
    return np.where(copied[codes], firsts[codes], places)


def first_replicates(rows: Floats) -> Ints:
    """The same for predictors that were repeated on purpose, as when each sample is run twice.

    Rows that are drawn at random, from some shops or products, repeat as unevenly as Poisson counts
    that are never 0. Then new rows will repeat them too. Replicates are more even than that.
    """
    places, codes = np.arange(len(rows)), row_codes(rows)
    if codes.max(initial=0) == len(rows) - 1:
        return places
    firsts, counts = np.unique(codes, return_index=True, return_counts=True)[1:]
    if _is_design(counts):
        return places
    mean = counts.mean()
    rate = mean + lambertw(-mean * np.exp(-mean)).real
    if counts.var() > EVEN * mean * (1 + rate - mean):
        return places
    repeated = len(firsts) * _chance_of_agreeing(rows[firsts]) < BY_CHANCE
    return np.where(repeated[codes], firsts[codes], places)


def first_with_the_text(codes: Floats) -> Ints:
    """A text that comes a few times is one thing listed again. One that comes often is a phrase."""
    firsts, places, counts = np.unique(codes, True, True, True, equal_nan=False)[1:]
    return np.where(counts[places] <= MOST_SLIPS, firsts[places], np.arange(len(codes)))


def join_groups(groups: Ints, firsts: Ints) -> Ints:
    """Groups in which each row also goes with the row in `firsts`, unless that leaves only one."""
    n = len(groups)
    if np.array_equal(groups, groups[firsts]):
        return groups
    links = sparse.coo_array((np.ones(n), (groups, groups[firsts])), (groups.max() + 1,) * 2)
    joined = value_codes(connected_components(links, directed=False)[1][groups])
    return joined if joined.any() else groups


def with_copies_joined(rows: Floats, y: Floats, groups: Ints) -> Ints:
    """Groups in which copies and replicates also go together."""
    return join_groups(join_groups(groups, first_replicates(rows)), first_copies(rows, y[:, None]))


class Distinct(NamedTuple):
    """A table without the rows that have no weight, and with each set of copies as one row."""

    table: TrainingTable
    places: Ints  # where each of the user's rows went; -1 if it has no weight
    groups: Ints  # of the user's rows, with copies joined
    leaders: Ints  # for each row of `table`, the user's first row of its replicates

    @classmethod
    def of(cls, given: TrainingTable) -> "Distinct":
        table = given.take(np.flatnonzero(given.weights))
        same = first_replicates(table.rows)
        whole = first_copies(table.rows, np.column_stack([table.y, table.exposures]))
        joined = join_groups(join_groups(table.groups, same), whole)
        for j in table.columns.texts:
            joined = join_groups(joined, first_with_the_text(table.rows[:, j]))
        groups = given.groups.max() + 1 + np.arange(len(given))
        groups[table.positions] = joined
        kept, merged = np.unique(whole, return_inverse=True)
        places = np.full(len(given), -1)
        places[table.positions] = merged
        weights = np.bincount(merged, table.weights)
        distinct = replace(table.take(kept), groups=joined[kept], weights=weights / weights.max())
        return cls(distinct, places, value_codes(groups), table.positions[same[kept]])
