"""The work of `surefoot find-settings`."""

import warnings
from typing import Any, NamedTuple

from surefoot.cli.candidates import pooled, write_chosen
from surefoot.cli.job import Job
from surefoot.cli.options import parse_amount
from surefoot.cli.terminal import working
from surefoot.columns.text import fold_names
from surefoot.errors import InputError
from surefoot.files.schema import Schema
from surefoot.model import SurefootRegressor
from surefoot.notes import NoteWarning
from surefoot.wording import count


def _named(typed: str, names: list[str], what: str) -> str:
    """Whatever the letter case."""
    keys, [key] = fold_names(names), fold_names([typed])
    if key not in keys:
        raise InputError(f"{typed!r} is not among the {what}: {', '.join(names[:20])}.")
    return typed if typed in names else names[keys.index(key)]


def _limits(texts: list[str], schema: Schema, option: str) -> dict[str, float]:
    found = {}
    for text in texts:
        typed, _, value = text.rpartition("=")
        if not typed and len(schema.targets) > 1:
            raise InputError(f"Name the target, as in {option} {schema.targets[0]}={value}.")
        name, amount = (
            _named(typed or schema.targets[0], schema.targets, "targets"),
            parse_amount(value, option),
        )
        amount.check(schema, [name])
        found[name] = amount.value
    return found


def _fixed(texts: list[str], schema: Schema) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in texts:
        typed, has_value, value = text.partition("=")
        if not has_value:
            raise InputError(f"--fixed is written like catalyst=B. It was {text!r}.")
        found[name := _named(typed, schema.predictors, "predictors")] = value
        if schema.kinds[name] == "number":
            (amount := parse_amount(value, "--fixed")).check(schema, [name])
            found[name] = amount.value
        elif schema.kinds[name] == "category":
            found[name] = _named(value, schema.categories[name], f"values of {name}")
    return found


class Wish(NamedTuple):
    """The arguments of `find_settings`."""

    at_least: dict[str, float]
    at_most: dict[str, float]
    minimise: str | None
    maximise: str | None
    fixed: dict[str, Any]

    @classmethod
    def read(
        cls,
        schema: Schema,
        at_least: list[str],
        at_most: list[str],
        minimise: str | None,
        maximise: str | None,
        fixed: list[str],
    ) -> "Wish":
        names = [*schema.targets, *schema.predictors]
        return cls(
            _limits(at_least, schema, "--at-least"),
            _limits(at_most, schema, "--at-most"),
            minimise and _named(minimise, names, "columns"),
            maximise and _named(maximise, names, "columns"),
            _fixed(fixed, schema),
        )


def write_settings(
    job: Job, model: SurefootRegressor, wish: Wish, has_candidates: bool, chance: float, n: int
) -> str:
    """Write the rows, and give a line about them."""
    with working("Searching"), warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", NoteWarning)
        pool = pooled(job) if has_candidates else None
        table = model.find_settings(
            **wish._asdict(), chance=chance, candidates=pool and pool.X, n=n
        )
    write_chosen(job, pool, table, len(model.columns_.names))
    if table.empty:
        return str(said[-1].message).replace("suggest", "surefoot suggest")
    return f"Found {count(len(table), 'setting')} with a chance of at least {100 * chance:g}%."
