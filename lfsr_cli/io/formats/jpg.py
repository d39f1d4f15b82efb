"""JPEG, written at quality 95 with colour at full resolution."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from lfsr_cli.io.formats.common import pillow
from lfsr_cli.io.formats.common.image import Header, Picture


def read_header(path: Path) -> Header:
    with pillow.open_as(path, "JPEG") as image:
        return pillow.header_of(path, "jpg", image, exif=True)


def read_pixels(header: Header) -> np.ndarray:
    with pillow.open_as(header.path, "JPEG") as image:
        return pillow.pixels_of(image, header)


def write(file: BinaryIO, picture: Picture) -> None:
    pillow.write(file, picture, "JPEG", quality=95, subsampling=0)
