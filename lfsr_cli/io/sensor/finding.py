"""Telling a sensor image from any other picture, and finding its lenslets."""

from itertools import islice

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io.sensor import spectrum
from lfsr_cli.io.sensor.aperture import measure_aperture
from lfsr_cli.io.sensor.fitting import Fit, fit_grid, ripple
from lfsr_cli.io.sensor.grid import LensletGrid
from lfsr_cli.io.sensor.image import sample, to_grey

LARGEST_SIDE = 32766
"""OpenCV interpolates in no larger image."""

_PATCH = 1024
"""The side of the part that is searched: ten of the largest lenslets."""
_SEARCH_PITCH = 64
"""The ripple that is taken for this pitch shows all the others well enough."""
_MOST_GUESSES = 4
_AGREEMENT, _COVERAGE = 0.6, 0.15
"""The least shares of the lit part, and of the whole image, that show the lenslets."""
_KNOWN_AGREEMENT = 0.25
"""The first of those, in an image that is known to have lenslets."""
_SIDE_CONTRAST, _CORNER_CONTRAST, _USUAL_CONTRAST = 0.06, 0.15, 0.06
_SAMPLED = 40
"""Lenslets on a side."""
_POINTEDNESS = 0.3


def find_lenslets(pixels: np.ndarray, known: bool = False) -> LensletGrid | None:
    """The lenslets in an image [h, w, channels], or None if it does not show any.

    Lenslets repeat exactly, wherever there is light, as bright round or square spots. Less evidence
    will do where the image is `known` to come from a sensor. A mosaic with dark corner views has
    lenslets too: see `LensletGrid.is_whole`.
    """
    height, width = pixels.shape[:2]
    smallest = spectrum.FEWEST_LENSLETS * spectrum.SMALLEST_PITCH
    if min(height, width) < smallest or max(height, width) > LARGEST_SIDE:
        return None
    patch = to_grey(pixels[_best_lit(pixels)])
    doubtful = []
    for waves in islice(spectrum.guess_waves(ripple(patch, _SEARCH_PITCH)[0]), _MOST_GUESSES):
        fit = fit_grid(patch, waves)
        if fit.agreement < _KNOWN_AGREEMENT or not _has_enough(fit.grid.pitch, pixels):
            continue
        doubtful.append(fit)
        if _is_convincing(fit) and _shows_apertures(patch, fit.grid):
            whole = fit if patch.shape == (height, width) else fit_grid(to_grey(pixels), fit.waves)
            if _is_convincing(whole):
                return whole.grid
    if known and doubtful:
        best = max(doubtful, key=lambda fit: fit.agreement)
        return fit_grid(to_grey(pixels), best.waves).grid
    return None


def require_lenslets(source: object, grey: np.ndarray, cure: str) -> LensletGrid:
    """The lenslets of `grey` [h, w], known to come from a sensor. `cure` ends the error."""
    if max(grey.shape) > LARGEST_SIDE:
        raise InputError(
            f"{source}: a sensor image has at most {LARGEST_SIDE:,} pixels on a side; crop it"
        )
    grid = find_lenslets(grey[..., None], known=True)
    if grid is None:
        raise InputError(
            f"{source}: it shows no square or hexagonal lattice of lenslets "
            f"{spectrum.SMALLEST_PITCH} to {spectrum.LARGEST_PITCH} pixels wide; {cure}"
        )
    return grid


def _best_lit(pixels: np.ndarray) -> tuple[slice, slice]:
    """The patch with the most light that is not burnt out."""
    step = max(pixels.shape[:2]) // 256 + 1
    thumbnail = to_grey(pixels[::step, ::step])
    light = np.sqrt(thumbnail) * (thumbnail < 0.98 * thumbnail.max())
    high, wide = (min(_PATCH // step, side) for side in thumbnail.shape)
    totals = cv2.boxFilter(light, -1, (wide, high), anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
    corner = np.unravel_index(totals.argmax(), totals.shape)
    top, left = (
        max(min(int(start) * step, side - _PATCH), 0)
        for start, side in zip(corner, pixels.shape, strict=False)
    )
    return slice(top, top + _PATCH), slice(left, left + _PATCH)


def _has_enough(pitch: float, pixels: np.ndarray) -> bool:
    return bool(min(pixels.shape[:2]) >= spectrum.FEWEST_LENSLETS * pitch)


def _is_convincing(fit: Fit) -> bool:
    return fit.agreement >= _AGREEMENT and fit.coverage >= _COVERAGE


def _shows_apertures(grey: np.ndarray, grid: LensletGrid) -> bool:
    """Whether the lenslets are bright, round or square spots with darker gaps around them."""
    aperture = measure_aperture(grey, grid)
    return (
        aperture.side_contrast > _SIDE_CONTRAST
        and aperture.corner_contrast > _CORNER_CONTRAST
        and aperture.pointedness < _POINTEDNESS
        and _usual_contrast(grey, grid) > _USUAL_CONTRAST
    )


def _usual_contrast(grey: np.ndarray, grid: LensletGrid) -> float:
    """The contrast with all their corners that three in four bright lenslets reach.

    An overtone of a chessboard or of tiled views gives spots on average, but not one by one.
    """
    centres = grid.spread_centres(_SAMPLED).reshape(-1, 1)
    corners = sample(grey, centres + grid.along * grid.gaps).max(1)
    middles = sample(grey, centres + grid.along * grid.gaps / 6).mean(1)
    bright = middles >= np.quantile(middles, 0.95) / 2
    return float(np.quantile(1 - corners[bright] / (middles[bright] + 1e-12), 0.25))
