"""Compiled loops on disk.

A compiled loop holds the code of all that it calls, but numba's own cache watches only the loop's
own file. This one belongs to the whole of `engine/`.
"""

import hashlib
import pickle
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

SEAL_BYTES = 32


@cache
def _engine_digest() -> bytes:
    digest = hashlib.sha256(f"{numba.__version__} {np.__version__}".encode())
    for source in sorted(files(__package__).iterdir(), key=lambda own: own.name):
        if source.name.endswith(".py"):
            digest.update(source.read_bytes())
    return digest.digest()


def _seal(code: bytes) -> bytes:
    return hashlib.sha256(_engine_digest() + code).digest()


class _SealedFiles:
    """A file for each signature. One that is stale, damaged or out of reach counts as absent."""

    def __init__(self, stem: Path) -> None:
        self.stem = stem

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        name = hashlib.sha256(repr((signature, processor)).encode()).hexdigest()[:12]
        return self.stem.with_name(f"{self.stem.name}.{name}.nbc")

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            content = self._path(key).read_bytes()
            if content[:SEAL_BYTES] == _seal(content[SEAL_BYTES:]):
                return pickle.loads(content[SEAL_BYTES:])
        return None

    def save(self, key: Any, data: Any) -> None:
        code, draft = dumps(data), self.stem.with_name(f"{uuid4().hex}.tmp")
        try:
            draft.write_bytes(_seal(code) + code)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


class EngineCache(FunctionCache):
    """Whatever fails in it costs a compile and no more, as when numba changes its insides."""

    def __init__(self, loop: Any) -> None:
        super().__init__(loop)
        del self._cache_file  # It fails if numba has renamed this, and would serve stale code.
        self._cache_file: Any = _SealedFiles(Path(self.cache_path, self._impl.filename_base))

    def load_overload(self, *arguments: Any, **settings: Any) -> Any:
        with suppress(Exception):
            return super().load_overload(*arguments, **settings)

    def save_overload(self, *arguments: Any, **settings: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments, **settings)
