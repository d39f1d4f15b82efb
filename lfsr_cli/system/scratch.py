"""Arrays that live in a file, for results too large for memory."""

import mmap
import os
import tempfile
from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.system.atomic import PREFIX


def allocate(folder: Path, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """A new array whose memory is a file in `folder`.

    The system deletes it when the array or the process ends. On Windows nothing else could.
    """
    size = prod(shape) * dtype.itemsize
    with tempfile.TemporaryFile(prefix=PREFIX, dir=folder) as file:
        if hasattr(os, "posix_fallocate"):
            # Claimed now: writing to a mapped file on a full disk would kill the process.
            os.posix_fallocate(file.fileno(), 0, size)
        file.truncate(size)
        return np.ndarray(shape, dtype, _Scratch(file.fileno(), size))


def release(array: np.ndarray) -> None:
    """Give back the memory that an array from `allocate` has used. Others are left alone."""
    base: object = array
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, _Scratch) and hasattr(mmap, "MADV_DONTNEED"):
        base.madvise(mmap.MADV_DONTNEED)


class _Scratch(mmap.mmap):
    """Marks our own shared mappings: on a caller's private one, releasing would discard data."""
