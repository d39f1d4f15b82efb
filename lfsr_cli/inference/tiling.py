"""Cutting a light field into tiles that fit the memory, and running them."""

from collections.abc import Callable, Iterator
from itertools import product
from math import isqrt, prod

import numpy as np

from lfsr_cli.errors import DeviceError, ModelError
from lfsr_cli.imaging.spans import Span, padded_spans, sliding_spans
from lfsr_cli.inference.enlarger import Enlarger

Tile = tuple[Span, Span]
_SMALLEST_TILE = 8


def check_grid(enlarger: Enlarger, grid: tuple[int, ...]) -> None:
    if enlarger.grid and min(grid) < enlarger.grid:
        raise ModelError(
            f"{enlarger.name} needs {enlarger.grid}x{enlarger.grid} views or more, and this "
            f"grid is {grid[0]}x{grid[1]}; use the default model, which takes any grid"
        )


def tile_size(enlarger: Enlarger, shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width to keep of each tile, for luma [rows, columns, h, w]."""
    grid = (enlarger.grid, enlarger.grid) if enlarger.grid else shape[:2]
    # The shorter side, since an ensemble transposes the grid.
    area = enlarger.tile_pixels(min(grid)) // prod(grid)
    if shape[2] * shape[3] <= area:
        return shape[2] + enlarger.alignment, shape[3] + enlarger.alignment
    side = max(isqrt(area) - 2 * enlarger.margin, 2 * enlarger.margin)
    return side, side


def run_tiles(
    enlarger: Enlarger,
    shape: tuple[int, ...],
    luma_at: Callable[[slice, slice], np.ndarray],
    size: tuple[int, int],
    ensemble: bool,
) -> Iterator[tuple[Tile, np.ndarray]]:
    """Yield each tile with the enlarged luma of its kept part.

    Running out of memory halves the batch, then the tiles that are left, and goes on.
    """
    waiting = _cut(enlarger, shape, [(slice(0, shape[2]), slice(0, shape[3]))], size)
    while waiting:
        batch = [
            tile
            for tile in waiting[-enlarger.batch :]
            if _read_shape(tile) == _read_shape(waiting[-1])
        ]
        try:
            luma = np.stack([luma_at(y.read, x.read) for y, x in batch])
            large = _averaged(enlarger, luma) if ensemble else _over_grid(enlarger, luma)
        except MemoryError:
            if len(batch) > 1:
                enlarger.batch = len(batch) // 2
                continue
            side = max(span.keep.stop - span.keep.start for span in batch[0])
            if side <= _SMALLEST_TILE:
                raise DeviceError(
                    "out of memory even on the smallest tile; use --views, or --device cpu"
                ) from None
            size = (max(side // 2, _SMALLEST_TILE),) * 2
            waiting = _cut(enlarger, shape, [(y.keep, x.keep) for y, x in waiting], size)
            continue
        del waiting[-len(batch) :]
        for (y, x), result in zip(batch, large, strict=True):
            yield (
                (y, x),
                result[..., y.scaled(enlarger.scale).inner, x.scaled(enlarger.scale).inner],
            )


def _cut(
    enlarger: Enlarger,
    shape: tuple[int, ...],
    regions: list[tuple[slice, slice]],
    size: tuple[int, int],
) -> list[Tile]:
    """The regions' tiles, with those of one shape together so that they can form batches."""
    tiles: list[Tile] = []
    for region in regions:
        ys, xs = (
            padded_spans(part, whole, longest, enlarger.margin, enlarger.alignment)
            for part, whole, longest in zip(region, shape[2:4], size, strict=True)
        )
        tiles += product(ys, xs)
    return sorted(tiles, key=_read_shape)


def _read_shape(tile: Tile) -> list[int]:
    return [span.read.stop - span.read.start for span in tile]


def _over_grid(enlarger: Enlarger, luma: np.ndarray) -> np.ndarray:
    """Cover the grid with windows of the one size that the enlarger takes, if it has one."""
    if enlarger.grid is None or luma.shape[1:3] == (enlarger.grid, enlarger.grid):
        return _checked(enlarger, luma)
    large = np.empty((*luma.shape[:3], *(n * enlarger.scale for n in luma.shape[3:])), np.float32)
    for rows, columns in product(*(sliding_spans(n, enlarger.grid, 0) for n in luma.shape[1:3])):
        window = _checked(enlarger, luma[:, rows.read, columns.read])
        large[:, rows.keep, columns.keep] = window[:, rows.inner, columns.inner]
    return large


def _checked(enlarger: Enlarger, luma: np.ndarray) -> np.ndarray:
    large = enlarger(luma)
    if not np.isfinite(large).all():
        raise ModelError(f"{enlarger.name} gave values that are not finite; check its weights")
    return large


def _averaged(enlarger: Enlarger, luma: np.ndarray) -> np.ndarray:
    """The mean over the eight flips and transposes that keep a light field standard."""
    total = np.zeros((), np.float32)
    for flips, order in product(
        [(), (1, 3), (2, 4), (1, 2, 3, 4)], [(0, 1, 2, 3, 4), (0, 2, 1, 4, 3)]
    ):
        large = _over_grid(enlarger, np.flip(luma, flips).transpose(order))
        total = total + np.flip(large.transpose(order), flips)
    return total / 8


def as_published(enlarger: Enlarger, luma: np.ndarray) -> np.ndarray:
    """BasicLFSR's tiling of luma [rows, columns, h, w]: 32 pixels at stride 16, mirror padded."""
    (h, w), scale = luma.shape[2:], enlarger.scale
    padded = np.pad(luma, [(0, 0), (0, 0), (8, 8 + -h % 16), (8, 8 + -w % 16)], mode="symmetric")
    centre = slice(8 * scale, 24 * scale)
    tiles = [
        [
            _over_grid(enlarger, padded[None, ..., y : y + 32, x : x + 32])[0, ..., centre, centre]
            for x in range(0, w, 16)
        ]
        for y in range(0, h, 16)
    ]
    return np.block(tiles)[..., : h * scale, : w * scale]
