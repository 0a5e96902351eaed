"""A fit that keeps no training row.

The model learns from the real rows, with ten or more in every leaf and behind every point. All that
would hold the rows, or a value of one, gets an outline of the table: made-up rows that lie as the
real ones do.
"""

import hashlib
import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import clone

from surefoot.arrays import Floats, Ints
from surefoot.calibration.calibration import Calibration
from surefoot.calibration.record import Record
from surefoot.calibration.segments import segment_keys
from surefoot.columns.blurring import LEAST_ROWS, blurred, cells_of, dealt_within
from surefoot.columns.bounds import Bounds
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.encoding import UNSEEN, Columns
from surefoot.columns.responses import Responses
from surefoot.columns.training import TrainingRows, TrainingTable, blanked
from surefoot.columns.transform import Transform
from surefoot.columns.vocabulary import Vocabulary
from surefoot.columns.words import Words
from surefoot.errors import InputError
from surefoot.folds.fold import shuffle_groups
from surefoot.lazy import lazy
from surefoot.learners.blend import Blend
from surefoot.learners.exposure import Exposed
from surefoot.learners.factor_levels import FactorLevels
from surefoot.learners.part import Part
from surefoot.notes import Note, NoteWarning
from surefoot.primitives.lookup import Lookup
from surefoot.relevance import relevance
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.evidence import Judged
from surefoot.sparsity.reference import Reference
from surefoot.sparsity.support import Support
from surefoot.sparsity.tails import Ranking
from surefoot.targets.censored import Censored
from surefoot.targets.fitting import Fitting, Prepared, examples_of
from surefoot.targets.target import Fitted, Target

FEWEST_ROWS, MOST_CUT_COLUMNS = 3 * LEAST_ROWS, 12
N_FOLDS, ENOUGH_RANKED = 5, 2000
RARE, OFTEN = "(rare)", 0.04  # if this share of the rows have a rare category, a new one is no news
KEPT = (
    "This model holds no training row. Its ranges may leave out a few extreme rows, a category of "
    f"fewer than {LEAST_ROWS} rows is not learnt, and the rows that a report draws are made up."
)


def without_rare_categories(columns: Columns, rows: Floats) -> tuple[Columns, Floats]:
    """Their names could identify rows. They become one category, or if few, the commonest."""
    categories, pooled, rows = [*columns.categories], [], rows.copy()
    for j in np.flatnonzero(columns.n_categories).tolist():
        counts = np.bincount(rows[~np.isnan(rows[:, j]), j].astype(np.int64))
        n_common = int(np.sum(counts >= LEAST_ROWS))
        is_pooled = not n_common or counts[n_common:].sum() >= max(LEAST_ROWS, OFTEN * len(rows))
        categories[j] = categories[j][:n_common] + [RARE] * bool(is_pooled)
        rows[rows[:, j] >= n_common, j] = n_common if is_pooled else 0
        pooled += [j] * bool(is_pooled)
    return replace(columns, categories=categories, pooled=pooled), rows


def _without_lone_cells(rows: Floats, columns: Columns) -> Floats:
    """A coefficient would tell of the few rows that alone have a category, a blank or any change.

    Those get the commonest value, or the median.
    """
    rows = rows.copy()
    for j, (x, n_categories) in enumerate(zip(rows.T, columns.n_categories, strict=True)):
        missing = np.isnan(x)
        if np.sum(~missing) < LEAST_ROWS:
            x[:] = np.nan
        if j in columns.texts or np.isnan(x).all():
            continue
        values, counts = np.unique(x[~missing], return_counts=True)
        commonest = values[counts.argmax()]
        if n_categories or counts.sum() - counts.max() < LEAST_ROWS:
            x[np.isin(x, values[counts < LEAST_ROWS])] = commonest
        if missing.sum() < LEAST_ROWS:
            x[missing] = commonest if counts.max() >= LEAST_ROWS else np.mean(x[~missing])
    return rows


def _check_enough(table: TrainingTable) -> None:
    need = "A model without its rows needs"
    if len(table) < FEWEST_ROWS:
        raise InputError(f"{need} at least {FEWEST_ROWS} distinct ones with a target.")
    if len(table) - np.unique(table.y, return_counts=True)[1].max() < LEAST_ROWS:
        raise InputError(f"{need} {LEAST_ROWS} targets that differ from the commonest.")
    if table.weights.max() > table.weights.sum() / LEAST_ROWS:
        raise InputError(f"{need} no row to have over a tenth of the weight, with its repeats.")


