"""What the pipeline needs of whatever enlarges luma. The plain enlarger here is bicubic."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np

from lfsr_cli.imaging import resize
from lfsr_cli.imaging.exposure import Exposure
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.inference.precision import Arithmetic, Precision
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import machine


class Enlarger:
    """Its attributes mean what those of `models.base.Model` do. Threads may call it at once."""

    name = "bicubic"
    grid: int | None = None
    margin = resize.REACH
    alignment = 1
    takes_exposure = False
    takes_lattice = False
    takes_shifts = False
    tile_memory = 1 << 28
    worth_halving = 64
    largest_tile = (1024, 1024)
    """The most height and width to keep of a tile, however much memory there is."""
    arithmetic = Arithmetic.FLOAT32
    """What the last light field ran in."""

    def __init__(self, scale: int) -> None:
        self.scale = scale

    def bytes_per_pixel(self) -> int:
        """The main memory that a call takes, for each input pixel of each view."""
        return 12 * self.scale**2

    def tile_pixels(self) -> int:
        """The most input pixels, over all its views, that a tile should have."""
        return min(self.tile_memory, machine.free_memory() // 4) // self.bytes_per_pixel()

    def find_sharpening(self, field: LightField, exposure: Exposure) -> Sharpening | None:
        """The filter to undo on this light field, if it shows one and this enlarger asks."""
        return None

    def prepare(self, sample: np.ndarray, precision: Precision) -> None:
        """Get ready for a light field, given a small part of its luma that has typical detail."""

    def sharing_cores(self, workers: int) -> AbstractContextManager[object]:
        """Within this, each of `workers` new threads uses its share of the cores."""
        return nullcontext()

    def __call__(self, luma: np.ndarray, lattice: np.ndarray | None = None) -> np.ndarray:
        """Enlarge float32 luma [rows, columns, h, w]. May raise MemoryError.

        `lattice` is the maps [2, h, w] of lenslets in rows along x, if `takes_lattice`.
        """
        return resize.enlarge(luma, self.scale)
