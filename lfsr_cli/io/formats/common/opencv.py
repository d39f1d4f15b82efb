"""OpenCV decodes the files that are too deep for Pillow."""

import cv2
import numpy as np

from lfsr_cli.io.formats.common.image import Header

_WANTED_OF_BGRA = {1: [0], 2: [0, 3], 3: [2, 1, 0]}
"""Where our channels are, by their number, when OpenCV gives more than the header has."""


def read_pixels(header: Header) -> np.ndarray:
    pixels = cv2.imdecode(np.fromfile(header.path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("OpenCV cannot decode it")
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] != header.channels:
        return pixels[..., _WANTED_OF_BGRA[header.channels]]
    conversion = cv2.COLOR_BGR2RGB if header.channels == 3 else cv2.COLOR_BGRA2RGBA
    return cv2.cvtColor(pixels, conversion, dst=pixels)
