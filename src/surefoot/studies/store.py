"""A run's folder: its settings, and a small file for each finished piece."""

import hashlib
import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from surefoot import __version__
from surefoot.errors import InputError
from surefoot.files.writers.output import write_whole
from surefoot.studies.replicates import Moments
from surefoot.studies.study import Study


def _write(path: Path, text: str) -> None:
    write_whole(path, lambda draft: draft.write_text(text, encoding="utf-8"))


def _describe(value: Any) -> str:
    """A method and all its settings, without memory addresses, which differ from run to run."""
    if hasattr(value, "get_params"):
        settings = {k: v for k, v in value.get_params(deep=False).items() if k != "n_jobs"}
    elif hasattr(value, "predict_interval") or hasattr(value, "p_values"):
        settings = getattr(value, "__dict__", {})
    elif isinstance(value, list | tuple):
        return f"[{', '.join(map(_describe, value))}]"
    else:
        return re.sub(r" at 0x\w+", "", repr(value))
    listed = ", ".join(f"{key}={_describe(setting)}" for key, setting in settings.items())
    return f"{type(value).__name__}({listed})"


def settings_of(studies: list[Study], replicates: int, seed: int) -> dict[str, Any]:
    """All that decides the results. Functions cannot be compared, so their first data stands in."""
    settings: dict[str, Any] = {"version": __version__, "replicates": replicates, "seed": seed}
    settings["studies"] = [study.name for study in studies]
    for study in studies:
        sample = study.draw(0, 0)
        data = np.column_stack([sample.X, sample.means, sample.y]).astype(np.float32)
        settings[f"the design of {study.name}"] = hashlib.sha256(data.tobytes()).hexdigest()
        settings[f"the levels of {study.name}"] = [study.coverage, study.alpha]
        settings[f"the holes of {study.name}"] = _describe(list(study.holes))
        settings[f"the methods of {study.name}"] = [
            [name, _describe(method), study.most_replicates.get(name)]
            for name, method in study.methods.items()
        ]
    return settings


class Store:
    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        """Start a run in `folder`, or resume the one that is there."""
        self.pieces, path = folder / "pieces", folder / "settings.json"
        try:
            if path.exists():
                self._compare(json.loads(path.read_text(encoding="utf-8")), settings, folder)
            elif folder.exists() and any(not p.name.startswith(".") for p in folder.iterdir()):
                raise InputError(f"{folder} holds other files. Choose a new or empty folder.")
            folder.mkdir(parents=True, exist_ok=True)
            _write(path, json.dumps(settings, indent=1))
            self.pieces.mkdir(exist_ok=True)
        except (OSError, json.JSONDecodeError) as error:
            raise InputError(f"Cannot use the folder {folder}: {error}.") from None

    @staticmethod
    def _compare(old: Any, new: dict[str, Any], folder: Path) -> None:
        for key, value in new.items():
            was = old.get(key) if isinstance(old, dict) else None
            if was != value:
                detail = f" ({was} there, {value} now)" if isinstance(value, int) else ""
                raise InputError(
                    f"{folder} holds a run with other settings: {key}{detail}. Resume it with its "
                    "own settings, or choose another folder."
                )

    def save(self, key: str, moments: Moments) -> None:
        text = json.dumps(asdict(moments), default=lambda array: array.tolist())
        _write(self.pieces / f"{key}.json", text)

    def load(self, key: str) -> Moments | None:
        """None if the piece is not finished, or if a power cut spoilt its file."""
        try:
            return Moments(**json.loads((self.pieces / f"{key}.json").read_text(encoding="utf-8")))
        except (FileNotFoundError, ValueError):
            return None
