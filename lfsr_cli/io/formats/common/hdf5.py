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


@contextmanager
def variables(path: Path, is_mat: bool) -> Iterator[array.Variables]:
    """The arrays in every group of a file, which stays open for loading them."""
    with open_file(path) as file:
        links: dict[str, Any] = {}
        file.visititems_links(links.__setitem__)
        found = {}
        for name, link in links.items():
            if name.startswith("#"):  # MATLAB's own bookkeeping.
                continue
            item = file[name] if isinstance(link, h5py.HardLink) else None
            if item is None or isinstance(item, h5py.Dataset):
                # Octave makes each variable a group, with the array as its `value`.
                found[name.replace("/value", "")] = _variable(path, item, is_mat)
        yield found


def _variable(path: Path, stored: h5py.Dataset | None, is_mat: bool) -> array.Variable:
    if stored is None or stored.is_virtual or stored.external:
        return array.Variable((), np.dtype(object), lambda: np.empty(()), is_elsewhere=True)
    shape: tuple[int, ...] = stored.shape or ()
    # MATLAB and Octave store their axes in the reverse order.
    is_backwards = (
        "MATLAB_class" in stored.attrs
        or "OCTAVE_NEW_FORMAT" in stored.parent.attrs
        or (is_mat and len(shape) > 0 and shape[-1] > 4)
    )

    def load() -> np.ndarray:
        limits.check_memory(path, prod(stored.chunks or ()) * stored.dtype.itemsize)
        return stored[()].T if is_backwards else stored[()]

    return array.Variable(
        shape[::-1] if is_backwards else shape, stored.dtype, load, _marks(stored)
    )


def own_array(path: Path, file: h5py.File) -> h5py.Dataset:
    """The array in a file that lfsr wrote. In any other file this may raise."""
    is_here = isinstance(file.get(array.VARIABLE, getlink=True), h5py.HardLink)
    stored = file[array.VARIABLE] if is_here else None
    if (
        not isinstance(stored, h5py.Dataset)
        or stored.is_virtual
        or stored.external
        or stored.chunks
    ):
        raise InputError(f"{path}: not written by lfsr")
    return stored


@contextmanager
def creating(path: Path, reserved_bytes: int = 0) -> Iterator[h5py.File]:
    """Yield a new file, whose first `reserved_bytes` are left for a header."""
    # Through a Python file, a full disk is an OSError. HDF5's own driver can crash on one.
    with path.open("w+b") as raw, h5py.File(raw, "w", userblock_size=reserved_bytes) as file:
        yield file


def write_marks(stored: h5py.Dataset, field: LightField) -> None:
    stored.attrs["lfsr_luma"] = int(field.is_luma)
    stored.attrs["lfsr_peak"] = 0 if field.is_float else field.peak


def _marks(stored: h5py.Dataset) -> array.Marks | None:
    attributes = stored.attrs
    if "lfsr_luma" not in attributes:
        return None
    return array.Marks(
        peak=int(attributes.get("lfsr_peak", 0)),
        is_luma=bool(attributes["lfsr_luma"]),
        grey_as_rgb=bool(attributes.get("lfsr_grey")),
    )
