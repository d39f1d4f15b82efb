"""The record kept with a result: what made it, and which files are its own.

A folder holds its record as `.lfsr.json`; a single file has `.NAME.lfsr.json` beside it.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FOLDER_RECORD = ".lfsr.json"


@dataclass(frozen=True)
class Record:
    files: dict[str, str]
    """The SHA-256 of each of the result's files, by name."""
    job: dict[str, Any] = field(default_factory=dict)
    """The source, model, scale and every setting that shaped the result."""
    form: dict[str, Any] = field(default_factory=dict)
    """What the files themselves cannot say, for reading them back."""
    complete: bool = True

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")

    def vouches_for(self, result: Path) -> bool:
        """Whether every file is there and unchanged."""
        folder = result if result.is_dir() else result.parent
        return self.complete and all(
            (folder / name).is_file() and digest([folder / name]) == expected
            for name, expected in self.files.items()
        )


def beside(file: Path) -> Path:
    # File names have at most 255 bytes.
    name = file.name if len(bytes(file)) - len(bytes(file.parent)) < 240 else digest_of(file.name)
    return file.with_name(f".{name}.lfsr.json")


def load(result: Path) -> Record | None:
    """The record of a file or folder, or None if it has none that can be trusted."""
    path = result / FOLDER_RECORD if result.is_dir() else beside(result)
    try:
        record = Record(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    if not all(isinstance(part, dict) for part in (record.files, record.job, record.form)):
        return None
    # These names get deleted on overwriting, so none may lead out of the folder.
    plain = all(name == Path(name).name and name not in ("", "..") for name in record.files)
    return record if plain and record.files else None


def digest(files: Iterable[Path]) -> str:
    """The SHA-256 of the files' contents, one after the other."""
    total = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: total)
    return total.hexdigest()


def digest_of(name: str) -> str:
    return hashlib.sha256(bytes(Path(name))).hexdigest()[:16]