def _without_texts(columns: Columns, rows: Floats) -> Columns:
    """The vocabulary is that of the words which enough rows have."""
    categories, vocabularies = [*columns.categories], {}
    for j in columns.texts:
        found = Words.of(columns.texts_at(j, rows[:, j]))
        common = np.bincount(found.counts.indices, minlength=len(found.distinct)) >= LEAST_ROWS
        words = [word for word, is_common in zip(found.distinct, common, strict=True) if is_common]
        categories[j] = []
        vocabularies[j] = Vocabulary.of(Words.of(words), blurred(found.lengths).round())
    return replace(columns, categories=categories, vocabularies=vocabularies)


def _pruned(lookup: Lookup, rows: Floats) -> Lookup:
    """Without the labels that few of the `rows` have."""
    kept = np.bincount(lookup.places(rows), minlength=len(lookup.values))[:-1] >= LEAST_ROWS
    values = lookup.values[np.append(kept, True)]
    if not kept.any():
        return replace(lookup, labels=np.zeros(1, np.int64), values=values[[0, 0]])
    return replace(lookup, labels=lookup.labels[kept], values=values)


def _by_mean_and_deviation(transform: Transform) -> Transform:
    """The same function. An identity is stored by its median and its range."""
    if transform.shape != "identity":
        return transform
    mean = float(transform.undo(np.zeros(1))[0])
    return Transform("identity", mean, transform.unit * transform.spread, -1.0, 1.0)


def _common_levels(levels: FactorLevels, placed: Floats) -> FactorLevels:
    pairs = zip(levels.columns, levels.values, strict=True)
    values = [own[(placed[:, [j]] == own).sum(axis=0) >= LEAST_ROWS] for j, own in pairs]
    kept = [k for k, own in enumerate(levels.values) if len(values[k]) == len(own)]
    columns, values = [levels.columns[k] for k in kept], [values[k] for k in kept]
    return replace(levels, columns=columns, values=values, bends=levels.bends[kept])


def _blend(blend: Blend, real: Floats, outline: Floats) -> Blend:
    """With the ranges of the `outline`. The `real` rows are in the coordinates."""
    placed, axes = blend.coordinates(outline), blend.line.axes
    on_axes = axes(blend.coordinates.derived(outline))[:, axes.columns]
    with np.errstate(divide="ignore"):
        floors = 4 ** np.floor(np.log2(axes.floors) / 2)
    low, high = (np.nan_to_num(end.reduce(on_axes)) for end in (np.fmin, np.fmax))
    is_free = np.isinf(blend.low) | np.isnan(placed).all(axis=0)
    return replace(
        blend,
        line=replace(blend.line, axes=replace(axes, floors=floors, low=low, high=high)),
        offsets=replace(blend.offsets, fixed=[_pruned(own, real) for own in blend.offsets.fixed]),
        parts={
            name: replace(part, levels=_common_levels(part.levels, real))
            if isinstance(part, Part) and part.levels is not None
            else part
            for name, part in blend.parts.items()
        },
        low=np.where(is_free, -np.inf, np.fmin.reduce(placed)),
        high=np.where(is_free, np.inf, np.fmax.reduce(placed)),
    )


def _calibration(target: Target, real: Floats) -> Calibration:
    old, y = target.calibration, target.y[~np.isnan(target.y)]
    keys = segment_keys(np.column_stack([real, np.zeros((len(real), 2))]), old.noise.n_levels)
    noise, offsets = (
        replace(own, tables=[_pruned(table, keys) for table in own.tables])
        for own in (old.noise, old.offsets)
    )
    kept = (y[:, None] == old.outcomes.lumps).sum(axis=0) >= LEAST_ROWS
    means = blurred(target.record.means)
    outcomes = replace(
        old.outcomes,
        reach=np.array([means.min(), means.max()]),
        lumps=old.outcomes.lumps[kept],
        radii=old.outcomes.radii[kept],
    )
    transform = _by_mean_and_deviation(old.transform)
    return replace(old, transform=transform, noise=noise, offsets=offsets, outcomes=outcomes)


