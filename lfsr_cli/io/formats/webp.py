"""WebP, written without loss and for speed."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from lfsr_cli.io.formats.common import pillow
from lfsr_cli.io.formats.common.image import Header, Picture


def read_header(path: Path) -> Header:
    return pillow.read_header(path, "webp", "WEBP")


def read_pixels(header: Header) -> np.ndarray:
    return pillow.read_pixels(header, "WEBP")


def write(file: BinaryIO, picture: Picture) -> None:
    pillow.write(file, picture, "WEBP", lossless=True, exact=True, quality=20, method=1)
