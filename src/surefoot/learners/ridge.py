"""Ridge regression with one penalty for each group of features, chosen by the evidence."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from surefoot.arrays import Bools, Floats, Ints
from surefoot.engine.cholesky import cholesky, whitening

N_UPDATES = 6
# A weak prior keeps each penalty off zero and infinity, where small tables overfit.
PRIOR_WEIGHT, PRIOR_PENALTY = 0.1, 100


@dataclass
class Ridge:
    """Penalties for the first `len(penalties)` features, and the log evidence for them."""

    penalties: Floats
    evidence: float

    @classmethod
    def tune(
        cls,
        gram: Floats,
        moments: Floats,
        squares: float,
        groups: Ints,
        start: "Ridge | None" = None,
    ) -> "Ridge":
        """By the updates of MacKay (1992), for the first `len(groups)` features.

        `squares` is the sum of the squared targets. The first feature is the intercept.
        """
        n, m = gram[0, 0], len(groups)
        gram, moments = gram[:m, :m], moments[:m]
        sizes = np.bincount(groups, np.diag(gram)) / n + 1e-12
        penalties = (2 * sizes)[groups]
        if start is not None:
            penalties[: len(start.penalties)] = start.penalties
        for update in range(N_UPDATES + 1):
            penalties[0] = 1e-6  # the intercept
            root = np.tril(
                whitening(cholesky(gram.copy(), penalties))
            )  # The inverse is root' root.
            coefficients = root @ moments @ root
            noise = max(float(squares - coefficients @ moments) / n, 1e-10)
            if update < N_UPDATES:
                used = (
                    np.bincount(groups, 1 - penalties * np.einsum("ij,ij->j", root, root))
                    + PRIOR_WEIGHT
                )
                explained = np.bincount(groups, coefficients**2) / noise
                ratios = used / (explained + PRIOR_WEIGHT / (PRIOR_PENALTY * sizes))
                penalties = np.maximum(ratios, 1e-7 * n * sizes)[groups]
        log_determinant = -2 * np.log(np.diag(root)).sum() - np.log(penalties).sum()
        return cls(penalties, float(-(n * np.log(noise) + log_determinant) / 2))

    def solve(self, gram: Floats, moments: Floats) -> Floats:
        """Coefficients for all the features, zero for those beyond our own."""
        m, coefficients = len(self.penalties), np.zeros(len(moments))
        coefficients[:m] = np.linalg.solve(gram[:m, :m] + np.diag(self.penalties), moments[:m])
        return coefficients


class Design:
    """The features of some rows, from `blocks` that each have a tier and share one penalty."""

    def __init__(self, blocks: list[tuple[int, Floats]], weights: Floats) -> None:
        tiers, features = zip(*blocks, strict=True)
        self.features = np.hstack(features)
        self.groups = np.repeat(range(len(blocks)), [own.shape[1] for own in features])
        self.tiers = np.array(tiers)[self.groups]
        self._weigh(weights)

    def _weigh(self, weights: Floats) -> None:
        # They sum to Kish's effective number of rows, which is all that the evidence may count.
        self.weights = weights * (weights.sum() / (weights @ weights))
        self.gram = self._gram(slice(None))

    def reweighted(self, weights: Floats) -> "Design":
        found = copy(self)
        found._weigh(weights)
        return found

    def _gram(self, rows: slice | Bools) -> Floats:
        weighted = self.features[rows] * np.sqrt(self.weights[rows, None])
        return np.asarray(weighted.T @ weighted)

    def ridge(self, z: Floats, tier: int, start: Ridge | None = None) -> Ridge:
        weighted = self.weights * z
        groups = self.groups[self.tiers <= tier]
        return Ridge.tune(self.gram, self.features.T @ weighted, weighted @ z, groups, start)

    def from_both_ends(self, z: Floats, tier: int) -> Ridge:
        """An exact difference of two similar columns is found only from nearly no penalty."""
        slight = Ridge(np.full(np.count_nonzero(self.tiers <= tier), 1e-3), 0.0)
        usual, exact = self.ridge(z, tier), self.ridge(z, tier, slight)
        return exact if exact.evidence > usual.evidence + 1 else usual

    def evidence(self, ridge: Ridge) -> float:
        """Its log evidence for each row."""
        return ridge.evidence / float(self.weights.sum()) - 0.5  # for the misfit

    def gram_of(self, places: Ints) -> Floats:
        kept = np.isin(np.arange(len(self.weights)), places)
        return self._gram(kept) if 2 * len(places) < len(kept) else self.gram - self._gram(~kept)

    def solve(self, ridges: list[Ridge], gram: Floats, places: Ints, z: Floats) -> Floats:
        """Coefficients for the rows at `places`, given their `gram_of` and their targets."""
        moments = np.bincount(places, self.weights[places] * z, len(self.weights)) @ self.features
        return np.column_stack([ridge.solve(gram, moments) for ridge in ridges])
