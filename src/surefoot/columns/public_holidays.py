"""A country's public holidays, from the package `holidays`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from surefoot.arrays import Floats
from surefoot.errors import InputError
from surefoot.stored import stored

YEARS_AHEAD = 30


@stored("holidays")
@dataclass(frozen=True)
class Holidays:
    """The holidays' `days` since 1970, and for each a number from 1 that stands for its name.

    A model keeps them, so that its answers do not depend on the version of the package.
    """

    days: Floats
    names: Floats

    @classmethod
    def of(cls, place: str, known: Floats) -> "Holidays":
        """`place` is a country or a part of one, as "DE" or "DE-BY". `known` are training days."""
        import holidays

        country, _, part = str(place).upper().partition("-")
        ends = 1970 + np.array([np.fmin.reduce(known), np.fmax.reduce(known)]) / 365.25
        first, last = np.clip(np.nan_to_num(ends, nan=2000), 1800, 2200).astype(np.int64).tolist()
        years = range(first - 1, last + YEARS_AHEAD)
        try:
            found = holidays.country_holidays(country, subdiv=part or None, years=years)
        except NotImplementedError:
            raise InputError(
                f"No holidays are known for {place!r}. Give a country's code, such as DE or US, or "
                "that of a part of it, such as DE-BY."
            ) from None
        dates = sorted(found)
        names = pd.factorize(np.array([found[date] for date in dates], object), sort=True)[0]
        return cls(np.array(dates, "datetime64[D]").astype(np.float64), names + 1.0)

    def __call__(self, days: Floats) -> Floats:
        """The number of each day's holiday, or 0."""
        found = pd.Series(self.names, self.days).reindex(np.floor(days), fill_value=0)
        return np.asarray(found.to_numpy() + 0 * days)
