import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge

import surefoot as sf
from surefoot.saved.archive import pack, unpack
from surefoot.saved.layout import Reader

STORED = Path(__file__).parent / "version_1"
MODELS = {
    "default": sf.SurefootRegressor(time_column="sold"),
    "wrapped": sf.SurefootRegressor(
        sf.ForestRegressor(3), sparsity_test=sf.SparsityTest("mean_distance")
    ),
    "tree": sf.TreeRegressor(random_state=np.random.RandomState(0)),
    "knn": sf.KNNRegressor(metric="mahalanobis", degree=1),
    "kernel": sf.KernelRegressor(degree=1),
    "anova": sf.KernelRegressor(kernel="anova", kernel_params={}),
    "linear": sf.LinearRegressor("log(area) * town"),
    "quantile": sf.LinearQuantileRegressor("area"),
    "variance": sf.ConditionalVarianceRegressor("area"),
    "linear_variance": sf.ConditionalVarianceRegressor("area", variance="linear"),
    "given_variance": sf.ConditionalVarianceRegressor("area", variance=sf.KNNRegressor()),
}


def answers(model, X):
    found = [model.predict(X), model.predict_interval(X, 0.8), model.predict_cdf(X, [250])]
    return np.column_stack(
        [*found, model.assess(X, 0.8)["p_value"]] if hasattr(model, "assess") else found
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_is_the_same_model(name, mixed, tmp_path):
    X, y = mixed
    model = MODELS[name].fit(X[:120], y[:120])
    sf.save(model, tmp_path / "m")
    loaded = sf.load(tmp_path / "m")
    assert_array_equal(answers(loaded, X), answers(model, X))
    sf.save(loaded, tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


@pytest.mark.parametrize("name", MODELS)
def test_files_of_version_1_still_open(name):
    """These files are never made again: a later format must go on reading them."""
    stored = json.loads((STORED / "answers.json").read_text())
    found = answers(sf.load(STORED / f"{name}.surefoot"), stored["rows"])
    if name in ("default", "wrapped"):  # Their intervals are calibrated anew.
        _, lower, upper = np.array(stored[name])[:, :3].T
        assert ((lower < found[:, 0]) & (found[:, 0] < upper)).all()
    else:
        assert_allclose(found[:, :4], np.array(stored[name])[:, :4], 1e-6)
    assert_array_equal(found[:, 4:] < 0.05, np.array(stored[name])[:, 4:] < 0.05)


@given(place=st.floats(0, 1, exclude_max=True), cut=st.booleans())
def test_any_changed_byte_or_lost_end_is_refused(tmp_path_factory, place, cut):
    data, path = (
        bytearray((STORED / "tree.surefoot").read_bytes()),
        tmp_path_factory.mktemp("f") / "m",
    )
    data[int(place * len(data))] ^= 1
    path.write_bytes(data[: int(place * len(data))] if cut else data)
    with pytest.raises(sf.InputError, match=r"damaged|not a Surefoot model"):
        sf.load(path)


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("format.json", '{"format": "surefoot model", "version": 4}')
    with pytest.raises(sf.InputError, match="version 4, from a newer Surefoot"):
        sf.load(tmp_path / "m")


@pytest.mark.parametrize(
    ("name", "field", "change"),
    [
        ("tree", "child", lambda a: a * 0),
        ("tree", "child", lambda a: a + 1000),
        ("tree", "column", lambda a: a + 6),
        ("tree", "leaf_rows", lambda a: a + 1),
        ("tree", "row_bounds", lambda a: a * 2),
        ("tree", "y_", lambda a: a[1:]),
        ("knn", "places_", lambda a: a - 1),
        ("knn", "owners", lambda a: a[1:]),
        ("kernel", "of_row", lambda a: a + 1),
        ("default", "child", lambda a: a * 0),
    ],
)
def test_bad_indices_are_refused_even_under_a_fresh_checksum(tmp_path, name, field, change):
    content, arrays, version = unpack(STORED / f"{name}.surefoot")
    number = int(json.dumps(content).split(f'"{field}": {{"array": ')[1].split("}")[0])
    arrays[number] = change(arrays[number])
    pack((tmp_path / "m"), content, arrays, version)
    with pytest.raises(sf.InputError, match="damaged or was altered"):
        sf.load(tmp_path / "m")


def parts_in(node):
    if isinstance(node, dict) and "part" in node:
        yield node
    for inner in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
        yield from parts_in(inner)


@pytest.fixture(scope="module")
def of_counts(tmp_path_factory):
    """A model with lumps and an exposure; its table; and its file's contents."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("counts") / "m"
    X = rng.random((200, 4))
    y = rng.poisson(9 * X[:, 3]) * (X[:, 0] > 0.5)
    model = sf.SurefootRegressor(exposure_column=3, bounds=(0, None)).fit(X, y)
    sf.save(model, path)
    assert_array_equal(answers(sf.load(path), X), answers(model, X))
    return X, *unpack(path)[:2]


def test_the_training_table_is_stored_once(of_counts):
    X, _, arrays = of_counts
    tables = [a for a in arrays if a.ndim == 2 and np.isin(X[:, 1], a).all()]
    assert len(tables) == 1
    assert_array_equal(tables[0], X)


def test_every_field_is_needed_and_must_be_of_its_kind(of_counts):
    _, content, arrays = of_counts
    nodes = {node["part"]: node for node in parts_in(content)}
    assert len(nodes) > 20
    for node in nodes.values():
        for values in filter(None, [node["fields"], node.get("settings")]):
            whole, name = dict(values), [*values][-1]
            del values[name]
            with pytest.raises(ValueError, match=f"the field '{name}' of a .* is missing"):
                Reader(arrays)(content["model"])
            values.update(whole)
    changed = json.loads(json.dumps(content).replace('"certain": true', '"certain": null'))
    with pytest.raises(ValueError, match=r"'certain' .* wrong kind"):
        Reader(arrays)(changed["model"])


@pytest.mark.parametrize(("field", "version"), [("y_", 1), ("y_", 3), ("max_depth", 1)])
def test_a_file_with_a_field_missing_is_refused(field, version, tmp_path):
    sf.save(sf.load(STORED / "tree.surefoot"), tmp_path / "m")
    path = STORED / "tree.surefoot" if version == 1 else tmp_path / "m"
    content, arrays, _ = unpack(path)
    del content["model"]["fields"][field]
    pack((tmp_path / "m"), content, arrays, version)
    with pytest.raises(sf.InputError, match=f"damaged .* '{field}' of a TreeRegressor is missing"):
        sf.load(tmp_path / "m")


def test_a_file_can_name_only_our_classes_and_holds_no_pickle(tmp_path):
    pack((tmp_path / "m"), {"model": {"part": "Path", "fields": {}}}, [])
    with pytest.raises(sf.InputError, match="damaged or was altered: 'Path'"):
        sf.load(tmp_path / "m")
    with zipfile.ZipFile(STORED / "default.surefoot") as archive:
        kinds = {np.load(io.BytesIO(archive.read(n))).dtype.kind for n in archive.namelist()[2:]}
    assert kinds == set("biuf")


def test_what_cannot_be_saved_is_refused_and_leaves_no_file(mixed, tmp_path):
    with pytest.raises(sf.InputError, match=r"holds a Ridge .* joblib\.dump"):
        sf.save(sf.SurefootRegressor(Ridge()).fit(*mixed), tmp_path / "m")
    with pytest.raises(NotFittedError):
        sf.save(sf.TreeRegressor(), tmp_path / "m")
    assert not list(tmp_path.iterdir())
