"""Text columns, with the spellings of one category brought together."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surefoot.columns.text import as_text, fold, mask, tidy
from surefoot.files.evidence import Evidence
from surefoot.files.source import Source

# A spelling with fewer rows is a stray. So is one with a smaller share, unless the targets differ.
FEWEST_ROWS, LEAST_SHARE = 3, 0.15


def _in_earnest(spellings: pd.DataFrame) -> pd.Series:
    """Those that differ in case from the commonest and are common too, as CO is beside Co.

    If most words of the column come in several spellings, they were only typed without care.
    """
    by_key = spellings.groupby("key")
    is_common = (spellings["rows"] > FEWEST_ROWS) & (
        spellings["rows"] >= LEAST_SHARE * by_key["rows"].transform("sum")
    )
    is_recased = spellings["text"].str.lower() == by_key["text"].transform("first").str.lower()
    n_varying = (by_key.size() > 1).sum()
    return is_common & is_recased & (n_varying <= max(1, by_key.ngroups / 2))


def _unlike_the_commonest(spellings: pd.DataFrame, text: pa.Array, evidence: Evidence) -> list[int]:
    """The spellings whose rows have other targets than those of their word's commonest."""
    codes = pc.index_in(text.take(evidence.rows), pa.array(spellings["text"], pa.string()))
    codes = codes.to_numpy()
    places = pd.Series(codes).groupby(codes).indices
    often = spellings[np.bincount(codes, minlength=len(spellings)) >= FEWEST_ROWS]
    firsts = often.index.to_series().groupby(often["key"]).transform("first")
    pairs = firsts[firsts.index != firsts].items()
    rows = {other: np.append(places[first], places[other]) for other, first in pairs}
    return [other for other, own in rows.items() if evidence.differ(own, codes[own], len(rows))]


def learn_categories(cells: pa.Array, evidence: Evidence | None = None) -> list[str]:
    """Each category in its commonest spelling, and any other that is a category of its own."""
    text = tidy(as_text(cells))
    found, counts = pc.value_counts(text).flatten()
    table = pa.table({"text": found, "key": fold(found), "rows": counts})
    spellings = table.to_pandas().sort_values(
        "rows", ascending=False, kind="stable", ignore_index=True
    )
    kept = ~spellings["key"].duplicated()
    if not kept.all():
        kept |= _in_earnest(spellings)
        if evidence is not None:
            kept.iloc[_unlike_the_commonest(spellings, text, evidence)] = True
    return sorted(category for category in spellings["text"][kept] if category)


def read_categories(cells: pa.Array, known: list[str]) -> pd.Series:
    """The known spelling of each cell, or NaN if it is blank.

    A cell keeps its own if the category is new, or if it could be either of two known ones.
    """
    coded = pc.dictionary_encode(as_text(cells))
    own, spellings = tidy(coded.dictionary), pa.array(known, pa.string())
    keys = fold(spellings)
    keys = pc.if_else(keys.to_pandas().duplicated(keep=False).to_numpy(), None, keys)
    places = pc.coalesce(pc.index_in(own, spellings), pc.index_in(fold(own), keys))
    matched = pc.coalesce(spellings.take(places), own)
    values = pc.if_else(pc.equal(own, ""), None, matched).take(coded.indices).to_pandas()
    return values.where(values.notna(), np.nan)


def read_texts(cells: pa.Array) -> pd.Series:
    """Free text, with NaN for a blank."""
    text = tidy(as_text(cells))
    return pc.if_else(pc.equal(text, ""), None, text).to_pandas()


def note_merged(source: Source, place: int, cells: pa.Array, values: pd.Series) -> None:
    """Say that a column's spellings were brought together, with the first as an example."""
    start = f"{source.label}: in {source.names[place]!r}, spellings such as "
    if any(own.startswith(start) for own in source.notes):
        return
    text, read = tidy(as_text(cells)), pa.array(values, pa.string(), from_pandas=True)
    if (differs := mask(pc.not_equal(text, read))).any():
        own, other = (each[int(differs.argmax())].as_py()[:60] for each in (text, read))
        source.notes.append(f"{start}{own!r} count as {other!r}.")
