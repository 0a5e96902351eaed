"""What is learnt from the training file, and all that is needed to read a new file alike."""

from dataclasses import dataclass, field

from surefoot.columns.encoding import Columns
from surefoot.errors import InputError
from surefoot.files.text import fold_names
from surefoot.stored import stored

PREDICTOR_KINDS = ("number", "date", "category")


@stored("schema")
@dataclass
class Schema:
    """Plain values only: `Schema(**json.loads(json.dumps(asdict(schema))))` is `schema`.

    Attributes
    ----------
    kinds : each column's use, in the file's order: one of `PREDICTOR_KINDS`, or "target",
        "group", "weight", "identifier", "empty" or "ignored".
    categories : each category column's values, in their commonest spelling.
    units : the sign or word beside a number column's values, such as "$" or "%".
    largest : each number column's largest magnitude, which tells 12 from 12% in a new file.
    separator, decimal, date_order : how the training file was written, where it showed that.
    exposure : the number column that the target grows in proportion to.
    """

    target: str | None = None
    kinds: dict[str, str] = field(default_factory=dict)
    categories: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    largest: dict[str, float] = field(default_factory=dict)
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    exposure: str | None = None

    @classmethod
    def of(cls, columns: Columns) -> "Schema":
        """For a model that was fitted in Python, and so saw no file."""
        schema = cls()
        for name, kind, known in zip(columns.names, columns.kinds, columns.categories, strict=True):
            schema.kinds[name] = "category" if kind == "boolean" else kind
            schema.categories[name] = ["True", "False"] if kind == "boolean" else known
            schema.units[name], schema.largest[name] = "", 1.0
        return schema

    def name_target(self, name: str) -> None:
        """Say which column of the new rows holds the target, in the unit that training had."""
        if name != self.target and fold_names([name])[0] in fold_names(self.predictors):
            raise InputError(f"{name!r} is one of the model's predictors, and not its target.")
        old, self.target = self.target or name, name
        self.units[name], self.largest[name] = self.units.get(old, ""), self.largest.get(old, 1.0)

    @property
    def predictors(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in PREDICTOR_KINDS]
