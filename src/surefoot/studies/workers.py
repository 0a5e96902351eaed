"""Running pieces on local processes or on a Dask cluster, a few at a time."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import psutil
from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky.process_executor import TerminatedWorkerError

from surefoot.cluster import connected
from surefoot.errors import InputError

Tasks = Iterable[tuple[Any, ...]]


def _follow(parent: int) -> None:
    """Let a worker end with its parent, which cannot see to that if it is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # On Windows, getppid outlives the parent.
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too
    threading.Thread(target=watch, daemon=True).start()


def on_local_cores(work: Callable[..., Any], tasks: Tasks, n_jobs: int | None) -> Iterator[Any]:
    """The results of `work(*task)`, as they finish."""
    if effective_n_jobs(n_jobs) == 1:
        yield from (work(*task) for task in tasks)
        return
    results = Parallel(
        n_jobs, "loky", "generator_unordered", batch_size=1, initializer=_follow,
        initargs=(os.getpid(),),
    )(delayed(work)(*task) for task in tasks)  # fmt: skip
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it before the filter is on)
            yield result
    except TerminatedWorkerError:
        raise InputError("A worker process was killed. Run again to resume.") from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of the pieces it cancels
            results.close()


def on_cluster(work: Callable[..., Any], tasks: Tasks, address: str) -> Iterator[Any]:
    """As `on_local_cores`."""
    with connected(address) as cluster:
        yield from cluster.map(work, tasks, in_order=False)
