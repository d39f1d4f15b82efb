"""Cutting a light field into tiles that fit the memory, and running one on each thread."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from math import ceil, isqrt, prod
from typing import NamedTuple

from lfsr_cli.errors import DeviceError
from lfsr_cli.imaging.spans import Span, padded_spans
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.system import machine

_SMALLEST_TILE = 8
_PIXELS_FOR_ONE_THREAD = 200_000
"""A light field with more is cut in two at least."""


class Tile(NamedTuple):
    y: Span
    x: Span

    @property
    def kept_size(self) -> tuple[int, int]:
        return self.y.keep.stop - self.y.keep.start, self.x.keep.stop - self.x.keep.start

    @property
    def read_area(self) -> int:
        return (self.y.read.stop - self.y.read.start) * (self.x.read.stop - self.x.read.start)


def tile_size(enlarger: Enlarger, shape: tuple[int, ...]) -> tuple[int, int]:
    """The height and width to keep of each tile, for luma [rows, columns, h, w].

    It does not depend on the number of threads, so that the result does not.
    """
    height, width = shape[2:4]
    area = enlarger.tile_pixels() // _views_at_once(enlarger, shape)
    tallest, widest = enlarger.largest_tile
    if height * width > min(area, tallest**2):
        overlap = 2 * enlarger.margin
        side = min(max(isqrt(area) - overlap, overlap), tallest)
        room = area // (side + overlap) - overlap
        # At least two tiles, for two threads.
        return side, max(min(room, widest), side) if height > side else side
    if prod(shape[:4]) > _PIXELS_FOR_ONE_THREAD and max(height, width) >= enlarger.worth_halving:
        height, width = (ceil(height / 2), width) if height >= width else (height, ceil(width / 2))
    return height + enlarger.alignment - 1, width + enlarger.alignment - 1


def run_tiles(
    enlarger: Enlarger, shape: tuple[int, ...], size: tuple[int, int], work: Callable[[Tile], None]
) -> Iterator[float]:
    """Call `work` on every tile of luma [rows, columns, h, w], and yield each one's share of it.

    A tile that runs out of memory is cut up, and so is every later one as large.
    """
    too_large = prod(shape[2:4]) + 1

    def run(tile: Tile) -> float:
        nonlocal too_large
        side = max(tile.kept_size)
        if tile.read_area < too_large or side <= _SMALLEST_TILE:
            try:
                work(tile)
                return prod(tile.kept_size) / prod(shape[2:4])
            except MemoryError:
                if side <= _SMALLEST_TILE:
                    raise DeviceError(
                        "out of memory even on the smallest tile; use --views, or --device cpu"
                    ) from None
                too_large = min(too_large, tile.read_area)
        half = max(ceil(side / 2), _SMALLEST_TILE)
        return sum(map(run, _cut(enlarger, shape, (tile.y.keep, tile.x.keep), (half, half))))

    tiles = _cut(enlarger, shape, (slice(0, shape[2]), slice(0, shape[3])), size)
    tile_bytes = tiles[0].read_area * _views_at_once(enlarger, shape) * enlarger.bytes_per_pixel()
    workers = max(min(machine.threads(), len(tiles), machine.free_memory() // 2 // tile_bytes), 1)
    with enlarger.sharing_cores(workers), ThreadPoolExecutor(workers) as pool:
        try:
            # One worker is this thread, since glibc reuses large blocks only for the main one.
            yield from map(run, tiles) if workers == 1 else pool.map(run, tiles)
        finally:
            pool.shutdown(cancel_futures=True)


def _views_at_once(enlarger: Enlarger, shape: tuple[int, ...]) -> int:
    return enlarger.grid**2 if enlarger.grid else shape[0] * shape[1]


def _cut(
    enlarger: Enlarger, shape: tuple[int, ...], region: tuple[slice, slice], size: tuple[int, int]
) -> list[Tile]:
    """The region's tiles, largest first, so that the threads finish together."""
    ys, xs = (
        padded_spans(part, whole, longest, enlarger.margin, enlarger.alignment)
        for part, whole, longest in zip(region, shape[2:4], size, strict=True)
    )
    return sorted((Tile(y, x) for y, x in product(ys, xs)), key=lambda tile: -tile.read_area)
