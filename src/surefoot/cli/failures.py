"""How the command ends when something goes wrong: with one message, and nothing left behind."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from surefoot.errors import InputError


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeEncodeError):
        letters = error.object[error.start : error.end]
        return (
            f"Standard output is in {sys.stdout.encoding}, which cannot show {letters!r}. Set "
            "PYTHONIOENCODING=utf-8, and run again."
        )
    if isinstance(error, OSError) and error.errno:
        what = (
            "Cannot write the output" if error.filename is None else f"Cannot use {error.filename}"
        )
        return f"{what}: {error.strerror or error}."
    return "Out of memory." if isinstance(error, MemoryError) else str(error)


def _stand_in_for_closed_streams() -> None:
    """Closed input is empty, and messages are dropped. Writing results fails."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            nothing = os.open(os.devnull, os.O_RDONLY if name == "stdout" else os.O_RDWR)
            setattr(
                sys, name, os.fdopen(nothing, "r" if name == "stdin" else "w", encoding="utf-8")
            )


@contextmanager
def failing_plainly() -> Iterator[None]:
    _stand_in_for_closed_streams()
    # Unwinding removes drafts and temporary copies of the user's files. nohup keeps its say.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except (InputError, OSError, UnicodeEncodeError, MemoryError) as error:
        from surefoot.cli.terminal import say

        try:
            sys.stdout.flush()
        except OSError:  # Python would try again as it ends, and complain in its own words.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        with suppress(OSError):
            say(f"Error: {_cause(error)}")
        sys.exit(2)
