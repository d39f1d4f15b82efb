"""PPM and PGM, with any maximum. They are encoded here: libraries allow only 255 and 65535."""

from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lfsr_cli.io.formats.common import opencv, pillow
from lfsr_cli.io.formats.common.image import Header, Picture


def read_header(path: Path) -> Header:
    with pillow.open_as(path, "PPM") as image:
        header = pillow.header_of(path, "ppm", image)
        # Pillow tells the maximum only to its decoder: in a raw mode, or as the last argument.
        arguments = image.tile[0].args
    if isinstance(arguments, tuple):
        return replace(header, peak=max(arguments[-1], 255))
    return replace(header, peak=65535) if ";16B" in str(arguments) else header


def read_pixels(header: Header) -> np.ndarray:
    if header.peak > 255:
        return opencv.read_pixels(header)
    with pillow.open_as(header.path, "PPM") as image:
        return pillow.pixels_of(image, header)


def write(file: BinaryIO, picture: Picture) -> None:
    for index, strip in enumerate(picture.strips):
        if index == 0:
            kind = "P5" if strip.shape[2] == 1 else "P6"
            file.write(f"{kind}\n{picture.width} {picture.height}\n{picture.peak}\n".encode())
        file.write(strip.astype(strip.dtype.newbyteorder(">")).tobytes())
