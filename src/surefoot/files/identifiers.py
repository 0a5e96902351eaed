"""Columns that name the rows, and say nothing of them.

A name such as "Reynolds number" or "ID" only raises the question. The targets answer it.
"""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from surefoot.columns.text import as_text, missing_as_null
from surefoot.columns.words import is_free_text
from surefoot.errors import InputError
from surefoot.files.cells.categories import learn_categories, read_categories, read_texts
from surefoot.files.cells.kinds import kind_but_for_name, only_counts
from surefoot.files.cells.serials import counts_rows, is_named_as_serial, runs_as_serial
from surefoot.files.cells.values import ValueReader
from surefoot.files.evidence import Evidence
from surefoot.files.source import Cells, Source


def serials_among(
    names: list[str], columns: dict[str, np.ndarray], targets: pd.DataFrame
) -> list[str]:
    """Those of the `names`, which are numbers among the `columns`, that only number the rows."""
    y = targets.iloc[:, 0].fillna(targets.iloc[:, 0].median()).to_numpy() if targets.size else None
    sure = [name for name in names if runs_as_serial(name, columns[name], y)]
    named = [name for name in names if name not in sure and is_named_as_serial(name, columns[name])]
    rest = {name: values for name, values in columns.items() if name not in [*sure, *named]}
    evidence = Evidence(targets, rest)
    return sure + [name for name in named if not evidence.predicts(pd.Series(columns[name]))]


def kind_of_named(reader: ValueReader, cells: Cells, place: int, evidence: Evidence) -> str:
    """For a column that was taken for an identifier.

    Under such a name, a counter stays one: it predicts a target that the file is sorted by.
    """
    own = cells.columns[place]
    kind = kind_but_for_name(reader.source.header[place], own)
    if kind in ("text", "identifier") and is_free_text(missing_as_null(own)):
        return "text" if evidence.words_predict(read_texts(own)) else "identifier"
    values: Any = None
    with suppress(InputError):  # An odd cell is no fault in an identifier.
        if kind == "number" and not counts_rows(numbers := reader.numbers(cells, place)[0]):
            values = numbers
        elif kind == "date":
            values = reader.dates(cells, place)
        elif kind == "category":
            values = read_categories(own, learn_categories(own))
    return kind if values is not None and evidence.predicts(pd.Series(values)) else "identifier"


def best_name(source: Source, cells: Cells, identifiers: list[str]) -> str | None:
    """The first that tells all the rows apart, and is more than a row's number."""
    for name in identifiers:
        own = cells.columns[place := source.require(name)]
        is_counter = only_counts(source.header[place], own)
        if not is_counter and len(as_text(own).unique()) == len(own):
            return name
    return None
