"""The record kept with a result: what made it, and which files are its own.

A folder holds its record as `.lfsr.json`; a single file has `.NAME.lfsr.json` beside it.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDER_RECORD = ".lfsr.json"


@dataclass(frozen=True)
class Record:
    files: dict[str, str]
    """The SHA-256 of each of the result's files, by name."""
    job: dict[str, Any] = field(default_factory=dict)
    """The source, model, scale and every setting that shaped the result."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the files themselves cannot say, for reading them back. Its key on disk is `form`."""
    complete: bool = True

    def save(self, path: Path) -> None:
        stored = {
            "files": self.files,
            "job": self.job,
            "form": self.notes,
            "complete": self.complete,
        }
        path.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")

    def vouches_for(self, result: Path) -> bool:
        """Whether every file is there and unchanged."""
        folder = result if result.is_dir() else result.parent
        return self.complete and all(
            (folder / name).is_file() and digest([folder / name]) == expected
            for name, expected in self.files.items()
        )


def beside(file: Path) -> Path:
    """The path of a single file's record."""
    name = file.name
    name_bytes = len(bytes(file)) - len(bytes(file.parent))
    if name_bytes >= 240:  # The record's own name may have 255 at most.
        name = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return file.with_name(f".{name}.lfsr.json")


def load(result: Path) -> Record | None:
    """The record of a file or folder, or None if it has none that can be trusted."""
    path = result / FOLDER_RECORD if result.is_dir() else beside(result)
    try:
        stored = json.loads(path.read_bytes())
        notes = stored.pop("form", {})
        record = Record(**stored, notes=notes)
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    if not all(isinstance(part, dict) for part in (record.files, record.job, record.notes)):
        return None
    # These names get deleted on overwriting, so none may lead out of the folder.
    plain = all(name == Path(name).name and name not in ("", "..") for name in record.files)
    return record if plain and record.files else None


def is_unfinished(folder: Path) -> bool:
    """Whether moving views into this folder was cut short, so that it must not be read."""
    found = load(folder)
    return found is not None and not found.complete


def digest(files: Iterable[Path]) -> str:
    """The SHA-256 of the files' contents, one after the other."""
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: total)
    return total.hexdigest()
