"""Pillow decodes 8-bit files. It is strict about truncation, but drops deeper colour's low bits."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile, ImageOps

from lfsr_cli.io.formats.common.image import Header, Picture

_GREY_MODES = ("1", "L", "LA", "I", "I;16")
_MODE_BY_CHANNELS = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_ORIENTATION_TAG = 274
_QUARTER_TURNS = (5, 6, 7, 8)
_LIMIT_LOCK = threading.RLock()


@contextmanager
def limit_lifted() -> Iterator[None]:
    """`io.limits` stands in for Pillow's limit, which is global and below an enlarged ESLF."""
    with _LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def open_as(path: Path, decoder: str) -> ImageFile.ImageFile:
    """Open a file with the one decoder of Pillow's that is named. No other sees a user's file."""
    with limit_lifted():
        return Image.open(path, formats=[decoder])


def header_of(path: Path, format: str, image: Image.Image, exif: bool = False) -> Header:
    """The header of an image taken as 8-bit. With `exif`, its orientation tag counts."""
    orientation = image.getexif().get(_ORIENTATION_TAG, 1) if exif else 1
    width, height = image.size
    if orientation in _QUARTER_TURNS:
        width, height = height, width
    colours = 1 if image.mode in _GREY_MODES else 3
    channels = colours + image.has_transparency_data
    # Inks are converted to RGB, which their profile does not describe.
    icc = None if image.mode == "CMYK" else image.info.get("icc_profile")
    return Header(path, format, height, width, channels, 255, icc, orientation)


def pixels_of(image: Image.Image, header: Header) -> np.ndarray:
    """The image upright, as uint8 with the header's channels."""
    if header.exif_orientation != 1:
        ImageOps.exif_transpose(image, in_place=True)
    mode = _MODE_BY_CHANNELS[header.channels]
    return np.asarray(image if image.mode == mode else image.convert(mode))


def write(file: BinaryIO, picture: Picture, encoder: str, **settings: Any) -> None:
    Image.fromarray(picture.whole()).save(file, encoder, icc_profile=picture.icc, **settings)
