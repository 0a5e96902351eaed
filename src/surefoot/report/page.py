"""What a report holds, and how that becomes HTML."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from surefoot import __version__
from surefoot.files.writers.output import write_whole
from surefoot.report.points import Point


class Picture(NamedTuple):
    title: str
    caption: str
    address: str  # the image itself, as a data: address


class Cell(NamedTuple):
    """`key` is what the cell sorts by, if that is not its text."""

    text: str
    key: float | None = None


class Similar(NamedTuple):
    """A new row beside training rows. Each line is a column's name, its blame and its cells."""

    heads: list[str]
    lines: list[tuple[str, bool, list[str]]]


class Shape(NamedTuple):
    """A distribution as bars from 0 to 1 high, each inside the interval or not."""

    bars: list[tuple[float, bool]]
    low: str
    high: str
    words: str


class Why(NamedTuple):
    """Each line is a cell, its contribution in words, and that as a share of the largest."""

    baseline: str
    lines: list[tuple[str, str, float]]
    prediction: str


class Account(NamedTuple):
    """What a row opens to, for one target."""

    target: str
    shape: Shape
    why: Why | None


class Row(NamedTuple):
    cells: list[Cell]
    similar: Similar | None = None
    accounts: tuple[Account, ...] = ()
    marked: bool = False


class Listing(NamedTuple):
    """A sortable table."""

    title: str
    caption: str
    heads: list[str]
    rows: list[Row]


@dataclass
class Page:
    """Every string is plain text."""

    subject: str
    headline: str
    points: list[Point]
    pictures: list[Picture]
    listings: list[Listing]
    notes: list[str] = field(default_factory=list)


def _visible(value: object) -> object:
    """Control characters, and those that reverse the direction of what follows, become spaces."""
    if type(value) is not str:
        return value
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", value)


def write_page(path: Path, page: Page) -> None:
    folder = files("surefoot.report") / "templates"
    style, script = ((folder / name).read_text("utf-8") for name in ("page.css", "sort.js"))
    environment = Environment(
        loader=PackageLoader("surefoot.report"), autoescape=True, undefined=StrictUndefined,
        finalize=_visible, trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    # The browser is told to run this one script, and to fetch nothing.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = environment.get_template("page.html").render(
        page=page, style=style, script=script, digest=digest, version=__version__
    )
    write_whole(path, lambda draft: draft.write_bytes(html.encode()))
