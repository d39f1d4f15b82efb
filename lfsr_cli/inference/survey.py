"""What is measured on a whole light field before it is cut into tiles, so that all tiles agree."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.imaging.color import luma_to_grey
from lfsr_cli.imaging.exposure import Exposure
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.inference import shifts
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.lightfield import BRIGHTEST_FLOAT, LightField, central

_UNLIT = 0.05
"""A view this much darker than the brightest is outside the lens's aperture."""
_SAMPLE_SIDE = 24

Place = tuple[int, ...]


@dataclass(frozen=True)
class Survey:
    """A finding is None if the enlarger was not trained for it, or the scene needs none."""

    exposure: Exposure | None
    sharpening: Sharpening | None
    lattice: Lattice | None
    disparities: range | None
    stand_ins: dict[Place, Place]
    """For each black view, the nearest lit one, which the network sees in its place."""


def survey(field: LightField, enlarger: Enlarger) -> Survey:
    """Measure a light field in the standard orientation."""
    luma = _thinned_luma(field)
    stand_ins = _stand_ins(_brightness(luma))
    for unlit, lit in stand_ins.items():
        luma[unlit] = luma[lit]
    # No network has seen values far above white, so those are brought down for any of them.
    white_is_unknown = np.abs(luma).max() > BRIGHTEST_FLOAT
    exposure = Exposure.of(luma) if enlarger.takes_exposure or white_is_unknown else None
    sharpening = enlarger.find_sharpening(field, exposure or Exposure())
    lattice = (field.lattice or find_lattice(field.views)) if enlarger.takes_lattice else None
    # Views from one lens lie close together, and shifting them would part them from the lattice.
    may_be_wide = enlarger.takes_shifts and not lattice
    disparities = shifts.disparities_to_try(field.views) if may_be_wide else None
    return Survey(exposure, sharpening, lattice, disparities, stand_ins)


def detailed_sample(field: LightField, views: int) -> np.ndarray:
    """Luma of the central `views` on a side, in a small region with a typical amount of detail.

    Errors count by their square, so typical is the region nearest to the mean square.
    """
    field = field.select(*central(field.grid, views))
    centre = field.central_luma()
    height, width = (min(n, _SAMPLE_SIDE) for n in centre.shape)
    rows, columns = field.height // height, field.width // width
    power = np.square(cv2.Laplacian(centre, -1))[: rows * height, : columns * width]
    regions = power.reshape(rows, height, columns, width).mean((1, 3))
    row, column = divmod(int(np.abs(regions - regions.mean()).argmin()), columns)
    top, left = row * height, column * width
    return field.crop(slice(top, top + height), slice(left, left + width)).luma()


def is_reversed(field: LightField) -> bool:
    """Pick one of a grid's two standard orders by its content.

    Reversing both view axes keeps a grid standard, but moves a network's result by up to 0.1 dB.
    So the order is the one in which later views are brighter. Any rule would do that gives opposite
    answers for the two orders: how the views were stored then has no effect.
    """
    brightness = _brightness(_thinned_luma(field))
    excess_over_opposite = brightness - brightness[::-1, ::-1]
    lateness = np.indices(brightness.shape).sum(0)
    return bool((excess_over_opposite * lateness).sum() < -1e-6 * np.abs(brightness).max())


def _thinned_luma(field: LightField) -> np.ndarray:
    """Every view's luma at evenly spread pixels, 64 to 128 along the shorter side."""
    every = slice(None, None, max(min(field.height, field.width) // 64, 1))
    return field.crop(every, every).luma()


def _brightness(luma: np.ndarray) -> np.ndarray:
    """Each view's mean grey, [rows, columns]."""
    return luma_to_grey(luma.mean((2, 3), np.float64))


def _stand_ins(brightness: np.ndarray) -> dict[Place, Place]:
    brightest = brightness.max()
    unlit = (np.abs(brightness) < _UNLIT * brightest) & (brightest > 1e-6)
    lit = np.argwhere(~unlit)
    return {
        tuple(place): tuple(lit[np.square(lit - place).sum(1).argmin()])
        for place in np.argwhere(unlit)
    }
