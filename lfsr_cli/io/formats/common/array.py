"""Finding the light field among a file's arrays, and telling what its numbers mean."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.lightfield import BRIGHTEST_FLOAT, LightField, Storage, quantize

VARIABLE = "LF"
"""The name that a light field is looked for, and written, under."""


@dataclass(frozen=True)
class Marks:
    """What lfsr notes with an array that it writes. A foreign file has none of it."""

    peak: int = 0
    """White of the integers that it came from, or 0."""
    is_luma: bool | None = None
    grey_as_rgb: bool = False
    """Whether the three colours are copies of one grey."""


NO_MARKS = Marks()


def choose_variable(path: Path, names: list[str], count_axes: Callable[[str], int]) -> str:
    """The variable that holds the light field: `LF`, or the only one with 4 or 5 axes."""
    if VARIABLE in names:
        return VARIABLE
    candidates = [name for name in names if count_axes(name) in (4, 5)]
    if len(candidates) != 1:
        raise InputError(
            f"{path}: no one light field among its variables ({', '.join(names[:8]) or 'none'}); "
            "store it as LF, of shape (rows, columns, height, width, channels)"
        )
    return candidates[0]


def check(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> None:
    """Refuse an array that is no light field, or too large a one, before it is loaded."""
    with_channels = (*shape, 1) if len(shape) == 4 else shape
    if not _is_light_field(with_channels):
        raise InputError(
            f"{path}: an array of shape {shape} is not a light field; store it as "
            "(rows, columns, height, width) or (rows, columns, height, width, channels)"
        )
    if dtype.kind not in "uif":
        raise InputError(f"{path}: holds {dtype} values; store uint8, uint16 or floats")
    limits.check_light_field(path, with_channels, dtype.itemsize)


def _is_light_field(shape: tuple[int, ...]) -> bool:
    if len(shape) != 5 or 0 in shape:
        return False
    width, channels = shape[3:]
    return channels <= 4 < width  # A width that could be channels is a stack of images.


def to_light_field(
    path: Path, values: np.ndarray, format: str, marks: Marks = NO_MARKS
) -> LightField:
    """The light field in `values` [rows, columns, height, width], with or without channels."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    if values.dtype in (np.uint8, np.uint16):
        storage = Storage(Layout.ARRAY, format, integer_mat=format == "mat")
        return LightField(values, marks.peak, storage=storage)
    storage = Storage(Layout.ARRAY, format)
    highest = values.max()
    # NaN and infinity pass here, since the reader refuses them in every format.
    if values.dtype.kind == "f" and (highest <= BRIGHTEST_FLOAT or not np.isfinite(highest)):
        return _from_floats(values, storage, marks)
    # Old HCI scenes, among others, hold 8-bit values in a wider type.
    narrow = values.astype(np.uint8)
    if not np.array_equal(narrow, values):
        raise InputError(
            f"{path}: its {values.dtype} values run from {values.min():g} to {highest:g}, "
            "so white is unknown; store uint8, uint16, or floats in 0..1"
        )
    return LightField(narrow, storage=storage)


def _from_floats(values: np.ndarray, storage: Storage, marks: Marks) -> LightField:
    """Floats with 1 for white, or the grey and the integers that lfsr made them from."""
    if marks.grey_as_rgb and values.ndim == 5:
        alpha = range(3, values.shape[4])
        values = values[..., [0, *alpha]]
    if marks.peak:
        integers = np.array([[quantize(view, marks.peak) for view in row] for row in values])
        return LightField(integers, marks.peak, storage=storage)
    is_luma = marks.is_luma
    if is_luma is None:
        is_luma = storage.format == "mat" and values.ndim == 4  # As DPT writes its results.
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float32)
    return LightField(values, is_luma=is_luma, storage=storage)
