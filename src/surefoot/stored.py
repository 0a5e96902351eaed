"""How a class declares that a model file may hold it."""

from collections.abc import Callable
from typing import TypeVar

Part = TypeVar("Part", bound=type)
PARTS: dict[str, type] = {}


def stored(name: str) -> Callable[[Part], Part]:
    """Let model files hold the class under `name`.

    A dataclass's layout is its fields. An estimator's is its settings, and the attributes ending
    in an underscore that its class annotates. Whatever else a part needs, such as a search tree,
    it rebuilds from those. A change to a name or a layout needs a new format version.
    """

    def register(part: Part) -> Part:
        PARTS[name] = part
        return part

    return register
