"""A record's place inside a .mat or .h5 file: an attribute of the array, which other tools ignore.

A file beside it would break those that load every file in a folder, as BasicLFSR does.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lfsr_cli.errors import InputError
from lfsr_cli.io import formats, limits
from lfsr_cli.io.formats.common.array import VARIABLE

_ATTRIBUTE = "lfsr_record"
_BYTES_AT_ONCE = 1 << 22
_DAMAGE = (OSError, ValueError, TypeError, LookupError, RuntimeError, AttributeError, InputError)
"""What is raised for a file that is damaged, or is not one of ours."""


def can_hold(format: formats.Format | None) -> bool:
    return isinstance(format, formats.ArrayFormat) and format.hdf5


def read(path: Path) -> str | None:
    """The text of the record in a file, if it has one."""
    if can_hold(formats.by_suffix(path.suffix)) and path.is_file():
        with suppress(*_DAMAGE), _array_in(path) as array:
            return str(array.attrs[_ATTRIBUTE])
    return None


def write(path: Path, text: str) -> None:
    """Add a record to a file that lfsr has just written."""
    import h5py

    with path.open("r+b") as raw, h5py.File(raw, "r+") as file:
        file[VARIABLE].attrs[_ATTRIBUTE] = text


def array_digest(path: Path) -> str:
    """The SHA-256 of the array's bytes, in the order in which HDF5 gives them."""
    total = hashlib.sha256()
    with _array_in(path) as array:
        if not 0 < array.size <= 4 * limits.MAX_PIXELS:
            raise InputError(f"{path}: its array is empty, or past the limit")
        blocks, length = array.shape[:2]
        step = max(_BYTES_AT_ONCE * blocks * length // array.nbytes, 1)
        for block in range(blocks):
            for start in range(0, length, step):
                total.update(array[block, start : start + step])
    return total.hexdigest()


def is_unchanged(path: Path, digest: str) -> bool:
    with suppress(*_DAMAGE):
        return array_digest(path) == digest
    return False


@contextmanager
def _array_in(path: Path) -> Iterator[Any]:
    from lfsr_cli.io.formats.common import hdf5

    with hdf5.open_file(path) as file:
        yield hdf5.own_array(path, file)
