"""MATLAB's .mat. Versions 5 and 7.3 and Octave's HDF5 are read, and 7.3 is written."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lfsr_cli.io.formats.common import array, hdf5
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import machine
from lfsr_cli.system.threads import map_ahead

_TITLE = b"MATLAB 7.3 MAT-file, written by lfsr. HDF5 schema 1.00 .".ljust(116)
_VERSION = bytes(8) + b"\x00\x02IM"
_HEADER_BYTES = 512
_CLASS_BY_DTYPE = {"float32": "single", "float64": "double"}
_COLUMNS_AT_ONCE = 16
_MOST_THREADS = 2
"""They keep up with the disk. More would only hold more columns in memory."""


def variables(path: Path) -> AbstractContextManager[array.Variables]:
    if hdf5.is_hdf5(path):
        return hdf5.variables(path, is_mat=True)
    return nullcontext(_version_5_variables(path))


def _version_5_variables(path: Path) -> array.Variables:
    from scipy.io import loadmat, whosmat

    def load(name: str) -> np.ndarray:
        with path.open("rb") as file:
            return loadmat(file, variable_names=[name], mat_dtype=True)[name]

    with path.open("rb") as file:
        listed = whosmat(file)
    found = {
        name: array.Variable(shape, np.dtype(matlab_class), partial(load, name))
        for name, shape, matlab_class in listed
        if matlab_class in np.sctypeDict
    }
    if array.VARIABLE not in found:  # Only loading a struct tells what is in it.
        for name, _, matlab_class in listed:
            if matlab_class == "struct":
                found |= _fields(name, load(name))
    return found


def _fields(name: str, values: Any) -> Iterator[tuple[str, array.Variable]]:
    """The arrays in a struct that is loaded, and in those within it."""
    if not isinstance(values, np.ndarray):
        return
    if not values.dtype.names:
        yield name, array.Variable(values.shape, values.dtype, lambda: values)
    elif values.size == 1:
        for field in values.dtype.names:
            yield from _fields(f"{name}/{field}", values[field].item())


def write(path: Path, field: LightField) -> None:
    with hdf5.creating(path, _HEADER_BYTES) as file:
        hdf5.write_marks(_store(file, field), field)
    with path.open("r+b") as raw:
        raw.write(_TITLE + _VERSION)


def _store(file: Any, field: LightField) -> Any:
    """Add the light field to an HDF5 file, with its axes reversed, and return the data set.

    It becomes floats in 0..1 with three colours, which is what BasicLFSR loads. Luma has no axis of
    channels, and what came from a .mat of integers stays as it came.
    """
    as_it_came = field.storage.integer_mat
    to_floats = not field.is_float and not as_it_came
    grey_as_rgb = field.channels < 3 and not field.is_luma and not as_it_came
    dtype = np.dtype(np.float32) if to_floats else field.views.dtype
    source_channels = list(range(field.channels))
    if grey_as_rgb:
        source_channels = [0, 0, *source_channels]

    rows, columns = field.grid
    plane = (field.width, field.height, columns, rows)
    shape = plane if field.is_luma else (len(source_channels), *plane)
    stored = file.create_dataset(array.VARIABLE, shape, dtype)

    def as_stored(xs: slice) -> tuple[slice, np.ndarray]:
        values = _reversed(field.views[:, :, :, xs])[source_channels]
        return xs, values / np.float32(field.peak) if to_floats else values

    lefts = range(0, field.width, _COLUMNS_AT_ONCE)
    bands = (slice(left, left + _COLUMNS_AT_ONCE) for left in lefts)
    for xs, values in map_ahead(as_stored, bands, min(machine.threads(), _MOST_THREADS)):
        stored[..., xs, :, :, :] = values[0] if field.is_luma else values
    stored.attrs["MATLAB_class"] = np.bytes_(_CLASS_BY_DTYPE.get(dtype.name, dtype.name))
    stored.attrs["lfsr_grey"] = int(grey_as_rgb)
    return stored


def _reversed(views: np.ndarray) -> np.ndarray:
    """`views.T`, by way of one matrix, which OpenCV transposes ten times as fast as numpy would."""
    rows, columns, height, width, channels = views.shape
    matrix = views.transpose(2, 1, 0, 3, 4).reshape(-1, width * channels)
    return cv2.transpose(matrix).reshape(width, channels, height, columns, rows).swapaxes(0, 1)
