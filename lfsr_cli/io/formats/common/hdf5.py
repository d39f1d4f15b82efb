"""HDF5, which .h5 files and MATLAB's version 7.3 files both are."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.formats.common import array
from lfsr_cli.lightfield import LightField


def is_hdf5(path: Path) -> bool:
    return bool(h5py.is_hdf5(path))


def open_file(path: Path) -> h5py.File:
    return h5py.File(path, "r", locking=False)


def read(path: Path, format: str) -> LightField:
    with open_file(path) as file:
        name = array.choose_variable(path, list(file), lambda name: dataset(path, file, name).ndim)
        stored = dataset(path, file, name)
        # MATLAB stores its axes in the reverse order.
        ends_in_channels = format != "mat" or stored.shape[-1] <= 4
        backwards = "MATLAB_class" in stored.attrs or not ends_in_channels
        array.check(path, stored.shape[::-1] if backwards else stored.shape, stored.dtype)
        values = stored[()].T if backwards else stored[()]
        return array.to_light_field(path, values, format, _read_marks(stored))


def dataset(path: Path, file: h5py.File, name: str) -> Any:
    """The named array, not yet loaded. A group counts as an empty array, and a link is refused."""
    is_link = not isinstance(file.get(name, getlink=True), h5py.HardLink)
    if not is_link:
        item = file[name]
        if not isinstance(item, h5py.Dataset):
            return np.empty(0)
        if not item.is_virtual and not item.external:
            limits.check_memory(path, prod(item.chunks or ()) * item.dtype.itemsize)
            return item
    raise InputError(
        f"{path}: {name} is a link or refers to another file, which is never followed; "
        "store the array in the file itself"
    )


@contextmanager
def creating(path: Path, reserved_bytes: int = 0) -> Iterator[h5py.File]:
    """Yield a new file, whose first `reserved_bytes` are left for a header."""
    # Through a Python file, a full disk is an OSError. HDF5's own driver can crash on one.
    with path.open("w+b") as raw, h5py.File(raw, "w", userblock_size=reserved_bytes) as file:
        yield file


def write_marks(stored: h5py.Dataset, field: LightField) -> None:
    stored.attrs["lfsr_luma"] = int(field.is_luma)
    stored.attrs["lfsr_peak"] = 0 if field.is_float else field.peak


def _read_marks(stored: h5py.Dataset) -> array.Marks:
    attributes = stored.attrs
    return array.Marks(
        peak=int(attributes.get("lfsr_peak", 0)),
        is_luma=bool(attributes["lfsr_luma"]) if "lfsr_luma" in attributes else None,
        grey_as_rgb=bool(attributes.get("lfsr_grey")),
    )
