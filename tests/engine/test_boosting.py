import lightgbm
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from surefoot.engine.boosting import PATIENCE, boost, copy_trees
from surefoot.saved.checks import check_indices


@given(seed=st.integers(0, 999), n=st.sampled_from([5, 60, 900]), k=st.sampled_from([3, 8, 33, 60]))
def test_copied_trees_predict_as_lightgbm_does(seed, n, k):
    rng = np.random.default_rng(seed)

    def draw(n, missing):
        rows = np.column_stack([rng.normal(size=(n, 2)), rng.integers([k, 4], size=(n, 2))])
        return np.where(rng.random(rows.shape) < missing, np.nan, rows)

    rows, new = draw(n, [0, 0.2, 0.1, 0]), draw(300, 0.2)
    new[:20, 2] = -1  # unseen
    y = np.nan_to_num(rows[:, 0] * np.sin(rows[:, 2]) + rows[:, 1] + rows[:, 3] % 2, nan=3)
    settings = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": 3, "min_data_per_group": 3}
    table = lightgbm.Dataset(rows, y, categorical_feature=[2, 3])
    model = lightgbm.train(settings | {"cat_smooth": 1}, table, 12)
    trees = copy_trees(model.model_to_string(), np.array([0, 0, k, 4]))
    check_indices([trees])
    assert_allclose(trees.total(new), model.predict(new, num_threads=1), atol=1e-12)


def test_boosting_runs_for_as_long_as_it_helps():
    rng = np.random.default_rng(0)
    rows, noise = rng.random((3000, 2)), rng.normal(size=3000)
    settings, watched = {"num_iterations": 300, "num_leaves": 4}, np.arange(3000) < 300
    on_noise, on_detail = (
        boost(rows, np.zeros(2, np.int64), y, np.ones(3000), watched, settings)
        for y in (noise, np.sin(40 * rows[:, 0]) + np.sin(40 * rows[:, 1]))
    )
    assert len(on_noise) <= 2 * PATIENCE
    assert len(on_detail) == 300
