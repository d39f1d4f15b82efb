"""Raw files of the first Lytro camera (F01) and of the Illum, as sensor images."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io.sensor.color import CameraColor
from lfsr_cli.io.sensor.image import SensorImage
from lfsr_cli.io.sensor.lytro_files import read_frame
from lfsr_cli.lightfield import quantize

_PEAK = 65535
_NOISE = np.float32(_PEAK / 500)
"""Differences below this say nothing of a ratio."""
_TILES = {
    "r": (("r", "gr", "gb", "b"), cv2.COLOR_BayerRGGB2RGB),
    "gr": (("gr", "r", "b", "gb"), cv2.COLOR_BayerGRBG2RGB),
    "gb": (("gb", "b", "r", "gr"), cv2.COLOR_BayerGBRG2RGB),
    "b": (("b", "gb", "gr", "r"), cv2.COLOR_BayerBGGR2RGB),
}
"""By the upper left pixel: the colours of the first 2x2 pixels, and how OpenCV demosaics them."""


def read_lytro(path: Path) -> SensorImage:
    """A `.lfr`, `.lfp` or `.raw` file as 16-bit linear camera RGB, with its way to sRGB.

    The colours are developed after decoding, since shading divides out only in linear light.
    """
    try:
        packed, metadata = read_frame(path)
        details = metadata.get("rawDetails", metadata)
        color = _color(metadata["color"])
        bayer = _unpack(path, packed, metadata, details["pixelPacking"])
        return SensorImage(path, _demosaic(bayer, details), _PEAK, color)
    except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        cause = f"lacks {error}" if isinstance(error, KeyError) else "is damaged"
        raise InputError(
            f"{path}: its Lytro metadata {cause}; give the files as the camera wrote them"
        ) from None


def _color(metadata: Any) -> CameraColor:
    gains = metadata["whiteBalanceGain"]
    balance = np.array([gains["r"], (gains["gr"] + gains["gb"]) / 2, gains["b"]], float)
    matrix = metadata.get("ccmRgbToSrgbArray") or metadata["ccm"]
    return CameraColor(balance, np.array(matrix, float).reshape(3, 3))


def _unpack(path: Path, packed: bytes, metadata: Any, packing: Any) -> np.ndarray:
    """The sensor's own numbers, as floats [h, w]."""
    from imageio.plugins import lytro

    cameras = {
        (*lytro.LYTRO_F01_IMAGE_SIZE, 12, "big"): lytro.LytroF01RawFormat.rearrange_bits,
        (*lytro.LYTRO_ILLUM_IMAGE_SIZE, 10, "little"): lytro.LytroIllumRawFormat.rearrange_bits,
    }
    height, width, bits = metadata["height"], metadata["width"], packing["bitsPerPixel"]
    unpack = cameras.get((height, width, bits, packing["endianness"]))
    if unpack is None:
        raise InputError(
            f"{path}: a frame of {width}x{height} pixels and {bits} bits is from neither the first "
            "Lytro camera nor the Illum; save its sensor image as TIFF or PNG"
        )
    if len(packed) != (expected := height * width * bits // 8):
        raise InputError(
            f"{path}: it has {len(packed):,} bytes of sensor data where its metadata calls for "
            f"{expected:,}; copy it again"
        )
    values = unpack(np.frombuffer(packed, np.uint8).astype(np.uint16))  # type: ignore[no-untyped-call]
    values *= 2**bits - 1
    return values


def _demosaic(bayer: np.ndarray, details: Any) -> np.ndarray:
    """Uint16 RGB, from 0 at the sensor's black to 65535 at its white."""
    names, conversion = _TILES[details["mosaic"]["upperLeftPixel"]]
    levels = details["pixelFormat"]
    scaled = np.empty(bayer.shape, np.uint16)
    for (y, x), name in zip(np.ndindex(2, 2), names, strict=True):
        black, white = levels["black"][name], levels["white"][name]
        plane = (bayer[y::2, x::2].astype(np.float32) - black) * (1 / (white - black))
        scaled[y::2, x::2] = quantize(plane, _PEAK)
    return _following_green(cv2.cvtColor(scaled, conversion), conversion)


def _following_green(rgb: np.ndarray, conversion: int) -> np.ndarray:
    """`rgb`, with the detail that its red and blue lack taken from its green.

    Their pixels lie too far apart to follow a lenslet's rim, which would colour the outer views.
    Green, demosaiced as if it were red or blue, shows what they have lost.
    """
    green = np.ascontiguousarray(rgb[..., 1])
    as_others = cv2.cvtColor(green, conversion)
    for channel in (0, 2):
        gain = (green + _NOISE) / (as_others[..., channel] + _NOISE)
        rgb[..., channel] = cv2.multiply(gain, rgb[..., channel], dtype=cv2.CV_16U)
    return rgb
