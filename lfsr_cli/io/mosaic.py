"""All the views in one image: side by side, interleaved under lenslets, or as a quilt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError

Grid = tuple[int, int]

_AXES = {Layout.TILED: (0, 2, 1, 3, 4), Layout.LENSLET: (2, 0, 3, 1, 4)}
"""The order in which a mosaic holds the axes [rows, columns, height, width, channels]."""
_STRIP_BYTES = 1 << 22
_QUILT_NAME = re.compile(r"_qs([1-9][0-9]?)x([1-9][0-9]?)(?![0-9])", re.IGNORECASE)


class Reading(NamedTuple):
    """One way to cut an image into views. A quilt's grid is that of its tiles."""

    layout: Layout
    grid: Grid

    def __str__(self) -> str:
        return f"--layout {self.layout} --grid {self.grid[0]}x{self.grid[1]}"


def quilt_grid_in(name: str) -> tuple[int, int] | None:
    """The rows and columns of tiles that a name such as `cat_qs8x6a0.75.png` states: (6, 8)."""
    found = _QUILT_NAME.search(name)
    return (int(found[2]), int(found[1])) if found else None


def quilt_tiles(image: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """A quilt's tiles [rows, columns, h, w, channels], from the bottom row up.

    Pixels beyond whole tiles are padding, at the top and on the right.
    """
    height, width = image.shape[:2]
    whole_tiles = image[height % grid[0] :, : width - width % grid[1]]
    return split("", whole_tiles, Layout.TILED, grid)[::-1]


def quilt_as_tiles(views: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    """One row of views as the tiles of its quilt, from the top row down."""
    return views.reshape(*grid, *views.shape[2:])[::-1]


def fits(image: np.ndarray, layout: Layout, grid: tuple[int, int]) -> bool:
    """Whether the image [h, w, channels] can be cut into this grid."""
    height, width = image.shape[:2]
    if layout == Layout.QUILT:
        return height >= grid[0] and width >= grid[1]
    return height % grid[0] == 0 and width % grid[1] == 0


def split(source: object, image: np.ndarray, layout: Layout, grid: tuple[int, int]) -> np.ndarray:
    """The image [h, w, channels] as views, in the same memory unless it is a quilt."""
    height, width, channels = image.shape
    if not fits(image, layout, grid):
        raise InputError(
            f"{source}: {width}x{height} pixels do not divide into a {grid[0]}x{grid[1]} grid; "
            "correct --grid, or crop the image to whole views"
        )
    if layout == Layout.QUILT:
        tiles = quilt_tiles(image, grid)
        return tiles.reshape(1, -1, *tiles.shape[2:])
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
