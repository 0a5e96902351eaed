"""All else that rests on numba's private parts. The loops run without it, only not cached."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from surefoot.engine.cache import EngineCache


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


def cached_dispatcher(loop: Any, options: dict[str, Any]) -> Any:
    options = options | {"nopython": True, "boundscheck": None}
    dispatcher: Any = _Dispatcher(loop, locals={}, targetoptions=options)
    with suppress(RuntimeError):  # no writable folder anywhere: compile afresh in each process
        dispatcher._cache = EngineCache(loop)
    return dispatcher
