"""How the loops are compiled, and a notice for when that takes place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Loop = TypeVar("Loop", bound=Callable[..., Any])


def _with_option(dispatcher: Any, name: str, value: bool) -> None:
    """One that only saves time, and that numba does not promise to keep."""
    with suppress(AttributeError):
        if hasattr(dispatcher.targetdescr.options, name):
            dispatcher.targetoptions[name] = value


def _compile(loop: Loop, **options: Any) -> Loop:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        from surefoot.engine.internals import cached_dispatcher

        dispatcher = cached_dispatcher(loop, options)
    except (ImportError, AttributeError, TypeError):  # This numba has changed a private part.
        dispatcher = numba.njit(**options)(loop)
    _with_option(dispatcher, "no_cfunc_wrapper", True)  # one entry point fewer to compile
    return cast(Loop, dispatcher)


def compiled(loop: Loop) -> Loop:
    """Compile a loop that releases the interpreter lock and is cached on disk."""
    return _compile(loop)


def vectorised(loop: Loop) -> Loop:
    """Like `compiled`, but sums may be regrouped so that they run on vector units."""
    return _compile(loop, fastmath={"reassoc", "contract", "nsz"})


def fused(loop: Loop) -> Loop:
    """A formula that is copied into the loops that call it. A product and a sum may be one step."""
    return _compile(loop, fastmath={"contract"}, forceinline=True)


def borrowing(loop: Loop) -> Loop:
    """For a compiled loop that makes no array. It, and all that it calls, count no references."""
    _with_option(loop, "_nrt", False)
    return loop


class _Once(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self.pending = [callback]

    def on_start(self, _: Any) -> None:
        while self.pending:
            self.pending.pop()()

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def on_first_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` once if a loop has to be compiled, and not when it loads from the cache."""
    with event.install_listener("numba:compile", _Once(callback)):
        yield
