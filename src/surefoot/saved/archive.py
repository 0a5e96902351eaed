"""The model file: a zip archive of JSON and .npy arrays, which ends in its own checksum."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from surefoot import __version__
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator
from surefoot.files.schema import Schema
from surefoot.files.writers.output import check_writable, names_a_table, write_whole
from surefoot.model import SurefootRegressor
from surefoot.saved.checks import check_indices
from surefoot.saved.layout import Reader, Writer
from surefoot.saved.version_1 import FirstReader
from surefoot.saved.version_2 import SecondReader

FORMAT, VERSION = "surefoot model", 3
READERS = {1: FirstReader, 2: SecondReader, VERSION: Reader}
DIGEST_LENGTH = 64
TRAINING_DATA = "A model file holds its training data. Share it only as you would share that data."
NO_ROWS = "It holds no training row, but it does hold the names of columns and categories."


def notice_for(model: TableEstimator) -> str:
    return NO_ROWS if _is_without_rows(model) else TRAINING_DATA


def _is_without_rows(model: TableEstimator) -> bool:
    return isinstance(model, SurefootRegressor) and model.sparsity_test_.reference_.is_made_up


def _digest(file: IO[bytes]) -> bytes:
    """Of all but the end, where it is kept. The file is left at that place."""
    found, left = hashlib.sha256(), file.seek(0, io.SEEK_END) - DIGEST_LENGTH
    file.seek(0)
    while piece := file.read(min(left, 1 << 20)):
        found.update(piece)
        left -= len(piece)
    return found.hexdigest().encode()


def pack(
    path: Path,
    content: Any,
    arrays: list[np.ndarray],
    version: int = VERSION,
    notice: str = TRAINING_DATA,
) -> None:
    """The file holds no time, so the same model gives the same bytes."""
    header = {"format": FORMAT, "version": version, "written_by": __version__}
    texts = {
        "format.json": json.dumps({**header, "notice": notice, "arrays": len(arrays)}),
        "model.json": json.dumps(content, allow_nan=False),
    }
    with path.open("w+b") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, text in texts.items():
                with archive.open(name, "w") as entry:
                    entry.write(text.encode())
            for number, array in enumerate(arrays):
                with archive.open(
                    f"arrays/{number}.npy", "w", force_zip64=array.nbytes > 2**30
                ) as entry:
                    np.lib.format.write_array(entry, array, allow_pickle=False)
            archive.comment = bytes(DIGEST_LENGTH)
        file.write(_digest(file))


def _starts_as_a_model(file: IO[bytes]) -> bool:
    return b"format.json" in file.read(64)


def check_model_destination(path: Path, inputs: list[Path]) -> None:
    """A model replaces only a model, and takes no table's name."""
    check_writable(path, inputs)
    advice = "Give -o a name such as price.surefoot."
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if not _starts_as_a_model(file):
                raise InputError(f"{path} is not a model file, and would be lost. {advice}")
    elif names_a_table(path):
        raise InputError(f"{path} is a name for a table, and this command writes a model. {advice}")


def unpack(path: Path) -> tuple[Any, list[np.ndarray], int]:
    """The content, the arrays and the version, if the file is whole and of no later format."""
    try:
        file: IO[bytes] = path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        if not _starts_as_a_model(file):
            raise InputError(f"{path} is not a Surefoot model file.")
        archive = zipfile.ZipFile(file)
        header = json.loads(archive.read("format.json"))
        if header["format"] == FORMAT and header["version"] > VERSION:
            raise InputError(
                f"{path} has format version {header['version']}, from a newer Surefoot. This one "
                f"reads up to version {VERSION}. Upgrade Surefoot to open it."
            )
        if _digest(file) != file.read():
            raise ValueError("its checksum does not match")
        entries = (archive.open(f"arrays/{number}.npy") for number in range(header["arrays"]))
        arrays = [np.lib.format.read_array(entry, allow_pickle=False) for entry in entries]
        return json.loads(archive.read("model.json")), arrays, header["version"]


def write_model(model: TableEstimator, schema: Schema | None, path: Path) -> None:
    writer = Writer()
    content = {"model": writer(model)}
    check_is_fitted(model)
    if not getattr(model, "keep_rows", True) and not _is_without_rows(model):
        raise InputError("This model was fitted with its rows. Fit it again with keep_rows=False.")
    if schema is not None and _is_without_rows(model):
        schema = schema.without_values(model.columns_)
    content["schema"], notice = writer(schema), notice_for(model)
    write_whole(path, lambda draft: pack(draft, content, writer.arrays, notice=notice))


def read_model(path: Path) -> tuple[Any, Schema | None]:
    """The model, and how its training file was read if the command made it."""
    try:
        content, arrays, version = unpack(path)
        reader = READERS[version](arrays)
        model, schema = reader(content["model"]), reader(content["schema"])
        is_model = isinstance(model, TableEstimator) and hasattr(model, "columns_")
        if not is_model or not isinstance(schema, Schema | None):
            raise ValueError("it holds no model")
        check_indices(reader.built)
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in the zip, the JSON or any array
        cause = "its end is missing" if "not a zip file" in str(error) else error
        raise InputError(f"{path} is damaged or was altered: {cause}.") from None
    return model, schema


def save(model: TableEstimator, path: str | Path) -> None:
    """Write a fitted Surefoot estimator to a file that holds no code.

    Unless the model was fitted with `keep_rows=False`, the file holds the training data. Share it
    only as you would share that data.
    """
    write_model(model, None, Path(path))


def load(path: str | Path) -> Any:
    """The estimator in a file from `save` or `surefoot fit`. Loading runs no code from the file."""
    return read_model(Path(path))[0]
