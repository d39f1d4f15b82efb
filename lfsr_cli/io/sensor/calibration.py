"""What a white image and a dark image say about a camera, measured once for many captures."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io.sensor.aperture import Aperture, measure_aperture
from lfsr_cli.io.sensor.finding import find_lenslets, require_lenslets
from lfsr_cli.io.sensor.grid import LensletGrid
from lfsr_cli.io.sensor.image import SensorImage, to_grey

_LEVEL_LENSLETS, _LEVEL_AREAS = 64, 16
"""On a side: the lenslets whose centres give a white image's level, and the areas they form."""
_LIT_LENSLETS = 0.1
"""The share of a capture's lenslets, the brightest, whose gaps are checked."""
_GAP_CONTRAST = 0.2
"""The least contrast between those lenslets and their gaps, over that in the white image."""
_DARK_SHARE = 0.9
"""A capture is at least this share as bright as its dark image, whose offset may drift."""


@dataclass(frozen=True, eq=False)
class White:
    """A capture of an evenly lit surface, and what was measured in it."""

    image: SensorImage
    aperture: Aperture
    level: np.ndarray
    """Each channel's value where nothing shades it, above the dark image's; 1 is a full pixel."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Made by `calibrate`. Without arguments, it stands for a camera of which nothing is known."""

    white: White | None = None
    dark: SensorImage | None = None

    def aperture(self, image: SensorImage, lenslets: LensletGrid | None = None) -> Aperture:
        """The aperture to decode `image` with, whose `lenslets` may have been found already.

        Raises an `InputError` unless the image can be from this camera.
        """
        if self.white:
            _check_form(image, self.white.image, "white")
        grey = _grey_above_dark(image, self.dark)
        if self.white:
            _check_lenslets(image.source, grey, self.white)
            return self.white.aperture
        cure = "if it is a sensor image, give the camera's white image with --white"
        return measure_aperture(grey, lenslets or require_lenslets(image.source, grey, cure))


def calibrate(white: SensorImage | None = None, dark: SensorImage | None = None) -> Calibration:
    """Measure a camera's white image and dark image; either may be missing."""
    if white is None:
        return Calibration(dark=dark)
    grey = _grey_above_dark(white, dark)
    cure = "--white takes an evenly lit surface, as the sensor recorded it"
    lenslets = require_lenslets(white.source, grey, cure)
    aperture = measure_aperture(grey, lenslets)
    return Calibration(White(white, aperture, _level(white, dark, lenslets)), dark)


def _level(white: SensorImage, dark: SensorImage | None, lenslets: LensletGrid) -> np.ndarray:
    """Each channel's mean at the lenslets' centres, in the best lit area of a white image."""
    centres = lenslets.spread_centres(_LEVEL_LENSLETS)
    light = white.light(
        (np.rint(centres.imag).astype(int), np.rint(centres.real).astype(int)), dark
    )
    areas = cv2.resize(light, (_LEVEL_AREAS, _LEVEL_AREAS), interpolation=cv2.INTER_AREA)
    return np.atleast_3d(areas).max((0, 1)).clip(1e-6)


def _grey_above_dark(image: SensorImage, dark: SensorImage | None) -> np.ndarray:
    """The brightness less the dark image's, as float32 [h, w] in the image's own units."""
    grey = to_grey(image.pixels)
    if dark is None:
        return grey
    _check_form(image, dark, "dark")
    offset = to_grey(dark.pixels)
    offset *= image.peak / dark.peak
    if _DARK_SHARE * offset.mean() > grey.mean():
        raise InputError(
            f"{image.source}: it is darker than the dark image {dark.source}; "
            "--dark takes a capture without any light, at the same settings"
        )
    grey -= offset
    return grey.clip(0, out=grey)


def _check_form(image: SensorImage, other: SensorImage, role: str) -> None:
    if other.size != image.size:
        (height, width), (other_height, other_width) = image.size, other.size
        raise InputError(
            f"{image.source}: it is {width}x{height} pixels and the {role} image {other.source} "
            f"is {other_width}x{other_height}; give --{role} an image of the same size"
        )
    if (other.color is None) != (image.color is None):
        raise InputError(
            f"{image.source}: only one of it and the {role} image {other.source} is a raw Lytro "
            "file; give both raw, or both developed"
        )


def _check_lenslets(source: object, grey: np.ndarray, white: White) -> None:
    """Raise an `InputError` unless a capture's `grey` has its light under the white's lenslets."""
    expected = white.aperture.lenslets
    if own := find_lenslets(grey[..., None]):
        if expected.matches(own):
            return
        is_alike = str(own.summary) == str(expected.summary)
        theirs = "them in other places" if is_alike else expected.summary
        raise InputError(
            f"{source}: it has {own.summary} and the white image {white.image.source} has "
            f"{theirs}; give --white an image from the same camera and settings"
        )
    # A few bright specks on black show no lattice. Still, no light falls between the lenslets.
    lit = measure_aperture(grey - np.quantile(grey[::7, ::7], 0.01), expected, _LIT_LENSLETS)
    if lit.corner_contrast < _GAP_CONTRAST * white.aperture.corner_contrast:
        raise InputError(
            f"{source}: it does not show the lenslets of the white image "
            f"{white.image.source}; give a sensor image from the same camera and settings"
        )
