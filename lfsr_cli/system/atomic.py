"""Making a file or folder appear whole or not at all."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".lfsr-"


@contextmanager
def workspace(parent: Path, name: str) -> Iterator[Path]:
    """A hidden folder in `parent` for making `name`, removed afterwards.

    What a killed process left of the same job is removed first. A lock tells that from a live one.
    """
    prefix = f"{PREFIX}{hashlib.sha256(os.fsencode(name)).hexdigest()[:12]}-"
    parent.mkdir(parents=True, exist_ok=True)
    for earlier in parent.glob(f"{prefix}*"):
        with suppress(OSError), (earlier / "lock").open("r+b") as lock:
            if lock.read(1) and _try_lock(lock.fileno()):
                shutil.rmtree(earlier)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    try:
        with (folder / "lock").open("wb", buffering=0) as lock:
            if _try_lock(lock.fileno()):
                lock.write(b"1")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _try_lock(descriptor: int) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def flush(path: Path) -> None:
    """Put a file on the disk. A network file system may report that it is full only now."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write. It takes the place of `path` if the block ends without an error."""
    with workspace(path.parent, path.name) as folder:
        staged = folder / f"new{path.suffix}"
        yield staged
        flush(staged)
        os.replace(staged, path)
