"""A text file as UTF-8, whatever it was saved in."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

import chardet

from surefoot.errors import InputError

MOST_BYTES = 1 << 25  # that the guess looks at
# Thai, Baltic and Vietnamese fit most Western text too. See benchmarks/detectors.py.
DETECTING = {
    "encoding_era": chardet.EncodingEra.MODERN_WEB,
    "exclude_encodings": ["cp874", "tis-620", "cp1257", "iso8859-13", "cp1258"],
    "compat_names": False,
    "max_bytes": MOST_BYTES,
}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ACCENTED_WORD = re.compile(r"\w{0,20}[^\x00-\x7f][^\s,;|\"]{0,20}")


class Recoded(NamedTuple):
    """`encoding` is None for Unicode. The `note` shows how any other was read."""

    path: Path
    encoding: str | None = None
    note: str | None = None


def not_all_text(label: str, encoding: str) -> InputError:
    return InputError(f"{label} is not all {encoding} text. Give --encoding, or save it as UTF-8.")


def _copy(path: Path, encoding: str, to: Path) -> str | None:
    """With the first word that is not ASCII."""
    word = None
    with path.open(encoding=encoding, newline="") as original, to.open("wb") as copy:
        while piece := original.read(1 << 20):
            copy.write(piece.encode())
            word = word or (not piece.isascii() and _ACCENTED_WORD.search(piece))
    return word[0] if word else None


def as_utf8(path: Path, label: str, scratch: Path, given: str | None) -> Recoded:
    """Only a byte-order mark overrules a `given` encoding."""
    with path.open("rb") as file:
        start = file.read(MOST_BYTES + 1)
    given = None if start.startswith(_MARKS) else given
    encoding = given or chardet.detect(start, **DETECTING)["encoding"]  # type: ignore[arg-type]
    if encoding is None:
        raise InputError(f"{label} is not a CSV, Excel or Parquet file.")
    if not given and encoding in ("ascii", "utf-8", "utf-8-sig"):
        return Recoded(path)
    try:
        word = _copy(path, encoding, recoded := scratch / "recoded")
    except LookupError:
        raise InputError(
            f"{given!r} is not an encoding. Give one such as windows-1250 or big5."
        ) from None
    except UnicodeError:
        raise not_all_text(label, encoding) from None
    if word is None or codecs.lookup(encoding).name.startswith("utf"):
        return Recoded(recoded)
    if given:
        return Recoded(recoded, encoding, f"{label}: read as {encoding}, which gives {word!r}.")
    guess = f"its encoding was guessed as {encoding}, which gives {word!r}"
    return Recoded(recoded, encoding, f"{label}: {guess}. If that is wrong, give --encoding.")
