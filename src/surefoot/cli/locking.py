"""One command at a time changes a model file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from surefoot.cli.terminal import say


@contextmanager
def alone_with(path: Path) -> Iterator[None]:
    """The system frees the lock of a command that was killed."""
    final = path.resolve()
    lock = FileLock(beside := final.with_name(f".{final.name[-200:]}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another command that is writing {path}.")
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # Whoever waits on a removed file locks a new one.
            beside.unlink()
        lock.release()