def _record(record: Record, numbers: Ints, rng: np.random.Generator) -> Record:
    """Made-up means and errors, apart from the ranks. The rows get new `numbers`."""
    cells = cells_of(record.means[:, None], LEAST_ROWS)
    errors = dealt_within(cells, blurred(record.y - record.means), rng)
    order, apart = np.argsort(numbers[record.rows], kind="stable"), rng.permutation(len(errors))
    means = blurred(record.means)
    return Record(
        rows=numbers[record.rows][order],
        folds=np.zeros(len(order), np.int64),
        groups=pd.factorize(record.groups[order])[0],
        y=(means + errors)[apart],
        means=means[apart],
        ranks=record.ranks[order],
        remote_shares=rng.permutation(record.remote_shares),
    )


class Outline(NamedTuple):
    """Row `k` stands for the real one at `positions[k]`, and shares one of the `cells` with it."""

    rows: Floats
    positions: Ints
    cells: Ints


@dataclass(frozen=True)
class Forgetting(Fitting):
    responses: Responses

    @lazy
    def _rng(self) -> np.random.Generator:
        """Only someone who has the table can repeat its draws, and so undo them."""
        digest = hashlib.sha256(np.nan_to_num(self.responses.values).tobytes()).digest()
        return np.random.default_rng([self.seed, *digest])

    @lazy
    def _counted(self) -> Prepared:
        return super().prepared(self.responses.pooled())

    @lazy
    def _outline(self) -> Outline:
        table, n_categories = self._counted.distinct.table, self.columns.n_categories
        shown = blanked(table.rows, self.roles.hidden)
        shares = relevance(shown, n_categories, table.y, self.n_jobs)
        return self._outline_of(table.positions, shares)

    def _outline_of(self, positions: Ints, shares: Floats) -> Outline:
        rows, cut = self.training.rows[positions], np.argsort(-shares)[:MOST_CUT_COLUMNS]
        shown = np.nan_to_num(blanked(rows, self.roles.hidden)[:, cut], nan=np.inf)
        cells = cells_of(rankdata(shown, axis=0) / len(rows) * shares[cut] ** 0.25, LEAST_ROWS)
        for j, (x, n_categories) in enumerate(zip(rows.T, self.columns.n_categories, strict=True)):
            if j in self.columns.texts:
                x[:] = UNSEEN
            x[:] = dealt_within(cells, x if n_categories else blurred(x), self._rng)
        return Outline(rows, positions, cells)

    def _ranking(self, test: SparsityTest, table: TrainingTable, judged: Judged) -> Ranking:
        """A real row lies nearer to an outline that it shaped, so each is held against another."""
        folds = shuffle_groups(judged.groups, np.random.default_rng(self.seed)) % N_FOLDS
        scores = np.full(len(folds), np.nan)
        for fold in np.unique(folds):
            rest = folds != fold
            if np.isfinite(scores).sum() >= ENOUGH_RANKED or rest.sum() < LEAST_ROWS:
                continue
            rows, every = (
                self._outline_of(table.positions[rest], test.relevance_).rows,
                np.arange(rest.sum()),
            )
            reference = replace(test.reference_, table=rows, all_groups=every, used=every)
            own = Judged(*(values[rest] for values in judged))
            with warnings.catch_warnings(action="ignore"):  # The whole test has said as much.
                other = clone(test).fit_encoded(
                    test.columns_, reference, own.weights, test.relevance_, None, None, own
                )
            scores[~rest] = other.test_encoded(judged.rows[~rest], self.n_jobs).scores.max(axis=1)
        known = np.isfinite(scores)
        return Ranking.learn(scores[known], judged.groups[known], judged.weights[known])

    @lazy
    def _standing_in(self) -> Floats:
        """For each of the user's rows."""
        return self._outline.rows[self._counted.distinct.places]

    def prepared(self, y: Floats) -> Prepared:
        """Left-out rows are held against the outline, as new ones will be."""
        found = super().prepared(y)
        _check_enough(table := found.distinct.table)
        table = replace(table, rows=_without_lone_cells(table.rows, self.columns), least=LEAST_ROWS)
        distinct = found.distinct._replace(table=table)
        reference = replace(found.reference, table=self._standing_in)
        return found._replace(distinct=distinct, reference=reference)

    def _coordinates(self, table: TrainingTable) -> Coordinates:
        rows = self._standing_in[table.positions]
        for j in [*self.columns.texts, *filter(lambda j: j is not None, [self.roles.exposure])]:
            rows[:, j] = blurred(table.rows[:, j])
        return super()._coordinates(replace(table, rows=rows))

    def limits(self, prepared: Prepared) -> Bounds:
        """A guessed limit other than 0, 1 or 100 is a value that rows have, so enough must."""
        found, y = super().limits(prepared), prepared.distinct.table.y
        counts = [
            np.sum(y == own) for own in (found.low, found.high) if abs(own) not in (0, 1, 100)
        ]
        if found.certain or not any(0 < count < LEAST_ROWS for count in counts):
            return found
        return Bounds.of_sign(y, self.allow_negative)

    def _target(self, target: Target, reference: Reference, order: Ints, numbers: Ints) -> Target:
        outline, rng, blend = self._outline, self._rng, target.inner
        assert isinstance(blend, Blend)
        given = np.where(np.isnan(target.y), np.nan, target.given)[outline.positions]
        given = dealt_within(outline.cells, blurred(given), rng)[order]
        used, sides = np.flatnonzero(~np.isnan(given)), np.unique(target.censored.marks)
        marked = used[np.argsort(given[used])[len(used) // 2 :][: len(sides)]]
        rows = blanked(self.training.rows[target.support.reference.used], [self.roles.exposure])
        real = blend.coordinates(rows)
        made_up = blanked(outline.rows, [self.roles.exposure])
        for weights in target.reader.words:
            scores = weights(
                Words.of(self.columns.texts_at(weights.column, rows[:, weights.column]))
            )
            made_up[:, weights.column] = np.resize(blurred(scores), len(made_up))
        predictor: Blend | Exposed = _blend(blend, real, made_up.copy())
        if isinstance(exposed := target.predictor, Exposed):
            transform = _by_mean_and_deviation(exposed.transform)
            predictor = replace(exposed, rate=predictor, transform=transform)
        return replace(
            target,
            given=given,
            slips=used[:0],
            support=Support.learn(replace(reference, used=used), target.support.relevance),
            predictor=predictor,
            calibration=_calibration(target, real),
            record=_record(target.record, numbers, rng),
            by_block=target.by_block and _record(target.by_block, numbers, rng),
            examples=examples_of(used, given[used]),
            censored=Censored(marked, sides, given[marked]),
            kept_dependence=target.dependence(self.training.rows, self.columns),
        )

    def _fitted(self, targets: list[Target], prepared: Prepared, notes: list[Note]) -> Fitted:
        """A note that names values or rows is given as a warning, and not kept."""
        table, n = prepared.distinct.table, len(self._outline.rows)
        order, every = self._rng.permutation(n), np.arange(n)
        numbers = self._rng.permutation(n)[self._counted.distinct.places]
        reference = replace(
            prepared.reference,
            table=self._outline.rows[order],
            all_groups=every,
            used=every,
            n_fitted=n,
            is_made_up=True,
        )
        columns = _without_texts(self.columns, table.rows)
        rows = columns.encode(self.X)[table.positions]
        judged = Judged(rows, prepared.reference.groups, table.weights)
        kept = [self._target(own, reference, order, numbers) for own in targets]
        shares = np.mean([own.support.relevance for own in kept], axis=0)
        distance = kept[0].support.distance if len(kept) == 1 else None
        test = self.test.fit_encoded(columns, reference, np.ones(n), shares, None, distance, judged)
        test.evidence_.left_out = self._ranking(test, table, judged)
        for note in notes:
            if note.kind in ("slips", "suspects"):
                warnings.warn(str(note), NoteWarning, stacklevel=5)
        notes = [note for note in notes if note.kind not in ("slips", "suspects", "censored")]
        for old, new in zip(targets, kept, strict=True):
            name = old.name if len(kept) > 1 else None
            notes += [
                replace(note, target=name)
                for note in old.censored.notes(old.given, new.known_range)
            ]
        for j in columns.pooled:
            n_rare = int(np.sum(table.rows[:, j] == len(columns.categories[j]) - 1))
            text = f"In {columns.names[j]!r}, {n_rare:,} rows' rare categories count as one."
            notes.append(Note("rows", text))
        training = TrainingRows(reference.table, None, None, every, [0], [False])
        return Fitted(training, kept, test, [*notes, Note("rows", KEPT)])
