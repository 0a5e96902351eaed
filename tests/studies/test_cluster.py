"""On a real local scheduler with two worker processes, one of which is killed midway."""

import asyncio
import os
import signal
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from surefoot import InputError, LinearRegressor, SurefootRegressor, save
from surefoot.cli import main
from surefoot.studies import Study, simulate

SETTINGS = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "silence_logs": 50,
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, **SETTINGS) as cluster,
        Client(cluster) as client,
    ):
        yield client


def worker_ids(client):
    client.wait_for_workers(2)
    return sorted(client.run(os.getpid).values())


def test_a_study_survives_a_killed_worker(client):
    study = Study("s", lambda X: X[:, 0], [[0.5, 0.5]], {"line": LinearRegressor()}, n_rows=50)
    victims = worker_ids(client)[:1]

    def kill_one(done, total):
        if done >= total / 4 and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    results = simulate(study, 200, scheduler=client.scheduler.address, progress=kill_one)
    assert not victims
    pd.testing.assert_frame_equal(
        results.table, simulate(study, 200, n_jobs=1).table, check_exact=True
    )


def test_the_command_scores_a_folder_alike_on_a_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("surefoot.files.formats.parquet.BLOCK_CELLS", 1200)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2600, 2)), columns=["a", "b"])
    save(
        model := SurefootRegressor(LinearRegressor()).fit(
            X[:200], X["a"][:200] + X["b"][:200] ** 2
        ),
        "m",
    )
    new = dd.from_pandas(X[200:], npartitions=12)
    new.to_parquet("new", write_index=False)
    line = "predict new --model m --total --above 1 --comparables 1 -o"
    for more in ("here.csv", f"there.csv --scheduler {client.scheduler.address}"):
        with pytest.raises(SystemExit, match="0"):
            main(f"{line} {more}".split())
    for name in ("{}.csv", "{}-totals.csv"):
        assert Path(name.format("here")).read_bytes() == Path(name.format("there")).read_bytes()
    expected = new.map_partitions(model.assess, meta=model.assess(X[:1])).compute()
    np.testing.assert_allclose(pd.read_csv("there.csv")["upper"], expected["upper"])


def cut_off(scheduler):
    """To a client, this is how a scheduler dies."""
    scheduler.handlers["ncores"] = lambda: asyncio.sleep(2)
    for stream in scheduler.client_comms.values():
        stream.abort()


@pytest.mark.parametrize("fault", ["has had no workers", "Lost the Dask scheduler"])
def test_a_failing_cluster_is_a_clear_error(monkeypatch, fault):
    monkeypatch.setattr("surefoot.cluster.WORKER_WAIT", 1)
    monkeypatch.setattr("surefoot.cluster.ANSWER_WAIT", 1)
    study = Study("s", 0, [[0.5, 0.5]], {"line": LinearRegressor()}, n_rows=20)
    n_workers = int("Lost" in fault)
    with LocalCluster(n_workers=n_workers, processes=False, protocol="tcp", **SETTINGS) as cluster:

        def stop(done, _):
            if done:
                cluster.loop.add_callback(cut_off, cluster.scheduler)

        with pytest.raises(InputError, match=fault):
            simulate(study, 2000, scheduler=cluster.scheduler_address, progress=stop)


@pytest.mark.parametrize("scheme", ["nonsense", "tls"])
def test_an_address_that_cannot_be_used_is_a_clear_error(monkeypatch, scheme):
    monkeypatch.setattr("distributed.Client", None)  # It is refused before any connection.
    study = Study("s", 0, [[0.5, 0.5]], {"line": LinearRegressor()})
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        simulate(study, 1, scheduler=f"{scheme}://127.0.0.1:1")


def test_machines_without_surefoot_get_one_message_that_names_it():
    script = (
        "import sys; sys.modules['surefoot'] = None\n"
        "from distributed import LocalCluster\n"
        f"with LocalCluster(n_workers=1, processes=False, protocol='tcp', **{SETTINGS}) as own:\n"
        "    print(own.scheduler_address, flush=True); sys.stdin.read()"
    )
    study = Study("s", lambda X: X[:, 0], [[0.5, 0.5]], {"line": LinearRegressor()}, n_rows=50)
    with Popen([sys.executable, "-c", script], stdin=PIPE, stdout=PIPE, text=True) as other:
        address = other.stdout.readline().strip()
        with pytest.raises(InputError, match=r"Install Surefoot [\d.]+ on every worker"):
            simulate(study, 4, scheduler=address)
