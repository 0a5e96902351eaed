"""How the loops are compiled, and a notice for when that takes place."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from surefoot.engine.cache import EngineCache

Loop = TypeVar("Loop", bound=Callable[..., Any])


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for stepping through one's own code. As Python, a fit takes hours."""
    config: Any = numba.config
    with global_compiler_lock:
        before, config.DISABLE_JIT = config.DISABLE_JIT, 0
        try:
            yield
        finally:
            config.DISABLE_JIT = before


if hasattr(os, "register_at_fork"):  # A child would wait for ever on a compile that it missed.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _Dispatcher(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        with _jit_enabled():
            return super().compile(sig)


def _compile(loop: Loop, **options: Any) -> Loop:
    options |= {"nopython": True, "nogil": True, "error_model": "numpy", "boundscheck": None}
    options["no_cfunc_wrapper"] = True  # one entry point fewer to compile
    dispatcher: Any = _Dispatcher(loop, locals={}, targetoptions=options)
    with suppress(RuntimeError):  # no writable folder anywhere: compile afresh in each process
        dispatcher._cache = EngineCache(loop)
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
    cast(Any, loop).targetoptions["_nrt"] = False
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
