"""Compiled loops over plain arrays. Nothing here knows of tables or of scikit-learn."""

from surefoot.engine.compiler import on_first_compile

__all__ = ["on_first_compile"]
