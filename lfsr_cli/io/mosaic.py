"""All the views in one image: tiled side by side, or interleaved under lenslets."""

from collections.abc import Iterator

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError

_AXES = {Layout.TILED: (0, 2, 1, 3, 4), Layout.LENSLET: (2, 0, 3, 1, 4)}
"""The order in which a mosaic holds the axes [rows, columns, height, width, channels]."""
_STRIP_BYTES = 1 << 22


def split(source: object, image: np.ndarray, layout: Layout, grid: tuple[int, int]) -> np.ndarray:
    """The image [h, w, channels] as views, in the same memory where it is contiguous."""
    height, width, channels = image.shape
    if height % grid[0] or width % grid[1]:
        raise InputError(
            f"{source}: {width}x{height} pixels do not divide into a {grid[0]}x{grid[1]} grid; "
            "correct --grid, or crop the image to whole views"
        )
    shape = (*grid, height // grid[0], width // grid[1], channels)
    axes = _AXES[layout]
    as_held = image.reshape([shape[axis] for axis in axes])
    return as_held.transpose(np.argsort(axes))


def strips(views: np.ndarray, layout: Layout) -> Iterator[np.ndarray]:
    """The mosaic from top to bottom, a few megabytes at a time."""
    if layout == Layout.LENSLET:
        yield from _lenslet_strips(views)
        return
    ordered = views.transpose(_AXES[layout])
    step = max(_STRIP_BYTES // ordered[0, 0].nbytes, 1)
    for band in ordered:
        for start in range(0, len(band), step):
            lines = band[start : start + step]
            yield lines.reshape(len(lines), -1, views.shape[4])


def _lenslet_strips(views: np.ndarray) -> Iterator[np.ndarray]:
    rows, columns, height, width, channels = views.shape
    step = max(_STRIP_BYTES // views[:, :, 0].nbytes, 1)
    for top in range(0, height, step):
        part = views[:, :, top : top + step].transpose(_AXES[Layout.LENSLET])
        strip = np.empty(part.shape, views.dtype)
        # Copied whole, the innermost loop would be over one pixel, which takes three times as long.
        for column, channel in np.ndindex(columns, channels):
            strip[..., column, channel] = part[..., column, channel]
        yield strip.reshape(len(strip) * rows, width * columns, channels)
