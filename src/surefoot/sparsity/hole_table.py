"""Holes in the user's own names and units."""

import numpy as np
import pandas as pd

from surefoot.columns.encoding import Columns
from surefoot.sparsity.holes import Hole


def _interior_text(hole: Hole, columns: Columns) -> str:
    def each(pattern: str) -> str:
        spelt = [
            pattern.format(columns.names[j], *(columns.spell(j, value) for value in values))
            for j, *values in zip(hole.columns, hole.low, hole.centre, hole.high, strict=True)
        ]
        return ", ".join(spelt)

    return (
        f"No rows in the interior of the design, where {each('{0} is only ever {1} or {3}')}. "
        f"A run at the centre ({each('{0} = {2}')}) would show any bend"
    )


def hole_table(holes: list[Hole], columns: Columns) -> pd.DataFrame:
    records = []
    for hole in holes:
        names, parts = [columns.names[j] for j in hole.columns], []
        for j, name, low, high in zip(hole.columns, names, hole.low, hole.high, strict=True):
            if len(names) > 1:  # An ellipse's ends are estimates, and a gap's are training values.
                low, high = np.round([low, high], 2 - int(np.floor(np.log10(high - low)))) + 0.0
            digits = 3 + max(int(np.log10(max(abs(low), abs(high)) / (high - low))), 0)
            ends = [columns.spell(j, end, digits + 2 * (len(names) == 1)) for end in (low, high)]
            parts.append(f"{name} from {ends[0]} to {ends[1]}")
        shape = {1: "No rows with", 2: "No rows in the ellipse with"}.get(
            len(names), "No rows in the ellipsoid with"
        )
        text = f"{shape} {' and '.join(parts)}; about {hole.missing_rows:,.0f} would be expected"
        text = _interior_text(hole, columns) if hole.is_box else text
        places = [
            dict(zip(names, map(columns.value, hole.columns, place), strict=True))
            for place in (hole.centre, hole.low, hole.high)
        ]
        records.append([names, *places, hole.missing_rows, hole.p_value, text])
    heads = ["columns", "centre", "low", "high", "missing_rows", "p_value", "description"]
    return pd.DataFrame(records, columns=heads)
