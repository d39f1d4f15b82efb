"""Pillow, for the formats that hold 8 bits. It would drop the low bits of deeper colour."""

import threading
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageFile

from lfsr_cli.io.formats.common.image import ORIENTATION_TAG, Header, Picture

_GREY_MODES = ("1", "L", "LA")
_MODE_BY_CHANNELS = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_LIMIT_LOCK = threading.Lock()


def read_header(path: Path, format: str, decoder: str) -> Header:
    with _open(path, decoder) as image:
        colours = 1 if image.mode in _GREY_MODES else 3
        channels = colours + image.has_transparency_data
        # Inks are converted to RGB, which their profile does not describe.
        icc = None if image.mode == "CMYK" else image.info.get("icc_profile")
        orientation = image.getexif().get(ORIENTATION_TAG, 1)
        return Header(path, format, (image.height, image.width), channels, 255, icc, orientation)


def read_pixels(header: Header, decoder: str) -> np.ndarray:
    with _open(header.path, decoder) as image:
        mode = _MODE_BY_CHANNELS[header.channels]
        return np.asarray(image if image.mode == mode else image.convert(mode))


def write(file: BinaryIO, picture: Picture, encoder: str, **settings: Any) -> None:
    Image.fromarray(picture.whole()).save(file, encoder, icc_profile=picture.icc, **settings)


def _open(path: Path, decoder: str) -> ImageFile.ImageFile:
    """Open a file with the one decoder that is named. No other sees a user's file.

    `io.limits` stands in for Pillow's limit, which is global and below an enlarged ESLF.
    """
    with _LIMIT_LOCK:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            return Image.open(path, formats=[decoder])
        finally:
            Image.MAX_IMAGE_PIXELS = limit
