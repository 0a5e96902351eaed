"""The design matrix of a formula."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from surefoot.arrays import Floats
from surefoot.columns.encoding import Columns
from surefoot.columns.factors import Factor
from surefoot.columns.formula import Term, Tree, spell, terms_of
from surefoot.errors import InputError
from surefoot.stored import stored

INTERCEPT = "Intercept"
MOST_LEVELS = 100  # without a formula, rarer categories share one coefficient
MOST_COLUMNS, MOST_CELLS = 5_000, 500_000_000
MOST_CENTRED = 8  # a product of k centred numbers expands into 2^k terms

Part = list[int]  # a factor, and which row of its values


def _as_power(tree: Tree) -> tuple[Tree, int]:
    """`I(x^3)` as `x` three times, so that it can be centred like an interaction."""
    match tree:
        case ["I", ["^", ["name", _] as base, ["number", 2 | 3 | 4 | 5 | 6 as power]]]:
            return base, int(power)
    return tree, 1


def _key(parts: list[Part]) -> tuple[tuple[int, ...], ...]:
    return tuple(sorted(map(tuple, parts)))


@stored("design")
@dataclass
class Design:
    """Each column is a product of `parts`.

    Numbers are centred before they are multiplied wherever that spans the same space, so a large
    offset costs no accuracy. `uncentre @ b` gives the coefficients of the columns as written.
    """

    factors: list[Factor]
    parts: list[list[Part]]
    names: list[str]
    centred: list[bool]
    uncentre: Floats

    @classmethod
    def learn(
        cls, formula: str | None, columns: Columns, rows: Floats, weights: Floats
    ) -> "Design":
        terms = terms_of(formula, columns.names)
        trees = {repr(_as_power(tree)[0]): _as_power(tree)[0] for term in terms for tree in term}
        if not weights.all():
            rows, weights = rows[weights > 0], weights[weights > 0]
        most = MOST_LEVELS if formula is None else np.inf
        factors = [Factor.learn(tree, columns, rows, weights, most) for tree in trees.values()]
        design = cls(factors, [], [], [], np.empty(0))
        spanned: set[frozenset[str]] = set()
        for term in terms:
            design._add(term, list(trees), spanned, min(MOST_COLUMNS, MOST_CELLS // len(rows)))
        for f, factor in enumerate(factors):
            if factor.has_missing:
                design.parts.append([[f, 1]])
                design.names.append(f"{spell(factor.tree)}[missing]")
        design._centre()
        return design

    def _add(self, term: Term, keys: list[str], spanned: set[frozenset[str]], most: int) -> None:
        choices = []
        for tree in term:
            base, power = _as_power(tree)
            f = keys.index(repr(base))
            labels = self.factors[f].labels
            if not labels:
                choices.append([(spell(tree), [[f, 0]] * power)])
                continue
            if power > 1:
                raise InputError(f"{spell(tree)} needs numbers, but {base[1]!r} holds categories.")
            # R's rule: the baseline is left out if the term without this factor is in the model.
            rest = frozenset(map(repr, term)) - {repr(tree)}
            levels = range(rest in spanned, len(labels))
            choices.append([(f"{spell(tree)}[{labels[k]}]", [[f, k]]) for k in levels])
            spanned.add(rest)
        spanned.add(frozenset(map(repr, term)))
        if len(self.parts) + math.prod(map(len, choices)) > most:
            raise InputError(
                f"With {':'.join(map(spell, term))} the model has more than {most:,} coefficients, "
                "the limit for this many rows. Leave out columns that have many categories."
            )
        for backwards in product(*reversed(choices)):
            self.names.append(":".join(name for name, _ in reversed(backwards)) or INTERCEPT)
            self.parts.append([part for _, parts in backwards for part in parts])

    def _offset(self, part: Part) -> float:
        factor = self.factors[part[0]]
        return 0.0 if factor.levels or part[1] else float(factor.means[0])

    def _centre(self) -> None:
        self.uncentre = np.eye(len(self.parts))
        earlier: dict[tuple[tuple[int, ...], ...], int] = {}
        for k, parts in enumerate(self.parts):
            # (a - c)(b - d) = ab - da - cb + cd, if a, b and the intercept are columns too.
            pieces: list[tuple[list[Part], float]] = [([], 1.0)]
            for part in parts[:MOST_CENTRED]:
                offset = self._offset(part)
                without = [(kept, -offset * size) for kept, size in pieces if offset]
                pieces = [([*kept, part], size) for kept, size in pieces] + without
            possible = all(_key(kept) in earlier for kept, _ in pieces[1:])
            self.centred.append(possible and len(parts) <= MOST_CENTRED)
            for kept, size in pieces[1:] if self.centred[k] else ():
                self.uncentre[earlier[_key(kept)], k] += size
            earlier.setdefault(_key(parts), k)

    def matrix(self, columns: Columns, rows: Floats) -> Floats:
        """The centred design, `(n, m)`, stored by column."""
        values = [factor.values(columns, rows) for factor in self.factors]
        matrix = np.ones((len(self.parts), len(rows)))
        for column, parts, centred in zip(matrix, self.parts, self.centred, strict=True):
            for part in parts:
                column *= values[part[0]][part[1]] - centred * self._offset(part)
        if not np.isfinite(np.einsum("ij,ij", matrix, matrix)):
            raise InputError("The terms of the formula are too large to square. Use larger units.")
        return matrix.T

    def exact_fit_error(self) -> InputError:
        return InputError(
            f"{len(self.names):,} coefficients fit the training rows exactly, so the noise is "
            "unknown. Use fewer columns, or more rows."
        )

    def split(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The intercept and the other coefficients as written, from centred ones `(..., m)`."""
        written = coefficients @ self.uncentre.T
        if self.parts[0]:
            return np.zeros(written.shape[:-1]), written
        return written[..., 0], written[..., 1:]
