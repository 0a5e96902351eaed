"""What is learnt from the training file, and all that is needed to read a new file alike."""

from dataclasses import dataclass, field, replace

from surefoot.columns.cells import BOOLEAN, ORDERED, TEXT
from surefoot.columns.encoding import Columns
from surefoot.columns.text import fold_names
from surefoot.errors import InputError
from surefoot.files.cells import durations
from surefoot.stored import stored

PREDICTOR_KINDS = ("number", "date", "category", "text")


@stored("schema")
@dataclass
class Schema:
    """Plain values only: `Schema(**json.loads(json.dumps(asdict(schema))))` is `schema`.

    Attributes
    ----------
    kinds : each column's use, in the file's order: one of `PREDICTOR_KINDS`, or "target",
        "group", "weight", "event", "identifier", "empty", "ignored" or "unmapped".
    categories : each category column's values, in their commonest spelling.
    units : the sign or word beside a number column's values, such as "$" or "%".
    largest : each number column's largest magnitude, which tells 12 from 12% in a new file.
    separator, decimal, date_order : how the training file was written, if it showed.
    encoding : that of a training file that was not Unicode.
    exposure : the number column that the target grows in proportion to.
    location, lonlat : any coordinates, east first, and whether they are degrees.
    local_times : the date columns that had offsets from UTC, and are read as they are written.
        For each, whether some of its times were marked as UTC too.
    named_by : the identifier that names the rows, if that is not the first.
    """

    targets: list[str] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    categories: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    largest: dict[str, float] = field(default_factory=dict)
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    exposure: str | None = None
    location: list[str] = field(default_factory=list)
    lonlat: bool = False
    encoding: str | None = None
    local_times: dict[str, bool] = field(default_factory=dict)
    named_by: str | None = None

    @classmethod
    def of(cls, columns: Columns) -> "Schema":
        """For a model that was fitted in Python, and so saw no file."""
        schema = cls()
        for name, kind, known in zip(columns.names, columns.kinds, columns.categories, strict=True):
            schema.kinds[name] = "category" if kind in (BOOLEAN, ORDERED) else kind
            if kind != TEXT:
                schema.categories[name] = ["True", "False"] if kind == BOOLEAN else known
            schema.units[name], schema.largest[name] = "", 1.0
        schema.units |= {columns.names[j]: durations.UNIT for j in columns.durations}
        schema.kinds |= {columns.names[j]: "number" for j in columns.coded}
        schema.local_times = {
            columns.names[j]: False for j, zone in columns.zones.items() if zone != "UTC"
        }
        return schema

    def without_values(self, columns: Columns) -> "Schema":
        """With only the categories that a model has kept, and no column's largest value."""
        kept = dict(zip(columns.names, map(set, columns.categories), strict=True))
        categories = {
            name: [own for own in known if own in kept.get(name, ())]
            for name, known in self.categories.items()
        }
        largest = {name: 1.0 if own <= 1 else 10.0 for name, own in self.largest.items()}
        return replace(self, categories=categories, largest=largest)

    def name_targets(self, names: list[str]) -> None:
        """Say which columns of the new rows hold the targets, in the units that training had."""
        if len(names) != len(self.targets or names):
            raise InputError(
                f"The model's targets are {', '.join(map(repr, self.targets))}. --target must name "
                "some of them, or else a column for each."
            )
        for old, name in zip(self.targets or names, names, strict=True):
            if name != old and fold_names([name])[0] in fold_names(self.predictors):
                raise InputError(f"{name!r} is one of the model's predictors, and not its target.")
            self.units[name] = self.units.get(old, "")
            self.largest[name] = self.largest.get(old, 1.0)
        self.targets = names

    @property
    def identifier(self) -> str | None:
        """The column that names the rows."""
        return self.named_by or self.column_of("identifier")

    @property
    def identifiers(self) -> list[str]:
        """That one first."""
        found = [name for name, kind in self.kinds.items() if kind == "identifier"]
        return sorted(found, key=lambda name: name != self.identifier)

    def column_of(self, kind: str) -> str | None:
        return next((name for name, own in self.kinds.items() if own == kind), None)

    @property
    def texts(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "text"]

    def name_event(self, name: str | None) -> None:
        """Say which column of the new rows tells whether each event has happened."""
        if name is not None:
            self.kinds = {own: kind for own, kind in self.kinds.items() if kind != "event"}
            self.kinds.setdefault(name, "event")
            if self.kinds[name] != "event":
                raise InputError(f"{name!r} is given two uses: {self.kinds[name]} and event.")

    @property
    def predictors(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in PREDICTOR_KINDS]
