"""Free text: how it is found, what its words add, and when it is flagged."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import surefoot as sf
from surefoot.answers.contributions import Contributions
from surefoot.columns.words import Words, is_free_text
from surefoot.learners.word_ridge import PENALTIES, _ridges, _unweighted

FILLERS = [
    "the",
    "a",
    "flat",
    "house",
    "with",
    "near",
    "and",
    "room",
    "street",
    "view",
    "kitchen",
    "small",
    "large",
    "old",
    "new",
]
GERMAN = "gemütliche Wohnung zwischen Bahnhof und Fußgängerzone, frühestens März verfügbar"


def flats(n, seed, words=(*FILLERS, "penthouse", "mouldy"), space=" "):
    """The last two words add 30 and take off 20. The noise is 3."""
    rng = np.random.default_rng(seed)
    drawn = np.array([rng.choice(len(words), 6, replace=False) for _ in range(n)])
    effects = np.append(np.zeros(len(words) - 2), [30, -20])[drawn].sum(axis=1)
    texts = [space.join(words[k] for k in own) for own in drawn]
    X = pd.DataFrame({"area": rng.uniform(0, 20, n), "advert": texts})
    return X, 100 + X["area"] + effects + rng.normal(0, 3, n)


@pytest.fixture(scope="module")
def model():
    return sf.SurefootRegressor().fit(*flats(500, 0))


def test_words_bring_the_error_near_the_noise_and_the_intervals_hold(model):
    X, y = flats(1000, 1)
    found = model.assess(X)
    assert np.std(y - found.prediction) < 4.5 < 15 < y.std()
    assert 0.86 < y.between(found.lower, found.upper).mean() < 0.95
    assert found.flagged.mean() < 0.08
    assert (found.reason[~found.flagged] == "").all()
    assert model.feature_importances_[1] > 0.8
    assert "'advert' is read as free text." in model.notes_


@pytest.mark.parametrize(
    "words",
    [
        "安静 明亮 房间 靠近 车站 厨房 街道 小区 楼层 朝南 阳台 装修 豪华 漏水",
        "ห้อง ใกล้ ถนน ครัว เล็ก ใหญ่ เก่า ใหม่ สวน รถไฟ ตลาด วัด หรูหรา น้ำท่วม",
    ],
    ids=["Chinese", "Thai"],
)
def test_a_script_without_spaces(words):
    model = sf.SurefootRegressor().fit(*flats(300, 0, words.split(), ""))
    X, y = flats(300, 1, words.split(), "")
    assert np.std(y - model.predict(X)) < y.std() / 3


def test_strange_text_is_flagged_and_widened_and_only_a_few_words_are_quoted(model):
    X, y = flats(200, 2)
    usual = model.assess(X)
    for strange in (GERMAN * 20, "xq zzvkw plrtk ghjx", "安静明亮的房间", None):
        found = model.assess(X.assign(advert=strange))
        assert found.flagged.all()
        assert found.reason.str.startswith("advert is").all()
        assert found.reason.str.len().max() < 250
        assert (found.upper - found.lower).mean() > 2 * (usual.upper - usual.lower).mean()
        assert y.between(found.lower, found.upper).mean() > 0.75


def test_idle_text_is_not_flagged_and_moves_nothing():
    X, _ = flats(300, 0)
    model = sf.SurefootRegressor().fit(X, X["area"] + np.random.default_rng(1).normal(size=300))
    usual, found = model.assess(X[:100]), model.assess(X[:100].assign(advert=GERMAN))
    pd.testing.assert_frame_equal(usual, found)


def test_one_contribution_quotes_the_word_that_counted(model):
    X = pd.DataFrame({"area": 10, "advert": ["The old penthouse with a view", "a mouldy old room"]})
    table = model.contributions(X)
    np.testing.assert_allclose(table.sum(axis=1), model.predict(X))
    assert table["advert"][0] > 15 and table["advert"][1] < -15
    why, new = Contributions(model.targets_[0], model.sparsity_test_, None), model.new_rows(X)
    first, second = why.words(new, *why(new))
    assert "advert with 'penthouse'" in first and "advert with 'mouldy'" in second
    assert model.comparables(X)["advert"][0].str.contains("penthouse").all()


def test_an_update_teaches_the_flag_new_words_and_counts_each_row_once():
    X, y = flats(200, 0)
    model = sf.SurefootRegressor().fit(X, y).update(X[:50], y[:50])
    assert len(model.labels_) == 200
    more, outcomes = flats(60, 3, GERMAN.split())
    assert model.assess(more).flagged.all()
    later = flats(60, 4, GERMAN.split())[0]
    assert model.update(more, outcomes).assess(later).flagged.mean() < 0.2


def test_copies_of_a_text_within_a_group_do_not_flatter_the_intervals():
    rng, words = np.random.default_rng(0), [f"{a}{b}" for a in FILLERS for b in FILLERS]
    X, groups = flats(120, 0, words)[0].iloc[np.arange(360) // 3], np.arange(360) // 3
    y = rng.normal(size=120)[groups] + rng.normal(0, 0.1, 360)
    model = sf.SurefootRegressor(text_columns=["advert"]).fit(X.assign(area=y * 0), y, groups)
    ends = model.predict_interval(flats(500, 1, words)[0].assign(area=0))
    assert sf.interval_coverage(rng.normal(size=500), ends) > 0.8


def test_each_target_has_its_own_weights():
    X, y = flats(300, 0)
    views = 10 * X["advert"].str.contains("view") + np.random.default_rng(5).normal(size=300)
    model = sf.SurefootRegressor().fit(X, pd.DataFrame({"y": y, "views": views}))
    new, truth = flats(200, 1)
    found = model.predict(new)
    assert np.std(found[:, 0] - truth) < 6
    assert np.std(found[:, 1] - 10 * new["advert"].str.contains("view")) < 1.5


def test_a_pipeline_gets_the_text_and_one_of_our_regressors_its_score():
    column = FunctionTransformer(lambda X: X["advert"])
    new, y = flats(200, 1)
    for own in (make_pipeline(column, CountVectorizer(), Ridge()), sf.LinearRegressor()):
        model = sf.SurefootRegressor(own).fit(*flats(200, 0))
        assert np.std(y - model.predict(new)) < 8
        np.testing.assert_allclose(model.contributions(new[:3]).sum(axis=1), model.predict(new[:3]))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([f"A{k:05}" for k in range(100)], False),
        ([f"house {k}" for k in range(100)], False),
        (["New York", "Los Angeles"] * 50, False),
        ([f"{a} {b}" for a in FILLERS for b in FILLERS] * 4, False),
        ([f"{a} {b}" for a in FILLERS for b in FILLERS], True),
    ],
)
def test_what_counts_as_free_text(cells, expected):
    assert is_free_text(pa.array(cells)) == expected


def test_the_penalised_scores_are_those_of_a_plain_ridge():
    X, y = flats(40, 0)
    found, z, others = Words.of(X["advert"]), y.to_numpy() / 20, X["area"].to_numpy()
    blank = _unweighted(1, found)
    features = blank.features(found)
    A = features.times(np.eye(len(blank.weights)))
    held, weights = np.arange(40)[:, None] < 10, np.linspace(0.5, 2, 40)
    ours = _ridges(features, z, others, held, np.sqrt(weights))
    for k in (0, 8, 16):
        both = np.column_stack([A, 1e4 * others])  # So large a column is hardly penalised.
        ridge = Ridge(PENALTIES[k], solver="svd").fit(both[10:], z[10:], weights[10:])
        theirs = A[:10] @ ridge.coef_[:-1]
        np.testing.assert_allclose(np.diff(ours[k, :10, 0]), np.diff(theirs), atol=2e-3)


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_any_text_is_answered_and_alike_alone_and_in_a_batch(model, texts):
    X = pd.DataFrame({"area": 10.0, "advert": texts})
    found = model.assess(X)
    assert np.isfinite(found.iloc[:, :4]).all(axis=None)
    pd.testing.assert_frame_equal(model.assess(X[:1]), found[:1])
