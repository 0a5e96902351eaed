"""Rows as dictionaries, progress, and a model behind MLflow's own server on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import surefoot as sf

ROW = {"area": 120, "town": "York", "sold": "2021-03-04", "garden": True}


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "area": rng.uniform(40, 200, 150),
            "town": rng.choice(["York", "Bath"], 150),
            "sold": pd.date_range("2021-01-01", periods=150),
            "garden": rng.random(150) < 0.5,
        }
    )
    return sf.SurefootRegressor().fit(X, 2 * X["area"] + rng.normal(0, 5, 150))


def test_a_dictionary_is_a_row_and_a_list_of_them_is_a_table(model):
    rows = [ROW, {**dict(reversed(ROW.items())), "area": None, "town": "Ely", "other": 1}]
    expected = model.assess(pd.DataFrame(rows))
    pd.testing.assert_frame_equal(model.assess(rows), expected)
    pd.testing.assert_frame_equal(model.assess(ROW), expected[:1])
    pd.testing.assert_frame_equal(model.assess(pd.DataFrame(rows).to_dict("list")), expected)
    assert model.contributions(ROW).sum(axis=1)[0] == pytest.approx(expected["prediction"][0])
    assert len(model.comparables(ROW)) == 3 and len(model.explain(rows)) == 2
    assert model.predict_total(rows, by="town")["rows"].tolist() == [1, 1]
    with pytest.raises(sf.InputError, match="lack the column 'town'"):
        model.assess({"area": 1, "sold": "2021-03-04", "garden": False})
    coded = pd.DataFrame({"code": pd.Categorical([2**53 + 1, 7])})
    assert sf.KNNRegressor(1).fit(coded, [3, 4]).columns_.encode([{"code": 2**53 + 1}, {}])[0] >= 0
    knn = sf.KNNRegressor(1).fit([{"x": 0}, {"x": 1}], [3, 4])
    assert knn.predict({"x": 0.9}).tolist() == [4]


@pytest.mark.parametrize("verbose", [False, True])
def test_progress_is_shown_when_asked(verbose, capsys):
    x = np.arange(40.0)[:, None]
    sf.SurefootRegressor(verbose=verbose).fit(x, np.sin(x[:, 0]))
    said = capsys.readouterr()
    assert not said.out
    assert ("Leaving out fold 1 of" in said.err) == verbose == bool(said.err)


def _ask(port, body):
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/invocations",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.status, json.load(reply)
    except urllib.error.HTTPError as error:
        return error.code, json.load(error)


@pytest.fixture
def port(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    sf.to_mlflow(model, "served")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        f"mlflow models serve -m served --env-manager local -p {port}".split()
    )
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if server.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.2)
        yield port
    finally:
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            process.kill()
        server.wait()


def test_mlflow_serves_it(model, port):
    rows = [ROW, ROW | {"area": 900}, ROW | {"area": None}]
    status, reply = _ask(port, {"dataframe_records": rows, "params": {"coverage": 0.8}})
    assert status == 200
    pd.testing.assert_frame_equal(pd.DataFrame(reply["predictions"]), model.assess(rows, 0.8))
    assert len(_ask(port, {"inputs": [ROW, ROW]})[1]["predictions"]) == 2
    assert _ask(port, {"inputs": ROW})[1]["predictions"][0]["prediction"] == model.predict(ROW)

    for bad, message in (({"area": 1}, "lack the column"), (ROW | {"area": "big"}, "'area' must")):
        status, reply = _ask(port, {"dataframe_records": [bad]})
        assert status == 400 and message in reply["message"]
    with pytest.raises(sf.InputError, match="exists already"):
        sf.to_mlflow(model, "served")
