"""What a reader of a model's results should know."""

from dataclasses import dataclass, replace

from surefoot.stored import stored

REMARK, WARNING = "remark", "warning"


class NoteWarning(UserWarning):
    """A note of that severity, as Python's warning."""


@stored("note")
@dataclass(frozen=True)
class Note:
    """A later note of the same `kind` replaces this one. `target` is None if it holds for all."""

    kind: str
    text: str
    severity: str = REMARK
    target: str | None = None

    def __str__(self) -> str:
        return self.text if self.target is None else f"{self.target}: {self.text}"

    @property
    def for_the_command(self) -> str:
        """With options in the place of the library's settings."""
        text = str(self).replace("allow_negative=True", "--allow-negative")
        text = text.replace("as censored=", "as censored, in cells such as >26 and <20")
        return text.replace("bounds=", "--bounds")


def merged(notes: dict[str, list[Note]]) -> list[Note]:
    """Each target's notes. One that does not hold for them all names its target."""
    found = (
        note if all(note in others for others in notes.values()) else replace(note, target=name)
        for name, own in notes.items()
        for note in own
    )
    return [*dict.fromkeys(found)]
