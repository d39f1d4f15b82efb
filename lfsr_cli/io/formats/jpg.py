"""JPEG, written at quality 95 with colour at full resolution."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from lfsr_cli.io.formats.common import pillow
from lfsr_cli.io.formats.common.image import Header, Picture


def read_header(path: Path) -> Header:
    return pillow.read_header(path, "jpg", "JPEG")


def read_pixels(header: Header) -> np.ndarray:
    return pillow.read_pixels(header, "JPEG")


def write(file: BinaryIO, picture: Picture) -> None:
    pillow.write(file, picture, "JPEG", quality=95, subsampling=0)
