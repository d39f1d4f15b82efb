"""From one sample a lenslet to square pixels.

Each row of lenslets makes one row of pixels. Along a hexagonal grid's rows, pixels are as far apart
as the rows are, and each is interpolated linearly between two lenslets: see `imaging.lattice`.
"""

import math
from dataclasses import dataclass

import numpy as np

from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.io.sensor.grid import LensletGrid


@dataclass(frozen=True)
class Raster:
    """The pixels of a view, as rows and columns that follow the lenslets' rows."""

    lenslets: LensletGrid
    first_row: int
    first_position: float
    step: float
    """The pitches from one pixel to the next in its row."""
    shape: tuple[int, int]
    """The number of rows, and of pixels in each. Either is below 1 if no raster fits."""

    @classmethod
    def within(cls, lenslets: LensletGrid, margin: float) -> "Raster":
        """The raster whose lenslets all lie at least `margin` pixels inside the sensor."""
        corners = lenslets.corners(margin)
        rows, positions = lenslets.places(corners.T if lenslets.along_y else corners)
        first_row, last_row = math.ceil(rows[0].max()), math.floor(rows[1].min())
        # In a staggered grid, every other row needs a lenslet half a pitch further out.
        unit = lenslets.stagger or 1
        first = math.ceil(positions[:, 0].max() / unit) * unit + lenslets.stagger
        last = math.floor(positions[:, 1].min() / unit) * unit - lenslets.stagger
        step = abs((lenslets.across / lenslets.along).imag) if lenslets.hexagonal else 1
        shape = (last_row - first_row + 1, math.floor((last - first) / step) + 1)
        return cls(lenslets, first_row, first, step, shape)

    @property
    def size(self) -> tuple[int, int]:
        """The views' height and width."""
        return self.shape[::-1] if self.lenslets.along_y else self.shape

    @property
    def lattice(self) -> Lattice | None:
        """Where the views' pixels lie among hexagonal lenslets; None for square ones."""
        if not self.lenslets.hexagonal:
            return None
        phase = (self.first_position + self.first_row / 2) % 1
        return Lattice(phase, 1 - self.step, self.lenslets.along_y)

    def block(self, rows: slice, columns: slice) -> tuple[np.ndarray, np.ndarray]:
        """The centres [rows, lenslets] that a block of pixels is made from, and its places.

        The places are [rows, columns]: 2.5 is midway between that row's third and fourth centre.
        """
        numbers = self.first_row + np.arange(self.shape[0])[rows, None]
        positions = self.first_position + self.step * np.arange(self.shape[1])[columns]
        shifts = numbers * self.lenslets.stagger
        starts = np.floor(positions[0] - shifts) + shifts
        places = positions - starts
        count = math.ceil(places.max()) + 1
        return self.lenslets.points(numbers, starts + np.arange(count)), places


def interpolate_rows(samples: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Samples [views, rows, lenslets, channels] at `places` [rows, columns] along each row."""
    views, rows, count, channels = samples.shape
    before = places.astype(int)
    after = np.minimum(before + 1, count - 1)
    share = np.repeat((places - before)[..., None], channels, axis=2).astype(np.float32)
    row_starts = np.arange(rows)[:, None] * count
    flat = samples.reshape(views, -1, channels)
    left, right = (flat.take(row_starts + index, axis=1) for index in (before, after))
    return left + share * (right - left)
