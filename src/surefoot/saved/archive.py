"""The model file: a zip archive of JSON and .npy arrays, which ends in its own checksum."""

import hashlib
import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from surefoot import __version__
from surefoot.errors import InputError
from surefoot.estimator import TableEstimator
from surefoot.files.output import write_whole
from surefoot.files.schema import Schema
from surefoot.saved.checks import check_indices
from surefoot.saved.layout import Reader, Writer
from surefoot.saved.version_1 import FirstReader

FORMAT, VERSION = "surefoot model", 2
READERS = {1: FirstReader, VERSION: Reader}
DIGEST_LENGTH = 64
TRAINING_DATA = "A model file holds its training data. Share it only as you would share that data."


def pack(content: Any, arrays: list[np.ndarray], version: int = VERSION) -> bytes:
    """The bytes of a file. They hold no time, so the same model gives the same bytes."""
    header = {"format": FORMAT, "version": version, "written_by": __version__}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def add(name: str, data: bytes | str) -> None:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)

        add("format.json", json.dumps({**header, "notice": TRAINING_DATA, "arrays": len(arrays)}))
        add("model.json", json.dumps(content, allow_nan=False))
        for number, array in enumerate(arrays):
            np.save(stream := io.BytesIO(), array, allow_pickle=False)
            add(f"arrays/{number}.npy", stream.getvalue())
        archive.comment = bytes(DIGEST_LENGTH)
    body = buffer.getvalue()[:-DIGEST_LENGTH]
    return body + hashlib.sha256(body).hexdigest().encode()


def unpack(data: bytes, label: str) -> tuple[Any, list[np.ndarray], int]:
    """The content, the arrays and the version, if the file is whole and of no later format."""
    if b"format.json" not in data[:64]:
        raise InputError(f"{label} is not a Surefoot model file.")
    archive = zipfile.ZipFile(io.BytesIO(data))
    header = json.loads(archive.read("format.json"))
    if header["format"] == FORMAT and header["version"] > VERSION:
        raise InputError(
            f"{label} has format version {header['version']}, from a newer Surefoot. This one "
            f"reads up to version {VERSION}. Upgrade Surefoot to open it."
        )
    if hashlib.sha256(data[:-DIGEST_LENGTH]).hexdigest().encode() != data[-DIGEST_LENGTH:]:
        raise ValueError("its checksum does not match")
    names = (f"arrays/{number}.npy" for number in range(header["arrays"]))
    arrays = [np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names]
    return json.loads(archive.read("model.json")), arrays, header["version"]


def write_model(model: TableEstimator, schema: Schema | None, path: Path) -> None:
    writer = Writer()
    content = {"model": writer(model), "schema": writer(schema)}
    check_is_fitted(model)
    data = pack(content, writer.arrays)
    write_whole(path, lambda draft: draft.write_bytes(data))


def read_model(path: Path) -> tuple[Any, Schema | None]:
    """The model, and how its training file was read if the command made it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        content, arrays, version = unpack(data, str(path))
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

    The file holds the training data. Share it only as you would share that data.
    """
    write_model(model, None, Path(path))


def load(path: str | Path) -> Any:
    """The estimator in a file from `save` or `surefoot fit`. Loading runs no code from the file."""
    return read_model(Path(path))[0]
