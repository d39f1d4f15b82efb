"""What the tiler needs of whatever enlarges luma. The plain enlarger here is bicubic."""

import numpy as np

from lfsr_cli.imaging import resize
from lfsr_cli.system import machine


class Enlarger:
    name = "bicubic"
    grid: int | None = None
    margin = resize.REACH
    alignment = 1
    batch = 1
    """Tiles per call."""

    def __init__(self, scale: int) -> None:
        self.scale = scale

    def tile_pixels(self, rows: int) -> int:
        """The most input pixels, over all its views, that a tile of such a grid should have."""
        return working_memory(1 << 30) // (12 * self.scale**2)

    def __call__(self, luma: np.ndarray) -> np.ndarray:
        """Enlarge float32 tiles [batch, rows, columns, h, w]. May raise MemoryError."""
        return resize.enlarge(luma, self.scale)


def working_memory(wanted: int) -> int:
    return min(wanted, machine.free_memory() // 4)
