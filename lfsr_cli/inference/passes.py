"""Ways to run an enlarger over one tile of luma [rows, columns, h, w]."""

from itertools import product

import numpy as np

from lfsr_cli.errors import ModelError
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.imaging.spans import sliding_spans
from lfsr_cli.inference.enlarger import Enlarger

_TRANSPOSE = (1, 0, 3, 2)
_FLIPS = ((), (0, 2), (1, 3), (0, 1, 2, 3))
"""Each flips a view axis with its pixel axis, which keeps a light field standard."""


def check_grid(enlarger: Enlarger, grid: tuple[int, ...]) -> None:
    if enlarger.grid and min(grid) < enlarger.grid:
        raise ModelError(
            f"{enlarger.name} needs {enlarger.grid}x{enlarger.grid} views or more, and this "
            f"grid is {grid[0]}x{grid[1]}; use the default model, which takes any grid"
        )


def once(enlarger: Enlarger, luma: np.ndarray, lattice: Lattice | None = None) -> np.ndarray:
    """Enlarge it. A network that takes one size of grid covers a larger one with windows."""
    if lattice and lattice.along_y:
        turned = once(enlarger, luma.transpose(_TRANSPOSE), lattice.transposed())
        return turned.transpose(_TRANSPOSE)
    maps = lattice.maps(*luma.shape[2:]) if lattice else None
    if enlarger.grid is None or luma.shape[:2] == (enlarger.grid, enlarger.grid):
        return _checked(enlarger, luma, maps)
    large = np.empty((*luma.shape[:2], *(n * enlarger.scale for n in luma.shape[2:])), np.float32)
    for rows, columns in product(*(sliding_spans(n, enlarger.grid, 0) for n in luma.shape[:2])):
        window = _checked(enlarger, luma[rows.read, columns.read], maps)
        large[rows.keep, columns.keep] = window[rows.inner, columns.inner]
    return large


def _checked(enlarger: Enlarger, luma: np.ndarray, maps: np.ndarray | None) -> np.ndarray:
    large = enlarger(luma, maps)
    if not np.isfinite(large).all():
        raise ModelError(f"{enlarger.name} gave values that are not finite; check its weights")
    return large


def ensemble(enlarger: Enlarger, luma: np.ndarray, lattice: Lattice | None = None) -> np.ndarray:
    """The mean over eight arrangements: four flips, each as it is and transposed.

    The network takes lenslets in rows along x only, so with a lattice the order of the views is
    reversed instead of transposing.
    """
    total = np.zeros((), np.float32)
    for flips in _FLIPS:
        flipped = np.flip(luma, flips)
        if lattice:
            moved = lattice.flipped(luma.shape[2:], along_y=2 in flips, along_x=3 in flips)
            first = once(enlarger, flipped, moved)
            second = once(enlarger, flipped[::-1, ::-1], moved)[::-1, ::-1]
        else:
            first = once(enlarger, flipped)
            second = once(enlarger, flipped.transpose(_TRANSPOSE)).transpose(_TRANSPOSE)
        total = total + np.flip(first + second, flips)
    return total / 8


def as_published(enlarger: Enlarger, luma: np.ndarray) -> np.ndarray:
    """BasicLFSR's tiling of a whole light field: 32 pixels at stride 16, mirror padded."""
    (h, w), scale = luma.shape[2:], enlarger.scale
    padded = np.pad(luma, [(0, 0), (0, 0), (8, 8 + -h % 16), (8, 8 + -w % 16)], mode="symmetric")
    centre = slice(8 * scale, 24 * scale)
    tiles = [
        [
            once(enlarger, padded[..., y : y + 32, x : x + 32])[..., centre, centre]
            for x in range(0, w, 16)
        ]
        for y in range(0, h, 16)
    ]
    return np.block(tiles)[..., : h * scale, : w * scale]
