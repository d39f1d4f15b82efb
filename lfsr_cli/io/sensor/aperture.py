"""The picture of the main lens's aperture under a lenslet, and the views that span it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lfsr_cli.io.sensor.grid import LensletGrid
from lfsr_cli.io.sensor.image import sample

MOST_VIEWS = 15
"""On a side, unless more are asked for."""

_STEPS = 48
"""Samples of the aperture in a pitch."""
_RADIUS = 30
"""Samples from the centre to the edge of what is measured, which takes in a cell's corners."""
_OFFSETS = np.arange(-_RADIUS, _RADIUS + 1) / _STEPS
_PLANE = _OFFSETS + 1j * _OFFSETS[:, None]
"""The samples' places, in pitches, with the row along the real axis."""
_MIDDLE = np.abs(_PLANE) < 0.3
_RIM = (np.abs(_PLANE) > 0.42) & (np.abs(_PLANE) < 0.52)

_LENSLETS = 40
"""The most lenslets on a side that are averaged."""
_WELL_LIT = 0.7
"""The least brightness of a view, over that of the brightest."""
_ABOVE_GAPS = 0.25
"""A view is also this share of the way from the darkest point to the brightest."""


@dataclass(frozen=True, eq=False)
class Aperture:
    lenslets: LensletGrid
    light: np.ndarray
    """The mean brightness around a lenslet's centre, at the places `_PLANE`."""
    black: float
    """An estimate of what the sensor records where no light falls."""

    @property
    def side_contrast(self) -> float:
        """How much darker than its middle a lenslet is where it meets another; 1 is black."""
        return 1 - self._relative(self.lenslets.neighbours / 2)

    @property
    def corner_contrast(self) -> float:
        """The same for the gaps where three or four lenslets meet."""
        return 1 - self._relative(self.lenslets.gaps)

    @property
    def pointedness(self) -> float:
        """How much more light there is towards the sides than equally far towards the corners.

        It is 0 for a disc, below 0 for a square, and 1 for a chessboard's square on its point.
        """
        to_sides = self._relative(0.43 * self.lenslets.neighbours)
        to_corners = self._relative(0.43 * self.lenslets.gaps / abs(self.lenslets.gaps[0]))
        return (to_sides - to_corners) / max(self.corner_contrast, 1e-6)

    @cached_property
    def reach(self) -> float:
        """Half the side, in pixels, of the largest central square that is well lit throughout."""
        pitch = self.lenslets.pitch
        # The square's corners stay half a pixel within their own lenslet.
        towards_neighbour = (self.lenslets.neighbours * (1 + 1j)).real.max()
        half_sides = np.linspace(0.5, (pitch / 2 - 0.5) / towards_neighbour, 100)
        edges = half_sides[:, None] / pitch * np.array([1, 1j, -1, -1j])
        dimmest = np.minimum(self._at(edges).mean(1), self._at(edges * (1 + 1j)).mean(1))

        brightest, darkest = dimmest.max(), self.light.min()
        least = max(_WELL_LIT * brightest, darkest + _ABOVE_GAPS * (brightest - darkest))
        return float(half_sides[dimmest >= min(least, brightest)].max())

    @property
    def view_count(self) -> int:
        """The odd number of views a side that lie about a pixel apart, within the limits."""
        return int(np.clip(2 * round(self.reach) + 1, 3, MOST_VIEWS))

    def view_spacing(self, count: int) -> float:
        """The pixels between neighbours, where `count` views span the aperture."""
        equal_shares = (2 * self.reach + 1) / count
        end_to_end = 2 * self.reach / (count - 1) if count > 1 else equal_shares
        return min(equal_shares, end_to_end)

    def _relative(self, places: np.ndarray) -> float:
        """The mean light at `places`, over that in the middle."""
        return float(self._at(places).mean() / max(self.light[_MIDDLE].mean(), 1e-12))

    def _at(self, places: np.ndarray) -> np.ndarray:
        points = places * _STEPS + _RADIUS * (1 + 1j)
        return sample(self.light, np.atleast_2d(points)).reshape(places.shape)


def measure_aperture(grey: np.ndarray, lenslets: LensletGrid, brightest: float = 1.0) -> Aperture:
    """The mean lenslet of float32 `grey` [h, w], over that share of them which is `brightest`."""
    offsets = (_PLANE * lenslets.along).astype(np.complex64)
    centres = lenslets.spread_centres(_LENSLETS).astype(np.complex64)
    pictures = sample(grey, centres.reshape(-1, 1) + offsets.ravel()).reshape(-1, *_PLANE.shape)
    means = pictures.mean((1, 2))
    light = pictures[means >= np.quantile(means, 1 - brightest)].mean(0)
    return Aperture(lenslets, light, _black(pictures))


def _black(pictures: np.ndarray) -> float:
    """The level at which the lenslets' rims, which get a fixed share of light, equal their middles.

    `pictures` is [lenslets, *_PLANE.shape]. Where they are all alike the level is arbitrary, and
    makes no difference.
    """
    middles, rims = pictures[:, _MIDDLE].mean(1), pictures[:, _RIM].mean(1)
    share = min(rims.std() / max(middles.std(), 1e-12), 0.95)
    level = (rims.mean() - share * middles.mean()) / (1 - share)
    return float(np.clip(level, 0, np.quantile(rims, 0.01)))
