"""Two columns that place the rows on a map."""

from dataclasses import dataclass

from surefoot.arrays import Floats, Ints
from surefoot.columns.encoding import Columns
from surefoot.columns.location import Location
from surefoot.columns.training import TrainingTable
from surefoot.folds.places import place_blocks
from surefoot.notes import Note
from surefoot.roles.role import Role


@dataclass(frozen=True)
class Place(Role):
    location: Location

    def check(self, columns: Columns, rows: Floats) -> None:
        self.location.check(columns, rows)

    def blocks(self, table: TrainingTable) -> Ints | None:
        return place_blocks(self.location, table.rows, table.groups)

    def notes(self, columns: Columns, table: TrainingTable, blocks: Ints | None) -> list[Note]:
        east, north = (columns.names[j] for j in self.location.columns)
        text = f"{east} and {north} are places on a flat map."
        if self.location.on_sphere:
            text = f"{east} and {north} are longitude and latitude, measured on the sphere."
        if blocks is not None:
            text += (
                f" The samples are clustered, so they were also left out in {blocks.max() + 1:,} "
                "blocks, which lie about as far from the others as the rest of their area does."
            )
        return [Note("location", text)]
