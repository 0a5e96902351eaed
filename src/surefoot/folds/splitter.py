"""The folds of the user's own splitter."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import check_cv

from surefoot.arrays import Floats, Ints, Table
from surefoot.errors import InputError
from surefoot.folds.fold import Fold
from surefoot.folds.regions import RANDOM


def given_folds(
    cv: Any, X: Table, y: Floats, groups: ArrayLike | None, leaders: Ints
) -> list[Fold]:
    """The splitter divides the user's rows. Each of ours goes where its row in `leaders` does."""
    try:
        splits = list(check_cv(cv).split(X, y, groups))
    except (TypeError, ValueError) as error:
        raise InputError(f"cv could not divide the rows: {error}") from error
    folds, every = [], np.arange(len(y))
    for split in splits:
        train, held = (np.isin(leaders, every[np.asarray(side)]) for side in split)
        if (train & held).any():
            raise InputError("A fold of cv trains on a row that it also tests.")
        if held.any() and train.sum() >= 2:
            folds.append(Fold(RANDOM, np.flatnonzero(train), np.flatnonzero(held)))
    if not folds:
        raise InputError("cv has no fold with a row to test and two to train on.")
    return folds
