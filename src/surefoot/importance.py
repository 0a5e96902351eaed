"""How much a fitted model's predictions depend on each column."""

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.learners.learner import Predictor

MOST_PREDICTED, FEWEST_PAIRS, MOST_PAIRS, MOST_COLUMNS = 4000, 32, 400, 100


def _with_donated(table: Table, places: Ints, donors: Ints, columns: Ints) -> Table:
    """The rows at `places`, in the same kind of table. Each has one cell from its donor."""
    sources = {j: np.where(columns == j, donors, places) for j in set(columns.tolist()) - {-1}}
    if isinstance(table, np.ndarray):
        donated = columns[:, None] == np.arange(table.shape[1])
        return np.where(donated, table[donors], table[places])
    if isinstance(table, pd.DataFrame):  # Its columns need not have names, as narwhals wants.
        found = table.iloc[places].reset_index(drop=True)
        for j, rows in sources.items():
            found.isetitem(j, table.iloc[rows, j].reset_index(drop=True))
        return found
    frame = nw.from_native(table, eager_only=True)
    return frame[places].with_columns(frame[:, j][rows] for j, rows in sources.items()).to_native()


def importances(
    predictor: Predictor,
    rows: Floats,
    table: Table | None,
    used: Ints,
    relevance: Floats,
    exposure: int | None,
) -> Floats:
    """Shares of the squared change in the prediction when a column is shuffled (Jansen 1999).

    `table` is the predictor's `own_table` for the encoded `rows`, of which some are `used`. Two
    shuffles are compared with each other and not with the row as it was, as a model that has
    learnt a row's noise forgets it whichever column is changed.
    """
    if sparse.issparse(table):
        return relevance
    tried = np.argsort(-relevance, kind="stable")[:MOST_COLUMNS]
    n = int(np.clip(MOST_PREDICTED // (2 * len(tried)), FEWEST_PAIRS, MOST_PAIRS))
    rng, columns = np.random.default_rng(0), np.repeat(tried, 2 * n)
    own, first, second = (np.resize(rng.permutation(used), n) for _ in range(3))
    places, donors = np.tile(own, 2 * len(tried)), np.tile(np.append(first, second), len(tried))
    shuffled = rows[places]
    shuffled[np.arange(len(places)), columns] = rows[donors, columns]
    if table is not None:
        if exposure is not None:  # The estimator's table lacks that column.
            columns = np.where(columns == exposure, -1, columns - (columns > exposure))
        table = _with_donated(table, places, donors, columns)
    try:
        centres = predictor.predict(shuffled, table).centres
    except ValueError:  # A user's estimator may refuse cells that never go together.
        return relevance
    found = predictor.transform.undo(centres).reshape(len(tried), 2, n) / predictor.transform.unit
    shares = np.zeros(len(relevance))
    shares[tried] = np.mean((found[:, 0] - found[:, 1]) ** 2, axis=1)
    return np.asarray(shares / shares.sum()) if shares.sum() > 1e-20 else relevance
