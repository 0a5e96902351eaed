"""An attribute that is worked out when it is first asked for.

Before Python 3.12, `functools.cached_property` holds one lock for all of a class's objects. Threads
then wait for one another, and a process that forks meanwhile hangs.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

Value = TypeVar("Value")


class lazy(Generic[Value]):
    def __init__(self, work: Callable[[Any], Value]) -> None:
        self.work, self.__doc__ = work, work.__doc__

    def __get__(self, holder: Any, owner: type | None = None) -> Value:
        found: Any = self
        if holder is not None:
            found = vars(holder).setdefault(self.work.__name__, self.work(holder))
        return cast(Value, found)
