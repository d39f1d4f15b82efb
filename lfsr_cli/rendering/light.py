"""Between stored values and linear light, in which rays add up as they do behind a lens."""

import io
from functools import cached_property
from math import log

import cv2
import numpy as np
from PIL import Image, ImageCms

from lfsr_cli.imaging.color import luma_to_grey
from lfsr_cli.lightfield import LightField, quantize

_TABLE_END = (1 << 18) - 1
"""The last index of the table from light to values: enough to get every 16-bit value back."""


class ToneCurve:
    """How a light field's values stand for light: as in sRGB, or as its colour profile says."""

    def __init__(self, field: LightField) -> None:
        self._peak = field.peak
        self._dtype = field.views.dtype
        self._is_luma = field.is_luma
        self._gamma = _profile_gamma(field.storage.icc)

    def decode(self, pixels: np.ndarray) -> np.ndarray:
        """Stored pixels [h, w, channels] as float32 light, with 1 for white."""
        if self._dtype == np.uint8:
            return cv2.LUT(pixels, self._light_table).reshape(pixels.shape)
        if self._dtype == np.uint16:
            return self._light_table.take(pixels)
        return self.to_light(self.shares(pixels))

    def encode(self, light: np.ndarray) -> np.ndarray:
        """Light as pixels of the stored type. Luma comes back as grey; floats are not clipped."""
        if self._dtype.kind == "f":
            return (self.from_light(light) * self._peak).astype(self._dtype)
        # Indexed by the square root, so that the shadows get their share of the table.
        index = np.sqrt(light.clip(0, 1)) * _TABLE_END + 0.5
        return self._value_table.take(index.astype(np.int32))

    def shares(self, pixels: np.ndarray) -> np.ndarray:
        """Stored values as float32, with 0 for black and 1 for white."""
        values = pixels.astype(np.float32) / self._peak
        return luma_to_grey(values) if self._is_luma else values

    def to_light(self, shares: np.ndarray) -> np.ndarray:
        if self._gamma is None:
            return _srgb_to_light(shares)
        return np.copysign(np.abs(shares) ** self._gamma, shares)

    def from_light(self, light: np.ndarray) -> np.ndarray:
        if self._gamma is None:
            return np.where(
                light <= 0.04045 / 12.92, light * 12.92, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055
            )
        return np.copysign(np.abs(light) ** (1 / self._gamma), light)

    @cached_property
    def _light_table(self) -> np.ndarray:
        return self.to_light(self.shares(np.arange(np.iinfo(self._dtype).max + 1)))

    @cached_property
    def _value_table(self) -> np.ndarray:
        light = np.linspace(0, 1, _TABLE_END + 1) ** 2
        return quantize(self.from_light(light), self._peak).astype(self._dtype)


def srgb_transform(icc: bytes | None) -> ImageCms.ImageCmsTransform | None:
    """From 8-bit pictures with this profile to sRGB; None if there is no usable profile."""
    if not icc:
        return None
    try:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(icc))
        mode = "L" if profile.profile.xcolor_space == "GRAY" else "RGB"
        return ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None


def _srgb_to_light(shares: np.ndarray) -> np.ndarray:
    return np.where(shares <= 0.04045, shares / 12.92, (np.abs(shares + 0.055) / 1.055) ** 2.4)


def _profile_gamma(icc: bytes | None) -> float | None:
    """The power that gives the profile's middle grey, or None if that grey is sRGB's."""
    if (transform := srgb_transform(icc)) is None:
        return None
    grey = Image.new(transform.input_mode, (1, 1), "#808080")
    shown = int(np.asarray(transform.apply(grey))[0, 0, 1])
    if abs(shown - 128) <= 1 or shown in (0, 255):
        return None
    return log(_srgb_to_light(np.array(shown / 255))) / log(128 / 255)
