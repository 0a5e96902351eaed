"""A formula's text to terms. It is parsed into lists and never run as Python."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from surefoot.arrays import Floats
from surefoot.errors import InputError

Tree: TypeAlias = list[Any]  # ["name", text], ["number", value] or [operation, *operands]
Term: TypeAlias = tuple[Tree, ...]  # a product of factors; the empty one is the intercept

FUNCTIONS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos", "I", "C")
MOST_TOKENS, MOST_DEPTH, MOST_TERMS = 500, 30, 2000
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_LEVELS = (("+", "-"), ("*", "/"), (":",))
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(rf"`[^`]*`|{_NUMBER}|{_NAME}|\*\*|\S")


def _parse(tokens: list[str], level: int = 0, depth: int = 0) -> Tree:
    """Take an expression off the end of `tokens`, which are reversed above an empty one."""
    if depth > MOST_DEPTH:
        raise InputError("The formula is nested too deeply.")
    if level < len(_LEVELS):
        tree = _parse(tokens, level + 1, depth)
        while tokens[-1] in _LEVELS[level]:
            tree = [tokens.pop(), tree, _parse(tokens, level + 1, depth)]
        return tree
    token = tokens.pop()
    if token == "-":
        return ["-", ["number", 0.0], _parse(tokens, level, depth + 1)]
    if token == "(" or (re.fullmatch(_NAME, token) and tokens[-1] == "("):
        if token != "(" and token not in FUNCTIONS:
            raise InputError(f"A formula can use {', '.join(FUNCTIONS)}, but not {token}().")
        if token != "(":
            tokens.pop()
        tree = [token, _parse(tokens, 0, depth + 1)]
        if (closing := tokens.pop()) != ")":
            raise InputError(f"The formula has {closing or 'its end'!r} where it needs a ')'.")
    elif re.fullmatch(_NUMBER, token):
        tree = ["number", float(token)]
    elif token == ".":
        tree = ["."]
    elif re.fullmatch(rf"`.*`|{_NAME}", token, re.DOTALL):
        tree = ["name", token.strip("`")]
    else:
        raise InputError(f"The formula has {token or 'its end'!r} where it needs a name.")
    if tokens[-1] in ("^", "**"):
        tokens.pop()
        return ["^", tree, _parse(tokens, level, depth + 1)]
    return tree


def spell(tree: Tree) -> str:
    """A factor as text."""
    kind, *parts = tree
    if kind in ("name", "number"):
        return str(parts[0]).removesuffix(".0" if kind == "number" else "")
    if len(parts) == 1:
        return f"{kind.strip('(')}({spell(parts[0])})"
    return str(kind.join(map(spell, parts)))


def _distinct(terms: list[Term]) -> list[Term]:
    first: dict[frozenset[str], Term] = {}
    for term in terms:
        factors = {repr(factor): factor for factor in term}
        first.setdefault(frozenset(factors), tuple(factors.values()))
    return list(first.values())


def _products(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > 50 * MOST_TERMS or max(len(left), len(right)) > MOST_TERMS:
        raise InputError(f"The formula has more than {MOST_TERMS:,} terms.")
    return _distinct([a + b for a in left for b in right])


def _expand(tree: Tree, names: list[str], start: list[Term]) -> list[Term]:
    """The terms of `start + tree`, by the rules of Wilkinson and Rogers."""
    kind, *parts = tree
    if tree in (["number", 0], ["number", 1]):
        return _distinct([(), *start]) if parts[0] else [term for term in start if term]
    if kind == "+":
        return _expand(parts[1], names, _expand(parts[0], names, start))
    if kind == "-":
        kept = start if parts[0] == ["number", 0] else _expand(parts[0], names, start)
        gone = _expand(parts[1], names, [])
        return _distinct(gone + kept)[len(gone) :]
    if kind == "(":
        return _expand(parts[0], names, start)
    if kind == ".":
        terms: list[Term] = [(["name", name],) for name in names]
    elif kind in ("*", ":"):
        left, right = (_expand(part, names, []) for part in parts)
        terms = (left + right if kind == "*" else []) + _products(left, right)
    elif kind == "^" and parts[0][0] in ("(", ".") and parts[1] in (["number", 2], ["number", 3]):
        terms = base = _expand(parts[0], names, [])
        for _ in range(int(parts[1][1]) - 1):
            terms = _products(terms, base)
    elif kind == "name" or kind in FUNCTIONS:
        terms = [(tree,)]
    else:
        raise InputError(f"For arithmetic in a formula, write I({spell(tree)}).")
    return _distinct(start + terms)


def terms_of(formula: Any, names: list[str]) -> list[Term]:
    """The terms in R's order: the intercept, single factors, then pairs and so on."""
    if formula is None:
        return [(), *((["name", name],) for name in names)]
    if not isinstance(formula, str):
        raise InputError(f"formula must be text, such as 'x1 * x2 + log(x3)', not {formula!r}.")
    tokens = _TOKEN.findall(formula)
    if len(tokens) > MOST_TOKENS:
        raise InputError("The formula is too long. A '.' stands for all columns.")
    if "~" in tokens:
        if tokens.index("~") > 1:
            raise InputError("A formula cannot transform the response. Transform y instead.")
        names = [name for name in names if name != tokens[0].strip("`")]
        tokens = tokens[tokens.index("~") + 1 :]
    tokens = ["", *reversed(tokens)]
    tree = _parse(tokens)
    if tokens[-1]:
        raise InputError(
            f"The formula has {tokens[-1]!r} where it needs an operator. Put a name that holds "
            "spaces or signs in `backticks`."
        )
    terms = sorted(_expand(tree, names, [()]), key=len)
    if not terms:
        raise InputError("The formula has no terms.")
    return terms


def evaluate(tree: Tree, column: Callable[[str], Floats]) -> Any:
    """The values of a numeric factor."""
    kind, *parts = tree
    if kind in ("name", "number"):
        return column(parts[0]) if kind == "name" else parts[0]
    if kind not in (*_ARITHMETIC, *FUNCTIONS, "(") or kind == "C":
        raise InputError(f"{kind!r} cannot be used inside a function in a formula.")
    values = [evaluate(part, column) for part in parts]
    if kind in ("I", "("):
        return values[0]
    return (_ARITHMETIC.get(kind) or getattr(np, kind))(*values)
