"""What a column of free text says of the target, as one number: a ridge regression on its words.

Each training row's number comes from a fit without it, so what learns from the numbers trusts them
no more than a new row's deserve.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from surefoot.arrays import Bools, Floats, Ints
from surefoot.columns.calendar import Calendar
from surefoot.columns.coordinates import Coordinates, fences
from surefoot.columns.training import TrainingTable, blanked
from surefoot.columns.transform import Transform
from surefoot.columns.words import Words
from surefoot.folds.fold import shuffle_groups
from surefoot.learners.ridge import Design
from surefoot.learners.trend import basis_of
from surefoot.primitives.basis import CURVE
from surefoot.primitives.word_weights import Features, WordWeights
from surefoot.relevance import relevance

MOST_FEATURES, MOST_ROWS, MOST_FOR_OTHERS = 1_000_000, 200_000, 20_000
FOLD_ROWS, MOST_FOLDS, FEWEST_FOLDS = 100_000, 10, 4  # more folds, while they take little time
N_STEPS = 32
PENALTIES = 2.0 ** np.arange(-4, 7.1, 0.5)
CLEARLY = 0.002  # more correlation, for each unit of the variance that is left
BY_CHANCE = 2.5  # standard errors of a correlation


def _unweighted(column: int, found: Words, least: int = 1) -> WordWeights:
    """Of the features that `least` texts have."""
    of_word = np.bincount(found.counts.indices, minlength=len(found.distinct))
    runs, owners = found.runs
    codes, hashes = pd.factorize(np.concatenate([found.hashes, runs, found.pairs[0]]))
    is_first = ~pd.Series(found.pairs[0] + found.texts[found.pairs[1]]).duplicated()
    counts = np.concatenate([of_word, of_word[owners], is_first])
    counts = np.minimum(np.bincount(codes, counts), found.n_texts)
    kept = np.lexsort((hashes, -counts))[: min(MOST_FEATURES, int(np.sum(counts >= least)))]
    kept = kept[np.argsort(hashes[kept])]
    rarities = 1 + np.log((1 + found.n_texts) / (1 + np.append(counts[kept], 1)))
    return WordWeights(column, hashes[kept], rarities.astype(np.float32), np.zeros(len(rarities)))


def _beside_the_others(table: TrainingTable, rows: Floats) -> tuple[Floats, Floats]:
    """The target on a scale that suits it, and a fit of that to the `rows`."""
    some = np.arange(0, len(rows), -(-len(rows) // MOST_FOR_OTHERS))
    y = np.clip(table.y, *fences(table.y, 1))
    coordinates = Coordinates.learn(rows[some], table.n_categories, Calendar([], []))
    placed = coordinates(rows)
    shares = relevance(placed[some], table.n_categories, y[some], None)
    basis = basis_of(placed[some], table.n_categories, np.argsort(-shares, kind="stable"))
    design = Design(basis.blocks(placed[some]), table.weights[some])

    def evidence(transform: Transform) -> float:
        found = design.evidence(design.ridge(transform.learnt(y[some]), CURVE))
        return round(found + float(transform.log_slope(y[some]).mean()), 6)

    z = max(Transform.candidates(y), key=evidence).learnt(y)
    ridges = [design.ridge(z[some], CURVE)]
    coefficients = design.solve(ridges, design.gram, np.arange(len(some)), z[some])
    return z, replace(basis, coefficients=coefficients)(placed)[:, 0]


def _dots(a: Floats, b: Floats) -> Floats:
    """Of each column with its like."""
    return np.asarray(np.einsum("ij,ij->j", a, b))


def _ridges(features: Features, z: Floats, others: Floats, held: Bools, roots: Floats) -> Floats:
    """For each of the `PENALTIES`, `(n, folds)`: held rows' scores, and the others' dual weights.

    One run of Lanczos's method serves all the penalties. Whatever a line in `others` can fit is
    projected out, which leaves it unpenalised. `roots` are those of the rows' weights.
    """
    roots = roots[:, None] * ~held
    level = roots / np.linalg.norm(roots, axis=0)
    slope = roots * others[:, None]
    slope -= level * _dots(level, slope)
    slope /= np.linalg.norm(slope, axis=0) + 1e-6

    def projected(v: Floats) -> Floats:
        v = v - level * _dots(level, v)
        return np.asarray(v - slope * _dots(slope, v))

    v, before = projected(roots * z[:, None]), np.zeros(held.shape)
    length = first = np.linalg.norm(v, axis=0)
    steps = np.empty((N_STEPS, *held.shape), np.float32)
    matrices = np.zeros((held.shape[1], N_STEPS + 1, N_STEPS + 1))
    for k in range(N_STEPS):
        v = projected(v) * (length > 1e-4) / (length + 1e-300)
        duals = (roots * v).astype(np.float32)
        scores = features.times(features.transposed_times(duals))
        steps[k] = np.where(held, scores - _dots(level**2, scores), duals)
        onward = projected(roots * scores) - length * before
        matrices[:, k, k] = _dots(v, onward)
        v, before = onward - matrices[:, k, k] * v, v
        length = np.linalg.norm(v, axis=0)
        matrices[:, k, k + 1] = matrices[:, k + 1, k] = length
    systems = matrices[:, None, :-1, :-1] + PENALTIES[:, None, None] * np.eye(N_STEPS)
    mixtures = (np.linalg.inv(systems)[..., 0] * first[:, None, None]).astype(np.float32)
    return np.asarray(np.einsum("fpk,knf->pnf", mixtures, steps, optimize=True))


def _partial_correlations(scores: Floats, z: Floats, others: Floats, roots: Floats) -> Floats:
    """Of `z` with each row of `scores`, beside `others`."""
    known = np.column_stack([roots, roots * others])
    both = np.vstack([scores, z]).T * roots[:, None]
    both -= known @ np.linalg.lstsq(known, both, 1e-6)[0]
    both /= np.linalg.norm(both, axis=0) + 1e-6
    return np.asarray(both[:, -1] @ both[:, :-1])


def _folds(table: TrainingTable, time: int | None) -> Ints:
    """Texts of one time share topics that a later text does not, so they are held together."""
    n_folds = int(np.clip(FOLD_ROWS // len(table), FEWEST_FOLDS, MOST_FOLDS))
    folds = shuffle_groups(table.groups, np.random.default_rng(0)) % n_folds
    if time is not None and np.ptp(times := np.nan_to_num(table.rows[:, time])):
        folds = np.searchsorted(np.sort(times), times) * n_folds // len(table)
    return np.asarray(np.unique(folds, return_inverse=True)[1])


def _learn(
    table: TrainingTable, j: int, rest: Floats, time: int | None
) -> tuple[WordWeights, Floats]:
    """Words that foretell no more than chance would get no weight."""
    found, folds = Words.of(table.columns.texts_at(j, table.rows[:, j])), _folds(table, time)
    nothing = WordWeights(j, np.empty(0, np.int64), np.ones(1), np.zeros(1)), np.zeros(len(table))
    if not folds.any() or not np.ptp(table.y):
        return nothing
    blank = _unweighted(j, found, table.least)
    z, others = _beside_the_others(table, rest)
    held = folds[:, None] == np.arange(folds.max() + 1)
    roots = np.sqrt(table.weights / table.weights.mean())
    best, least = nothing, BY_CHANCE / np.sqrt(len(table))
    # If all texts have one length these tie, and a word is taken to add the same in any text.
    for tried in (blank.additive(found), blank):
        features = tried.features(found)
        each = _ridges(features, z, others, held, roots)
        correlations = _partial_correlations(each[:, held], z, others, roots).round(4)
        if (most := correlations.max()) >= least:
            own = each[correlations.argmax()]
            weights = features.transposed_times((own * ~held).mean(axis=1))
            middle = float(features.times(weights).mean())  # Held rows' scores are counted from it.
            best = replace(tried, weights=weights), (own[held].astype(np.float64) + middle).round(4)
            least = most + CLEARLY * (1 - most**2)
    return best


def score_texts(
    table: TrainingTable, rows: Floats, places: Ints, time: int | None = None
) -> tuple[list[WordWeights], Floats]:
    """The weights for each column of text, and all the encoded `rows` with scores in those columns.

    `places` says where each of the `rows` is in the `table`, or is -1.
    """
    if not (texts := table.columns.texts):
        return [], rows
    learnt_from = np.sort(np.random.default_rng(0).permutation(len(table))[:MOST_ROWS])
    places = np.where(np.isin(places, learnt_from), np.searchsorted(learnt_from, places), -1)
    table, read, learnt = table.take(learnt_from), rows.copy(), []
    rest = blanked(table.rows, [*texts])
    for j in texts:
        weights, rest[:, j] = _learn(table, j, rest, time)
        read[:, j] = rest[places, j]
        if (apart := places < 0).any():
            read[apart, j] = weights(Words.of(table.columns.texts_at(j, rows[apart, j])))
        read[np.isnan(rows[:, j]), j] = np.nan
        learnt.append(weights)
    return learnt, read
