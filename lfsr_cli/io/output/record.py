"""The record kept with a result: what made it, and which files are its own.

A folder holds its record as `.lfsr.json`, and a .mat or .h5 file holds it inside. Any other file
has `.NAME.lfsr.json` beside it, as every file did in version 1.
"""

import base64
import hashlib
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lfsr_cli.choices import Layout
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.io.output import embedded
from lfsr_cli.system import atomic

VERSION = 2
FOLDER_RECORD = ".lfsr.json"


@dataclass(frozen=True)
class Record:
    files: dict[str, str]
    """The SHA-256 of each of the result's files, by name. Empty if the record is inside one."""
    job: dict[str, Any] = field(default_factory=dict)
    """The source, model, scale and every setting that shaped the result."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What the files themselves cannot say, for reading them back. Its key on disk is `form`."""
    complete: bool = True
    array_sha256: str | None = None
    """Of the array in the file that holds this record."""
    version: int = VERSION

    def as_json(self) -> str:
        digests = {"array_sha256": self.array_sha256} if self.array_sha256 else {}
        stored = {
            "version": self.version,
            "files": self.files,
            **digests,
            "job": self.job,
            "form": self.notes,
            "complete": self.complete,
        }
        return json.dumps(stored, indent=1) + "\n"

    def save(self, path: Path) -> None:
        path.write_text(self.as_json(), encoding="utf-8")

    def vouches_for(self, result: Path) -> bool:
        """Whether all of the result is there and unchanged."""
        if self.array_sha256:
            return embedded.is_unchanged(result, self.array_sha256)
        folder = result if result.is_dir() else atomic.real(result).parent
        return self.complete and all(
            os.path.isfile(folder / name) and digest([folder / name]) == expected
            for name, expected in self.files.items()
        )


def beside(file: Path) -> Path:
    """The path of a record that lies beside its file."""
    name = file.name
    name_bytes = len(bytes(file)) - len(bytes(file.parent))
    if name_bytes >= 240:  # The record's own name may have 255 at most.
        name = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return file.with_name(f".{name}.lfsr.json")


def load(result: Path) -> Record | None:
    """The record of a file or folder, or None if it has none that can be trusted."""
    try:
        stored = json.loads(_text_of(result))
        notes = stored.pop("form", {})
        record = Record(**{"version": 1, **stored}, notes=notes)
        return record if _is_sound(record) else None
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return None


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


def _text_of(result: Path) -> str | bytes:
    if result.is_dir():
        path = result / FOLDER_RECORD
    elif inside := embedded.read(result):
        return inside
    else:
        path = beside(atomic.real(result))
    return path.read_bytes() if path.is_file() else ""


def _is_sound(record: Record) -> bool:
    """Whether each part has the form that lfsr gives it. A part of another type may also raise."""
    # These names get deleted on overwriting, so none may lead out of the folder.
    names_are_plain = all(_is_plain_name(name) for name, _ in record.files.items())
    notes_are_sound = all(
        _NOTE_CHECKS[key](note) for key, note in record.notes.items() if key in _NOTE_CHECKS
    )
    return (
        record.version in (1, VERSION)
        and bool(record.files) != bool(record.array_sha256)
        and isinstance(record.job.get("scale", 1), int)
        and names_are_plain
        and notes_are_sound
        and ("grid" not in record.notes or "layout" in record.notes)
    )


def _is_plain_name(name: str) -> bool:
    return name == Path(name).name and name not in ("", "..") and b"\0" not in os.fsencode(name)


def _is_count(number: object) -> bool:
    return type(number) is int and 0 < number < 1 << 16


def _is_grid_of_names(rows: list[list[str]]) -> bool:
    is_rectangle = len({len(row) for row in rows}) == 1
    return is_rectangle and all(_is_plain_name(name) for row in rows for name in row if name)


def _is_lattice(fields: dict[str, Any]) -> bool:
    lattice = Lattice(**fields)
    return 0 <= lattice.phase <= 1 and 0 < lattice.frequency < 1


_NOTE_CHECKS: dict[str, Callable[[Any], object]] = {
    "layout": Layout,
    "grid": lambda grid: len(grid) == 2 and all(map(_is_count, grid)),
    "names": _is_grid_of_names,
    "ppm_peak": _is_count,
    "lattice": _is_lattice,
    "icc": base64.b64decode,
}
"""For a damaged note, each of these raises or gives something false."""
