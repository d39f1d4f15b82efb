"""Reading a light field from an array file in any format of the table, or from a prepared pair.

A prepared pair is an HDF5 file with a small light field and its truth, each a tiled image of luma.
"""

import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import formats, limits, mosaic
from lfsr_cli.io.detect import mosaics
from lfsr_cli.lightfield import LightField, Storage

_PAIR_NAMES = (("Lr_SAI_y", "Hr_SAI_y"), ("data", "label"))
"""The small half and the truth in BasicLFSR's and DPT's prepared files."""
_USUAL_PAIR_GRID = (5, 5)
_DAMAGE = (OSError, ValueError, TypeError, LookupError, EOFError, RuntimeError, zlib.error)
"""What the libraries raise on a damaged file."""


def read_array(path: Path, grid: tuple[int, int] | None, truth: bool = False) -> LightField:
    """Read a file with an array format's suffix. Of a pair, the small half or the `truth`."""
    format = formats.by_suffix(path.suffix)
    assert isinstance(format, formats.ArrayFormat)
    try:
        field = _read_half(path, grid, truth) if is_pair(path) else format.codec.read(path)
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except _DAMAGE:
        raise InputError(
            f"{path}: not a whole .{format.name} file of numbers; if it should be, copy it again"
        ) from None
    if grid and grid != field.grid:
        raise InputError(f"{path}: holds {field.grid[0]}x{field.grid[1]} views; leave out --grid")
    return field


def is_pair(path: Path) -> bool:
    """Whether the file is a prepared pair."""
    format = formats.by_suffix(path.suffix)
    if not (isinstance(format, formats.ArrayFormat) and format.hdf5 and path.is_file()):
        return False
    from lfsr_cli.io.formats.common import hdf5

    try:
        with hdf5.open_file(path) as file:
            return bool(_pairs_among(file))
    except OSError:
        return False  # Reading it says what is wrong.


def _pairs_among(names: Iterable[str]) -> list[tuple[str, str]]:
    present = set(names)
    return [pair for pair in _PAIR_NAMES if present.issuperset(pair)]


def _read_half(path: Path, grid: tuple[int, int] | None, truth: bool) -> LightField:
    from lfsr_cli.io.formats.common import hdf5

    with hdf5.open_file(path) as file:
        small_name, truth_name = _pairs_among(file)[0]
        stored = hdf5.dataset(path, file, truth_name if truth else small_name)
        if stored.ndim != 2 or stored.dtype.kind != "f":
            raise InputError(
                f"{path}: a prepared pair holds two 2-D arrays of floats; this does not"
            )
        width, height = stored.shape  # In MATLAB's order.
        limits.check_image(path, height, width)
        limits.check_memory(path, 2 * stored.nbytes)
        image = np.ascontiguousarray(stored[()].T, np.float32)[..., None]
    if grid is None:
        grid = mosaics.square_of_tiles(image) or _USUAL_PAIR_GRID
    views = mosaic.split(path, image, Layout.TILED, grid)
    return LightField(views, is_luma=True, storage=Storage(Layout.ARRAY, "h5"))
