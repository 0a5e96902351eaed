"""Work on a Dask cluster, a few pieces at a time, and what is said if the cluster fails."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from surefoot import __version__
from surefoot.errors import InputError

# In seconds: for the scheduler to answer, and for a cluster without workers to get one.
ANSWER_WAIT, WORKER_WAIT = 10, 20


@lru_cache(1)
def loaded_work(pickled: bytes) -> Any:
    return pickle.loads(pickled)


def _runner() -> Callable[[bytes, bytes], Any]:
    """A local function travels as code, which a machine without Surefoot can still unpack."""
    version = __version__

    def run(work: bytes, task: bytes) -> Any:
        import surefoot

        if surefoot.__version__ != version:
            raise ImportError(f"it has Surefoot {surefoot.__version__}")
        from surefoot.cluster import loaded_work

        return loaded_work(work)(*pickle.loads(task))

    return run


class Cluster:
    """The scheduler hands a lost worker's pieces to another."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address

    def _lost(self) -> InputError:
        return InputError(f"Lost the Dask scheduler at {self.address}. Start it, and run again.")

    def threads(self) -> int:
        """How many the workers have, once there are any."""
        client, since = self.client, time.monotonic()
        while time.monotonic() < since + WORKER_WAIT:
            if client.status != "running" or (scheduler := client.scheduler) is None:
                raise self._lost()
            try:
                if each := client.sync(scheduler.ncores, callback_timeout=ANSWER_WAIT):
                    return int(sum(each.values()))
            except (OSError, RuntimeError, CancelledError):
                raise self._lost() from None
            time.sleep(0.2)
        raise InputError(
            f"The Dask scheduler at {self.address} has had no workers for {WORKER_WAIT} seconds. "
            f"Start one with: dask worker {self.address}"
        )

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except CancelledError:
            raise self._lost() from None
        except KilledWorker:
            raise InputError(
                "Dask workers died on one piece of work. Give them more memory."
            ) from None
        except ImportError as error:
            raise InputError(
                f"A Dask worker cannot do the work: {error}. Install Surefoot {__version__} on "
                "every worker, and any other package that the work imports."
            ) from None

    def map(
        self, work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], in_order: bool = True
    ) -> Iterator[Any]:
        """The results of `work(*task)`. `work` is sent once, however much it holds."""
        from cloudpickle import dumps
        from distributed import wait

        def submit(*call: Any) -> Any:
            try:
                with warnings.catch_warnings(action="ignore"):  # Dask warns of large pieces.
                    return self.client.submit(*call, pure=False)
            except Exception:
                self.threads()  # A lost scheduler shows as any of several errors.
                raise

        run, shared = _runner(), submit(bytes, dumps(work))
        waiting, running = iter(tasks), list[Any]()
        while True:
            room = max(3 * self.threads() - len(running), 0)
            running += [submit(run, shared, dumps(task)) for task in islice(waiting, room)]
            if not running:
                return
            due = running[: 1 if in_order else None]
            with self.client.as_current(), suppress(TimeoutError, CancelledError):
                wait(due, timeout=1, return_when="FIRST_COMPLETED")
            for future in [own for own in due if own.done()]:
                running.remove(future)
                yield self._result(future)


def _check(address: str) -> None:
    """A client that fails on the address itself is left half open, and fails again at the end."""
    from dask import config
    from distributed.comm import get_address_host_port

    get_address_host_port(address)
    if address.startswith(("tls:", "wss:")) and not config.get("distributed.comm.tls.ca-file"):
        raise ValueError("Dask's configuration has no certificates for TLS")


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """A cluster that has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install Surefoot with its dask extra.") from None
    try:
        _check(address)
        client = Client(address, timeout=ANSWER_WAIT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    # Dask would log each failure with its traceback, and we say it once.
    level = (logger := logging.getLogger("distributed.client")).level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        (cluster := Cluster(client, address)).threads()
        yield cluster
    finally:
        with suppress(OSError, CancelledError):
            client.close(timeout=2)
        logger.setLevel(level)
