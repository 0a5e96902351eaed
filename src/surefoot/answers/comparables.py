"""The training rows that are most like each new one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surefoot.arrays import Floats, Ints, Table
from surefoot.columns.responses import Labels
from surefoot.errors import InputError
from surefoot.estimator import row_labels, whole_number
from surefoot.sparsity.distance import Distance
from surefoot.sparsity.estimator import SparsityTest
from surefoot.sparsity.lookup import Lookup
from surefoot.targets.target import Target
from surefoot.wording import free_prefix

MOST_COMPARABLES = 100
LEAST_FOR_TIME = 0.05  # of the greatest relevance: among equals, the nearest in time comes first


class Comparables:
    """Columns count by how much the predictions depend on them. An exposure does not count.

    Two texts are as alike as what they say of the first target.
    """

    def __init__(self, targets: list[Target], test: SparsityTest, labels: Labels) -> None:
        test.check_has_rows("comparables")
        self.targets, self.columns, self.labels = targets, test.columns_, labels
        roles, reference = targets[0].roles, test.reference_
        shares = np.mean([target.importances for target in targets], axis=0) + test.relevance_
        hidden = [roles.exposure]
        if (j := roles.time) is not None:
            shares[j] = max(shares[j], LEAST_FOR_TIME * shares.max())
            hidden += [j] * bool(np.isnan(reference.table[:, j]).all())
        shares[reference.located] = shares[reference.located].sum() / 2
        self.table_as_given = table = reference.table
        if self.columns.texts:
            table = targets[0].reader.scored(table, self.columns.decode(table))
        self.shares, reference = shares, replace(reference, table=table, hidden=hidden)
        self.lookup = Lookup(Distance.learn(reference, 1, True, shares), reference)

    def find(self, X: Table, n: int) -> tuple[Floats, Ints]:
        """Distances and positions in the training table, nearest first."""
        if whole_number(n, "n") > MOST_COMPARABLES:
            raise InputError(f"A row can have at most {MOST_COMPARABLES} comparables, not {n:,}.")
        table = pd.DataFrame(self.columns.select(X), copy=False)
        return self.lookup(self.targets[0].reader.scored(self.columns.encode(X), table), n)

    def labels_at(self, positions: Ints) -> list[object]:
        if isinstance(self.labels, np.ndarray):
            return list(self.labels[positions].tolist())
        return [self.labels[i] for i in positions]

    def table(self, X: Table, n: int) -> pd.DataFrame:
        distances, found = self.find(X, n)
        positions = found.ravel()
        ours = pd.DataFrame(
            {
                "rank": np.tile(np.arange(1, found.shape[1] + 1), len(found)),
                "label": self.labels_at(positions),
                "distance": distances.ravel(),
            }
        )
        values = self.columns.decode(self.table_as_given[positions])
        targets = pd.DataFrame(
            {target.name: target.censored.spelt(target.given, positions) for target in self.targets}
        )
        targets = targets.add_prefix(free_prefix([*targets], [*values]))
        ours = ours.add_prefix(free_prefix([*ours], [*targets, *values]))
        index = row_labels(X, len(found)).repeat(found.shape[1])
        return pd.concat([ours, targets, values], axis=1).set_axis(index)
