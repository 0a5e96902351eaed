"""Text columns, with the spellings of one category brought together."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.files.cells.text import as_text, fold, tidy


def learn_categories(cells: pa.Array) -> list[str]:
    """Each category in its commonest spelling."""
    spellings, counts = pc.value_counts(tidy(as_text(cells))).flatten()
    spellings = spellings.take(np.argsort(-counts.to_numpy(), kind="stable"))
    keys = fold(spellings)
    firsts = spellings.take(pc.index_in(pc.unique(keys), keys))
    return sorted(category for category in firsts.to_pylist() if category)


def read_categories(cells: pa.Array, known: list[str]) -> pd.Series:
    """The known spelling of each cell, its own if the category is new, or NaN if it is blank."""
    coded = pc.dictionary_encode(as_text(cells))
    own, spellings = tidy(coded.dictionary), pa.array(known, pa.string())
    places = pc.coalesce(pc.index_in(own, spellings), pc.index_in(fold(own), fold(spellings)))
    matched = pc.coalesce(spellings.take(places), own)
    values = pc.if_else(pc.equal(own, ""), None, matched).take(coded.indices).to_pandas()
    return values.where(values.notna(), np.nan)
