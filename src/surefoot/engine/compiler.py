"""How the loops are compiled, and a notice for when that takes place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

Loop = TypeVar("Loop", bound=Callable[..., Any])


def _compile(loop: Loop, **options: Any) -> Loop:
    options["no_cfunc_wrapper"] = True  # one entry point fewer to compile
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(loop)
    with suppress(RuntimeError):  # no writable folder anywhere: compile afresh in each process
        dispatcher.enable_caching()
    return cast(Loop, dispatcher)


def compiled(loop: Loop) -> Loop:
    """Compile a loop that releases the interpreter lock and is cached on disk."""
    return _compile(loop)


def vectorised(loop: Loop) -> Loop:
    """Like `compiled`, but sums may be regrouped so that they run on vector units."""
    return _compile(loop, fastmath={"reassoc", "contract", "nsz"})


@intrinsic
def _trailing_zeros(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, True))

    return numba.uint64(numba.uint64), generate


lowest_bit: Any = _trailing_zeros  # the position of the lowest set bit, inside compiled loops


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
