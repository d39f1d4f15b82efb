"""Telling what a file's numbers mean: where white is, and whether grey is studio luma."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Levels
from lfsr_cli.errors import InputError
from lfsr_cli.io.formats.common.array import Marks
from lfsr_cli.lightfield import BRIGHTEST_FLOAT, LightField, quantize

_NEAR_STUDIO_RANGE = (8 / 255, 243 / 255)
_MOST_OVERSHOOT = 0.005
"""The share of luma that may lie outside that, as a network's does at sharp edges."""


def as_pixels(path: Path, stored: np.ndarray, marks: Marks | None) -> tuple[np.ndarray, int]:
    """An array in a type that `LightField` takes, and its white; 0 if the type tells that."""
    stored = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    if marks:
        return _as_it_was_written(stored, marks), marks.peak
    if stored.dtype in (np.uint8, np.uint16):
        return stored, 0
    lowest, highest = stored.min(), stored.max()
    is_float = stored.dtype.kind == "f"
    # Old HCI scenes, among others, hold 8-bit values in a wider type.
    if lowest >= 0 and highest <= 255 and (highest > BRIGHTEST_FLOAT or not is_float):
        narrow = stored.astype(np.uint8)
        if np.array_equal(narrow, stored):
            return narrow, 0
    if not is_float:
        raise InputError(
            f"{path}: its {stored.dtype} values run from {lowest} to {highest}, "
            "so white is unknown; store uint8, uint16 or floats"
        )
    return stored if stored.dtype in (np.float32, np.float64) else stored.astype(np.float32), 0


def _as_it_was_written(stored: np.ndarray, marks: Marks) -> np.ndarray:
    """The grey and the integers that lfsr made an array from."""
    if marks.grey_as_rgb and stored.ndim == 5:
        alpha = range(3, stored.shape[4])
        stored = stored[..., [0, *alpha]]
    if marks.peak and stored.dtype.kind == "f":
        return np.array([[quantize(view, marks.peak) for view in row] for row in stored])
    return stored


def is_studio_range(grey: np.ndarray) -> bool:
    """Whether floats stay near 16..235 of 255, rather than filling 0..1."""
    if grey.min() == 0 and grey.max() == 1:
        return False
    low, high = _NEAR_STUDIO_RANGE
    outside = np.count_nonzero(grey < low) + np.count_nonzero(grey > high)
    return bool(outside <= _MOST_OVERSHOOT * grey.size)


def with_levels(field: LightField, levels: Levels | None) -> LightField:
    """`field` with its grey taken as the user says. Colour is left as it is."""
    if levels is None or field.channels > 1:
        return field
    if levels == Levels.STUDIO:
        return replace(field.as_floats(), is_luma=True)
    return replace(field, is_luma=False)


def check_floats(path: Path, views: np.ndarray, any_range: bool) -> None:
    lowest, highest = views.min(), views.max()
    if not np.isfinite([lowest, highest]).all():
        raise InputError(f"{path}: holds NaN or infinite values; replace them")
    if highest > BRIGHTEST_FLOAT and not any_range:
        raise InputError(
            f"{path}: its floats reach {highest:g}, so white is unknown; scale them to 0..1"
        )
