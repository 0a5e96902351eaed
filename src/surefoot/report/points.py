"""A part of an answer in words, for the page, the terminal and the workbook alike."""

from typing import NamedTuple


class Point(NamedTuple):
    lead: str
    text: str
    details: tuple[str, ...] = ()
    warning: bool = False

    def lines(self) -> list[str]:
        first = " ".join(filter(None, ["Warning:" * self.warning, self.lead, self.text]))
        return [first, *(f"  {detail}" for detail in self.details)]


def percent(share: float) -> str:
    """Only none and all are shown as 0% and 100%."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
