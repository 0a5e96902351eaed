"""Independent pieces of work on threads, in an order that the thread count cannot change."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock, get_ident
from typing import Any, TypeVar

from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")
_lock, _holders = Lock(), list[tuple[int, Any]]()  # a thread, and what restores the setting


def count_threads(n_jobs: int | None) -> int:
    """As in joblib, which however counts processes, and so allows a daemon only one."""
    if not n_jobs:
        return int(effective_n_jobs(n_jobs))
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


def map_threads(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], n_jobs: int | None
) -> list[Result]:
    """`work` on each piece. `n_jobs` means what it does in joblib."""
    # joblib's own pool polls every 10 ms, which is longer than a small forest takes.
    n_threads = min(count_threads(n_jobs), len(pieces)) if len(pieces) > 1 else 1
    if n_threads <= 1:
        return [work(piece) for piece in pieces]
    waiting, results, errors = enumerate(pieces), dict[int, Result](), dict[int, BaseException]()

    def take_turns() -> None:
        for k, piece in waiting:
            try:
                results[k] = work(piece)
            except BaseException as error:
                errors[k] = error
            if errors:
                return

    # The caller works too. If it woke for each result, it would keep taking the interpreter lock.
    with ThreadPoolExecutor(n_threads - 1) as pool:
        for _ in range(n_threads - 1):
            pool.submit(take_turns)
        take_turns()
    if errors:  # An interruption comes first, and then the error that one thread would meet.
        raise errors[min(errors, key=lambda k: (isinstance(errors[k], Exception), k))]
    return [results[k] for k in range(len(pieces))]


def map_blocks(
    work: Callable[[slice], Result], n_rows: int, block_rows: int, n_jobs: int | None
) -> list[Result]:
    """`work` on consecutive slices of `range(n_rows)`; on one empty slice if there are no rows."""
    starts = range(0, max(n_rows, 1), block_rows)
    return map_threads(work, [slice(at, min(at + block_rows, n_rows)) for at in starts], n_jobs)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep matrix products on the calling thread, while our own threads fill the cores.

    The setting belongs to the process, so the first to enter makes it and the last to leave
    restores it.
    """
    with _lock:
        limiter = _holders[0][1] if _holders else _pools().limit(limits=1, user_api="blas")
        _holders.append(holder := (get_ident(), limiter))
    try:
        yield
    finally:
        with _lock:
            _let_go(holder)


def _let_go(holder: tuple[int, Any]) -> None:
    _holders.remove(holder)
    if not _holders:
        holder[1].restore_original_limits()


def _in_child() -> None:
    """Only the thread that forked lives on."""
    for holder in [own for own in _holders if own[0] != get_ident()]:
        _let_go(holder)
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_in_child
    )
