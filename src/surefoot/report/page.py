"""What a report holds, and how that becomes HTML."""

import base64
import hashlib
import re
from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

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


class Curve(NamedTuple):
    """A prediction and its interval along `x`, whose values are `apart` if they are categories.

    The `labels` are spread evenly along the axis, and the row's `own` value is marked.
    """

    name: str
    x: list[float]
    mean: list[float | None]
    lower: list[float | None]
    upper: list[float | None]
    flagged: list[int]
    labels: list[str]
    own: float | None
    apart: bool


class History(NamedTuple):
    """As a `Curve` in time, with any outcomes and the past."""

    name: str
    x: list[float]
    mean: list[float | None]
    lower: list[float | None]
    upper: list[float | None]
    flagged: list[int]
    labels: list[str]
    actual: list[float | None]
    past_x: list[float]
    past_y: list[float | None]


class Chart(NamedTuple):
    """The reader chooses among its curves."""

    title: str
    caption: str
    curves: list[History]


class Account(NamedTuple):
    """What a row opens to, for one target."""

    target: str
    shape: Shape
    why: Why | None
    curves: list[Curve]


class Opened(NamedTuple):
    similar: Similar
    accounts: tuple[Account, ...]


class Row(NamedTuple):
    """A search looks in its `words`, and a filter among its `kinds`."""

    cells: list[Cell]
    opened: Opened | None = None
    marked: bool = False
    words: str = ""
    kinds: str = ""


class Listing(NamedTuple):
    """A sortable table."""

    title: str
    caption: str
    heads: list[str]
    rows: list[Row]
    searched: bool = False


@dataclass(repr=False)
class Page:
    """A report. A notebook shows it, and `save` writes it. Every string in it is plain text."""

    subject: str
    headline: str
    points: list[Point]
    pictures: list[Picture]
    listings: list[Listing]
    notes: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)

    @property
    def has_misses(self) -> bool:
        return any("missed" in row.kinds for listing in self.listings for row in listing.rows)

    def __repr__(self) -> str:
        return f"<Report: {self.headline}>"

    def _repr_html_(self) -> str:
        """In a frame, so that the notebook and the page cannot touch each other."""
        look = 'sandbox="allow-scripts" style="width:100%;height:40rem;border:0"'
        return f'<iframe title="Report" {look} srcdoc="{escape(_html(self))}"></iframe>'

    def save(self, path: str | Path) -> None:
        """Write one file that works offline. It holds values from the data."""
        html = _html(self).encode()
        write_whole(Path(path), lambda draft: draft.write_bytes(html))


def _visible(value: object) -> object:
    """Control characters, and those that reverse the direction of what follows, become spaces."""
    if type(value) is not str:
        return value
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", value)


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(own) for name, own in value._asdict().items()}
    if isinstance(value, list | tuple) and value and not isinstance(value[0], float | int):
        return [_plain(own) for own in value]
    return _visible(value)


def _data(value: Any) -> Markup:
    """JSON for an attribute in single quotes."""
    return htmlsafe_json_dumps(_plain(value), separators=(",", ":"), ensure_ascii=False)


def _html(page: Page) -> str:
    folder = files("surefoot.report") / "templates"
    style, script = ((folder / name).read_text("utf-8") for name in ("page.css", "page.js"))
    environment = Environment(
        loader=PackageLoader("surefoot.report"), autoescape=True, undefined=StrictUndefined,
        finalize=_visible, trim_blocks=True, lstrip_blocks=True,
    )  # fmt: skip
    environment.filters["data"] = _data
    # The browser is told to run this one script, and to fetch nothing.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template("page.html").render(
        page=page, style=style, script=script, digest=digest, version=__version__
    )
