"""All that the stages see of some rows. New rows and left-out rows are described alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from surefoot.arrays import Floats, Ints
from surefoot.columns.coordinates import Coordinates
from surefoot.columns.training import blanked
from surefoot.forecasts.curves import LEVELS
from surefoot.lazy import lazy
from surefoot.learners.learner import Disagreement, Prediction
from surefoot.roles.column_roles import ColumnRoles
from surefoot.sparsity.support import Support
from surefoot.terms import DIRECT, DOUBT, NOISE, RELATIVE, Term, Terms


@dataclass(frozen=True)
class Cases:
    """`inputs` is what trees see: the row, its centre and its exposure.

    `centres`, `means` and `quantiles` are the predictor's, as in `Prediction`.
    """

    inputs: Floats
    exposures: Floats
    centres: Floats
    means: Floats | None
    quantiles: Floats | None
    terms: Terms

    @classmethod
    def joined(cls, each: list["Cases"]) -> "Cases":
        def join(name: str) -> Floats:
            return np.concatenate([getattr(cases, name) for cases in each])

        terms = {
            name: term._replace(values=np.concatenate([cases.terms[name].values for cases in each]))
            for name, term in each[0].terms.items()
        }
        means = None if each[0].means is None else join("means")
        quantiles = None if each[0].quantiles is None else join("quantiles")
        return cls(join("inputs"), join("exposures"), join("centres"), means, quantiles, terms)


def _disagreement_terms(found: Disagreement, gaps: Floats) -> Terms:
    """Parts also disagree where rows are plenty and settle the matter, so it counts only in a gap.

    The constants were tuned on the carved main tables and on tables drawn by lot.
    """
    in_a_gap = gaps**2 / (gaps**2 + 0.05)
    return {
        "parts disagree": Term(in_a_gap * found.among_parts, 0.6, DIRECT),
        "line disagrees": Term(in_a_gap * found.with_line, 0.5, DIRECT),
        "trend followed": Term(found.beyond_range, 0.25, DIRECT),
    }


@dataclass(frozen=True)
class Describer:
    """It describes rows as a model sees them that learnt from the rows of `support`."""

    coordinates: Coordinates
    roles: ColumnRoles
    support: Support
    importances: Floats

    def among(self, used: Ints) -> "Describer":
        return replace(self, support=self.support.among(used))

    @property
    def n_levels(self) -> Ints:
        """The number of categories of each of the `inputs`."""
        return np.append(self.coordinates.n_levels, [0, 0])

    @lazy
    def _role_terms(self) -> list[Callable[[Floats], Terms]]:
        reference = self.support.reference
        return [role.terms(reference.table, reference.used) for role in self.roles]

    def __call__(
        self,
        rows: Floats,
        prediction: Prediction,
        nearest: Floats | None = None,
        unmet: Floats | float = 0.0,
    ) -> Cases:
        """`rows` are encoded. `nearest` and `unmet` are as for `Support.terms`."""
        exposures = self.roles.exposures(rows)
        terms = self.support.terms(rows, self.importances, nearest, unmet)
        for role_terms in self._role_terms:
            terms |= role_terms(rows)
        terms |= prediction.terms or {}
        if prediction.disagreement is not None:
            terms |= _disagreement_terms(prediction.disagreement, terms["gap"].values)
        if prediction.variances is not None:
            variances = prediction.variances()
            terms["own variance"] = Term(variances, 0.9, DOUBT)
            terms["own deviation"] = Term(np.sqrt(variances), 0.6, RELATIVE)
        quantiles = None if prediction.quantiles is None else prediction.quantiles()
        if quantiles is not None:
            low, high = quantiles[:, np.searchsorted(LEVELS, [0.1, 0.9])].T
            of_rate = np.divide(high - low, exposures, out=0 * low, where=exposures > 0)
            terms["own width"] = Term(of_rate**2, 0.5, NOISE)
        placed = self.coordinates.pooled(self.coordinates(rows))
        seen = blanked(placed, self.roles.hidden)
        inputs = np.column_stack([seen, prediction.centres.round(4), exposures])
        return Cases(inputs, exposures, prediction.centres, prediction.means, quantiles, terms)
