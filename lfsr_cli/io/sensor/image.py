"""A sensor image, as it was read from a file."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from lfsr_cli.io.sensor.color import CameraColor
from lfsr_cli.lightfield import Storage

Region = tuple[slice, slice] | tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class SensorImage:
    source: object
    """What messages call it: its path."""
    pixels: np.ndarray
    """[h, w, channels] of uint8, uint16 or floats. Alpha is dropped."""
    peak: int
    """The value of white; 1 for floats."""
    color: CameraColor | None = None
    """For a raw file, whose pixels are linear camera RGB: the way from those to sRGB."""
    storage: Storage = field(default_factory=Storage)

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", _without_alpha(self.pixels))

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        return self.pixels.shape[0], self.pixels.shape[1]

    def light(self, region: Region, dark: "SensorImage | None" = None) -> np.ndarray:
        """A region less the dark image, as float32 [h, w, channels] with 1 for a full pixel."""
        light = _to_float(self.pixels[region])
        light /= self.peak
        if dark:
            light -= with_channels(dark.light(region), light.shape[2])
        return light


def with_channels(light: np.ndarray, channels: int) -> np.ndarray:
    """`light` [h, w, 1 or 3] in a form that broadcasts against so many channels."""
    return light.mean(2, keepdims=True) if light.shape[2] > channels else light


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """The brightness of [h, w, channels], as float32 [h, w] that is nowhere negative."""
    pixels = _without_alpha(pixels)
    if pixels.dtype.kind == "f":
        pixels = _to_float(pixels)
        pixels.clip(0, out=pixels)
    if pixels.shape[2] == 3:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None]
    return np.ascontiguousarray(pixels[..., 0], np.float32)


def sample(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`image`, interpolated linearly at the complex `points` [m, n]."""
    pairs = np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(*points.shape, 2)
    return cv2.remap(image, pairs, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _to_float(pixels: np.ndarray) -> np.ndarray:
    """A float32 copy, in the same units, with 0 for whatever is no number."""
    values = pixels.astype(np.float32, order="C")
    if pixels.dtype.kind == "f":
        np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    return values


def _without_alpha(pixels: np.ndarray) -> np.ndarray:
    return pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
