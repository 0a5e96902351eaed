"""How much a fitted model's predictions depend on each column."""

import numpy as np
from scipy import sparse

from surefoot.arrays import Floats, Ints, Table
from surefoot.learners.learner import Predictor
from surefoot.learners.mixing import mixed

MOST_PREDICTED, FEWEST_PAIRS, MOST_PAIRS, MOST_COLUMNS = 4000, 32, 400, 100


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
    sources = np.where(
        columns[:, None] == np.arange(rows.shape[1]), donors[:, None], places[:, None]
    )
    shuffled = np.take_along_axis(rows, sources, axis=0)
    if table is not None:  # The estimator's table lacks the exposure.
        table = mixed(table, sources[:, np.arange(rows.shape[1]) != exposure])
    try:
        centres = predictor.predict(shuffled, table).centres
    except ValueError:  # A user's estimator may refuse cells that never go together.
        return relevance
    found = predictor.transform.undo(centres).reshape(len(tried), 2, n) / predictor.transform.unit
    shares = np.zeros(len(relevance))
    shares[tried] = np.mean((found[:, 0] - found[:, 1]) ** 2, axis=1)
    return np.asarray(shares / shares.sum()) if shares.sum() > 1e-20 else relevance
