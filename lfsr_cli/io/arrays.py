"""Light fields as arrays: MATLAB, HDF5 and numpy files."""

import zlib
from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import detect, limits, mosaic
from lfsr_cli.lightfield import LightField, Storage, quantize

SUFFIXES = {".mat": "mat", ".h5": "h5", ".hdf5": "h5", ".npy": "npy"}
_PAIRS = (("Lr_SAI_y", "Hr_SAI_y"), ("data", "label"))
"""The small half and the truth in BasicLFSR's and DPT's prepared files."""
_PAIR_GRID = (5, 5)
_MATLAB_HEADER = b"MATLAB 7.3 MAT-file, written by lfsr. HDF5 schema 1.00 .".ljust(116)
_MATLAB_VERSION = bytes(8) + b"\x00\x02IM"
_MATLAB_CLASSES = {"float32": "single", "float64": "double"}


def read_array(path: Path, grid: tuple[int, int] | None, truth: bool = False) -> LightField:
    """Read any of `SUFFIXES`. Of a prepared pair, read the small half unless `truth` is set."""
    kind = SUFFIXES[path.suffix.lower()]
    try:
        if kind == "npy":
            stored = np.load(path, mmap_mode="r", allow_pickle=False)
            _check(path, stored.shape, stored.dtype)
            field = _light_field(path, np.array(stored), Storage(Layout.ARRAY, kind), {})
        elif _h5py().is_hdf5(path):
            field = _read_hdf5(path, kind, grid, truth)
        else:
            field = _read_old_matlab(path)
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (OSError, ValueError, TypeError, LookupError, EOFError, RuntimeError, zlib.error):
        raise InputError(
            f"{path}: not a whole .{kind} file of numbers; if it should be, copy it again"
        ) from None
    if grid and grid != field.grid:
        raise InputError(f"{path}: holds {field.grid[0]}x{field.grid[1]} views; leave out --grid")
    return field


def is_pair(path: Path) -> bool:
    """Whether the file holds a small light field and its truth, prepared for a network."""
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    try:
        with _h5py().File(path, "r", locking=False) as file:
            return _pair_names(set(file)) is not None
    except OSError:
        return False  # Reading it says what is wrong.


def _h5py() -> Any:
    import h5py

    return h5py


def _pair_names(names: set[str]) -> tuple[str, str] | None:
    return next((pair for pair in _PAIRS if names >= set(pair)), None)


def _read_hdf5(path: Path, kind: str, grid: tuple[int, int] | None, truth: bool) -> LightField:
    with _h5py().File(path, "r", locking=False) as file:
        if pair := _pair_names(set(file)):
            return _read_tiled_luma(path, _dataset(path, file, pair[truth]), grid)
        name = _choose(path, list(file), lambda name: _dataset(path, file, name).ndim)
        dataset = _dataset(path, file, name)
        # MATLAB stores its axes in the reverse order.
        backwards = "MATLAB_class" in dataset.attrs or (kind == "mat" and dataset.shape[-1] > 4)
        _check(path, dataset.shape[::-1] if backwards else dataset.shape, dataset.dtype)
        values = dataset[()].T if backwards else dataset[()]
        return _light_field(path, values, Storage(Layout.ARRAY, kind), dict(dataset.attrs))


def _dataset(path: Path, file: Any, name: str) -> Any:
    """The named array, if all of it is inside this file. Anything else is an empty array."""
    h5py = _h5py()
    item = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
    if item is not None and not isinstance(item, h5py.Dataset):
        return np.empty(0)
    if item is None or item.is_virtual or item.external:
        raise InputError(
            f"{path}: {name} is a link or refers to another file, which is never followed; "
            "store the array in the file itself"
        )
    limits.check_memory(path, prod(item.chunks or ()) * item.dtype.itemsize)
    return item


def _choose(path: Path, names: list[str], dimensions: Callable[[str], int]) -> str:
    candidates = ["LF"] if "LF" in names else [n for n in names if dimensions(n) in (4, 5)]
    if len(candidates) != 1:
        raise InputError(
            f"{path}: no one light field among its variables ({', '.join(names[:8]) or 'none'}); "
            "store it as LF, of shape (rows, columns, height, width, channels)"
        )
    return candidates[0]


def _read_tiled_luma(path: Path, dataset: Any, grid: tuple[int, int] | None) -> LightField:
    if dataset.ndim != 2 or dataset.dtype.kind != "f":
        raise InputError(f"{path}: a prepared pair holds two 2-D arrays of floats; this does not")
    limits.check_image(path, *dataset.shape[::-1])
    limits.check_memory(path, 2 * dataset.nbytes)
    image = np.ascontiguousarray(dataset[()].T, np.float32)[..., None]
    if grid is None:
        seen = detect.grids(image)[1]
        grid = seen if seen[0] == seen[1] > 1 else _PAIR_GRID
    views = mosaic.split(path, image, "tiled", grid)
    return LightField(views, is_luma=True, storage=Storage(Layout.ARRAY, "h5"))


