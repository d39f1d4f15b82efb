"""Where a camera's lenslets lie on its sensor.

A point on the sensor is the complex number x + iy, in pixels from the centre of the first pixel.
A place among the lenslets is (row, position): the position is in pitches along the row.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from lfsr_cli.lightfield import Lenslets

_WHOLE_PIXELS, _WHOLE_PITCHES = 0.6, 0.05
"""Parallax makes a mosaic's blocks seem to drift across it, by up to the larger of these."""
_CENTRED = 0.15
"""In pitches: how far from the middle of its square a mosaic's aperture may lie."""
_SAME = 0.25
"""In pitches: how far apart two measurements of one lenslet may lie."""


@dataclass(frozen=True)
class LensletGrid:
    """The lenslets of one sensor. On a hexagonal grid, odd rows are shifted by half a pitch."""

    hexagonal: bool
    origin: complex
    """The centre of a lenslet near the middle of the sensor: row 0, position 0."""
    along: complex
    """The step from a lenslet to the next in its row."""
    across: complex
    """The step from a row to the next, at the same position."""
    size: tuple[int, int]
    """The sensor's height and width."""

    @property
    def summary(self) -> Lenslets:
        packing = "hexagonal" if self.hexagonal else "square"
        return Lenslets(packing, round(self.pitch, 4), round(self.rotation, 4) + 0.0)

    @property
    def pitch(self) -> float:
        """Pixels from a lenslet to the next in its row."""
        return abs(self.along)

    @property
    def along_y(self) -> bool:
        """Whether the rows run down the sensor, as in a hexagonal image turned on its side."""
        return abs(self.along.imag) > abs(self.along.real)

    @property
    def rotation(self) -> float:
        """Degrees clockwise: positive where a row descends to the right."""
        return math.degrees(cmath.phase(self.axes[0]))

    @property
    def axes(self) -> tuple[complex, complex]:
        """One pixel's step on the sensor along the views' x, and along their y."""
        right = self.along / self.pitch / (1j if self.along_y else 1)
        return right, right * 1j

    @property
    def stagger(self) -> float:
        """The pitches by which each row is shifted against the one before."""
        return 0.5 if self.hexagonal else 0.0

    @property
    def neighbours(self) -> np.ndarray:
        """The places of a lenslet's nearest ones, in pitches, with its row along the real axis."""
        count = 6 if self.hexagonal else 4
        return np.exp(2j * np.pi * np.arange(count) / count)

    @property
    def gaps(self) -> np.ndarray:
        """The same for its corners, where three or four lenslets meet."""
        return (self.neighbours + np.roll(self.neighbours, 1)) / (3 if self.hexagonal else 2)

    @property
    def block(self) -> tuple[int, int]:
        """The height and width of a square lenslet, in whole pixels."""
        return round(abs(self.across)), round(self.pitch)

    @property
    def is_whole(self) -> bool:
        """Whether the image divides into unturned blocks of one lenslet each, as a mosaic does."""
        errors = self.across - 1j * self.block[0], self.along - self.block[1]
        drift = max(_WHOLE_PIXELS, _WHOLE_PITCHES * self.pitch)
        return not self.hexagonal and all(
            side % whole == 0 and abs(error) * side / whole <= drift
            for side, whole, error in zip(self.size, self.block, errors, strict=True)
        )

    @property
    def is_centred(self) -> bool:
        """Whether each of those blocks has its lenslet in the middle."""
        blocks = (np.array([self.origin.imag, self.origin.real]) + 0.5) / self.block
        return bool(np.abs(blocks % 1 - 0.5).max() <= _CENTRED)

    def points(self, rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """The points on the sensor of places among the lenslets."""
        return self.origin + rows * self.across + positions * self.along

    def places(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and positions of points on the sensor."""
        offsets = points - self.origin
        rows = (offsets / self.along).imag / (self.across / self.along).imag
        return rows, ((offsets - rows * self.across) / self.along).real

    def centres_near(self, points: np.ndarray) -> np.ndarray:
        """For each point, the centre of the nearest lenslet in the nearest row."""
        rows, positions = self.places(points)
        rows = np.rint(rows)
        shifts = rows * self.stagger
        return self.points(rows, np.rint(positions - shifts) + shifts)

    def spread_centres(self, count: int) -> np.ndarray:
        """The centres [rows, columns] of up to `count` lenslets a side, all over the sensor."""
        margin = 1.5 * self.pitch
        ys, xs = (
            np.linspace(margin, side - 1 - margin, min(count, int(side / self.pitch)))
            for side in self.size
        )
        return self.centres_near(xs + 1j * ys[:, None])

    def corners(self, margin: float) -> np.ndarray:
        """The sensor's corners [2, 2], moved inwards by `margin` pixels."""
        ys, xs = (np.array([margin - 0.5, side - 0.5 - margin]) for side in self.size)
        return xs + 1j * ys[:, None]

    def matches(self, other: "LensletGrid") -> bool:
        """Whether both grids put the same lenslets in the same places, out to the corners."""
        if (self.hexagonal, self.along_y) != (other.hexagonal, other.along_y):
            return False
        rows, positions = self.places(self.corners(0))
        origin = other.centres_near(np.array(self.origin))
        theirs = origin + rows * other.across + positions * other.along
        return bool(np.abs(theirs - self.corners(0)).max() < _SAME * self.pitch)
