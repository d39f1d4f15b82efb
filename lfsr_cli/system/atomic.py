"""Making a file or folder appear whole or not at all."""

import ctypes
import hashlib
import io
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lfsr_cli.errors import OutputError

PREFIX = ".lfsr-"
_LOCK, _OLD = "lock", "old"
"""The names that a workspace keeps for itself."""
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def real(path: Path) -> Path:
    """Where a path leads. Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Turn the system's errors into one that names the output, and not our hidden files."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write. It takes the place of `path` if the block ends without an error.

    This is for files of lfsr's own. What a user names goes through `io.output.guard`.
    """
    place = real(path)
    with blamed_on(path), workspace(place, place.parent) as folder:
        staged = folder / f"new{path.suffix}"
        yield staged
        flush(staged)
        replace_file(staged, place)


@contextmanager
def workspace(place: Path, parent: Path) -> Iterator[Path]:
    """A hidden folder below `parent` for making `place`, removed afterwards.

    What a killed process left of the same job is removed first. A lock tells that from a live one.
    All the workspaces for one place share a holder, so that `parent` need not be searched for them.
    """
    holder = parent / f"{PREFIX}{hashlib.sha256(os.fsencode(place.name)).hexdigest()[:12]}"
    for earlier in holder.glob("*"):
        if _is_abandoned(earlier):
            _remove(earlier, place)
    folder = holder / uuid.uuid4().hex[:12]
    try:
        folder.mkdir(parents=True)
        with (folder / _LOCK).open("wb", buffering=0) as lock:
            if _try_lock(lock):
                lock.write(b"1")
            yield folder
    finally:
        _remove(folder, place)
        with suppress(OSError):  # Another process is using it.
            holder.rmdir()


def create(path: Path) -> BinaryIO:
    """Open a new file for a library to write, such that no failure of a write goes unnoticed."""
    return _WithoutDescriptor(io.FileIO(path, "w"))


def flush(path: Path) -> None:
    """Put a file on the disk. A network file system may report that it is full only now."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def replace_file(staged: Path, place: Path) -> None:
    """Move a file to `place`, with the permissions of the one that it replaces."""
    inherit_permissions(staged, place)
    os.replace(staged, place)


def replace_folder(staged: Path, place: Path) -> None:
    """Move a folder from a workspace to `place`. What was there goes with the workspace."""
    if place.exists():
        if _exchange(staged, place):
            return
        os.rename(place, staged.with_name(_OLD))
    os.rename(staged, place)


def inherit_permissions(new: Path, old: Path) -> None:
    """Give `new` the owner, group, mode and access lists of `old`, as far as that is allowed."""
    if not old.exists():
        return
    if sys.platform != "win32":
        status = old.stat()
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(OSError):  # A file system such as FAT has none.
        shutil.copystat(old, new)
        os.utime(new)


class _WithoutDescriptor(io.BufferedWriter):
    """Given a descriptor, Pillow and numpy write to it themselves, and overlook a short write."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


def _exchange(first: Path, second: Path) -> bool:
    """Swap two paths in one step, as Linux can on a local disk. False if they were not swapped."""
    call = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if call is None:
        return False
    return call(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0


def _remove(folder: Path, place: Path) -> None:
    """Remove a workspace. If `replace_folder` was stopped halfway, the old result goes back."""
    if (folder / _OLD).exists() and not place.exists():
        os.rename(folder / _OLD, place)
    shutil.rmtree(folder, ignore_errors=True)


def _is_abandoned(folder: Path) -> bool:
    with suppress(OSError):
        if sys.platform == "win32":  # There, a file that is open cannot be deleted.
            (folder / _LOCK).unlink()
            return True
        with (folder / _LOCK).open("r+b") as lock:
            was_locked = bool(lock.read(1))
            return was_locked and _try_lock(lock)
    return False


def _try_lock(file: BinaryIO) -> bool:
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