def _read_old_matlab(path: Path) -> LightField:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    with path.open("rb") as file:
        try:
            variables = {name: (shape, kind) for name, shape, kind in whosmat(file)}
            name = _choose(path, list(variables), lambda name: len(variables[name][0]))
            _check(path, variables[name][0], np.dtype(variables[name][1]))
            values = loadmat(file, variable_names=[name], mat_dtype=True)[name]
        except MatReadError as error:
            raise ValueError from error
    return _light_field(path, values, Storage(Layout.ARRAY, "mat"), {})


def _check(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> None:
    full = (*shape, 1)[:5]
    if len(shape) not in (4, 5) or full[4] > 4 or full[3] <= 4 or 0 in shape:
        raise InputError(
            f"{path}: an array of shape {shape} is not a light field; store it as "
            "(rows, columns, height, width) or (rows, columns, height, width, channels)"
        )
    if dtype.kind not in "uif":
        raise InputError(f"{path}: holds {dtype} values; store uint8, uint16 or floats")
    limits.check_light_field(path, full, dtype.itemsize)


def _light_field(
    path: Path, values: np.ndarray, form: Storage, notes: dict[str, Any]
) -> LightField:
    """`notes` are the attributes that `write_array` adds, if the file has them."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype.kind == "u" and values.itemsize <= 2:
        form = Storage(Layout.ARRAY, form.format, integer_mat=form.format == "mat")
        return LightField(values, int(notes.get("lfsr_peak", 0)), storage=form)
    if (values.dtype.kind == "f" and values.max() <= 2) or not np.isfinite(values.max()):
        if notes.get("lfsr_grey") and values.ndim == 5:
            values = values[..., [0, *range(3, values.shape[4])]]
        if peak := int(notes.get("lfsr_peak", 0)):
            whole = np.array([[quantize(view, peak) for view in row] for row in values])
            return LightField(whole, peak, storage=form)
        is_luma = bool(notes.get("lfsr_luma", form.format == "mat" and values.ndim == 4))
        wide = values if values.itemsize in (4, 8) else values.astype(np.float32)
        return LightField(wide, is_luma=is_luma, storage=form)
    # Old HCI scenes, among others, hold 8-bit values in a wider type.
    narrow = values.astype(np.uint8)
    if not np.array_equal(narrow, values):
        raise InputError(
            f"{path}: its {values.dtype} values run from {values.min():g} to {values.max():g}, "
            "so white is unknown; store uint8, uint16, or floats in 0..1"
        )
    return LightField(narrow, storage=form)


def write_array(path: Path, field: LightField) -> None:
    """Write `field` in the array format that its form names, a row of views at a time."""
    if field.storage.format == "npy":
        header = {
            "descr": field.views.dtype.str,
            "fortran_order": False,
            "shape": field.views.shape,
        }
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            file.writelines(view.tobytes() for row in field.views for view in row)
        return
    matlab = field.storage.format == "mat"
    # Through a Python file, a full disk is an OSError. HDF5's own driver can crash on one.
    with path.open("w+b") as raw:
        with _h5py().File(raw, "w", userblock_size=512 if matlab else 0) as file:
            dataset = _matlab_dataset(file, field) if matlab else _plain_dataset(file, field)
            dataset.attrs["lfsr_luma"] = int(field.is_luma)
            dataset.attrs["lfsr_peak"] = 0 if field.is_float else field.peak
        if matlab:
            raw.seek(0)
            raw.write(_MATLAB_HEADER + _MATLAB_VERSION)


def _plain_dataset(file: Any, field: LightField) -> Any:
    dataset = file.create_dataset("LF", field.views.shape, field.views.dtype)
    for place in np.ndindex(field.grid):
        dataset[place] = field.views[place]
    return dataset


def _matlab_dataset(file: Any, field: LightField) -> Any:
    """Floats in 0..1 with three colours, which is what BasicLFSR loads; luma has no fifth axis."""
    scaled = not field.is_float and not field.storage.integer_mat
    dtype = np.dtype(np.float32) if scaled else field.views.dtype
    channels = list(range(field.channels))
    spread = field.channels < 3 and not field.is_luma and not field.storage.integer_mat
    if spread:
        channels = [0, 0, *channels]
    shape = field.views.shape[3::-1]
    dataset = file.create_dataset("LF", shape if field.is_luma else (len(channels), *shape), dtype)
    for index, channel in enumerate(channels):
        for x in range(0, field.width, 64):
            values = field.views[:, :, :, x : x + 64, channel].T
            place = slice(x, x + 64) if field.is_luma else (index, slice(x, x + 64))
            dataset[place] = values / np.float32(field.peak) if scaled else values
    dataset.attrs["MATLAB_class"] = np.bytes_(_MATLAB_CLASSES.get(dtype.name, dtype.name))
    dataset.attrs["lfsr_grey"] = int(spread)
    return dataset
