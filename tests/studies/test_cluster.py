"""On a real local scheduler with two worker processes, one of which is killed midway."""

import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, as_completed

from surefoot import InputError, LinearRegressor, SurefootRegressor
from surefoot.studies import Study, simulate


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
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


def test_scoring_partitioned_parquet_survives_a_killed_worker(client, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2600, 2)), columns=["a", "b"])
    model = SurefootRegressor(LinearRegressor()).fit(X[:200], X["a"][:200] + X["b"][:200] ** 2)
    dd.from_pandas(X[200:], npartitions=12).to_parquet(tmp_path / "new")
    victim, new = worker_ids(client)[0], dd.read_parquet(tmp_path / "new")

    scored = new.map_partitions(model.assess, meta=model.assess(X[:1]))
    pieces = client.compute(scored.to_delayed())
    next(as_completed(pieces))
    os.kill(victim, signal.SIGKILL)

    pd.testing.assert_frame_equal(
        pd.concat(client.gather(pieces)), model.assess(X[200:]), check_dtype=False
    )


def test_a_malformed_address_is_a_clear_error():
    study = Study("s", 0, [[0.5, 0.5]], {"line": LinearRegressor()})
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        simulate(study, 1, scheduler="nonsense://127.0.0.1:1")
