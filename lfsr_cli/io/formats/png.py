"""PNG, in 8 and 16 bits.

It is encoded here: neither Pillow nor OpenCV writes every 16-bit kind, or strip by strip.
"""

import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lfsr_cli.io.formats.common import opencv, pillow
from lfsr_cli.io.formats.common.image import Header, Picture

_COLOUR_TYPE_BY_CHANNELS = {1: 0, 2: 4, 3: 2, 4: 6}
_FILTER_UP = 2
"""Stores each line as its difference from the line above."""


def read_header(path: Path) -> Header:
    with pillow.open_as(path, "PNG") as image:
        header = pillow.header_of(path, "png", image)
        # Only the raw mode, such as "LA;16B", tells what a deep file really holds.
        raw_mode = str(image.tile[0].args) if image.tile else ""
    if ";16B" not in raw_mode:
        return header
    colours = 3 if "RGB" in raw_mode else 1
    has_alpha = "A" in raw_mode
    return replace(header, channels=colours + has_alpha, peak=65535)


def read_pixels(header: Header) -> np.ndarray:
    with pillow.open_as(header.path, "PNG") as image:
        if header.peak == 255:
            return pillow.pixels_of(image, header)
        image.verify()  # Checked first, because libpng would print its own complaint.
    return opencv.read_pixels(header)


def write(file: BinaryIO, picture: Picture) -> None:
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    line_above = None
    for strip in picture.strips:
        big_endian = np.ascontiguousarray(strip, strip.dtype.newbyteorder(">"))
        lines = big_endian.reshape(len(strip), -1).view(np.uint8)
        if line_above is None:
            _write_start(file, picture, bits=8 * strip.itemsize, channels=strip.shape[2])
            line_above = np.zeros_like(lines[0])
        if data := compressor.compress(_filtered(lines, line_above).data):
            _write_chunk(file, b"IDAT", data)
        line_above = lines[-1]
    _write_chunk(file, b"IDAT", compressor.flush())
    _write_chunk(file, b"IEND", b"")


def _write_start(file: BinaryIO, picture: Picture, bits: int, channels: int) -> None:
    file.write(b"\x89PNG\r\n\x1a\n")
    colour_type = _COLOUR_TYPE_BY_CHANNELS[channels]
    header = struct.pack(">IIBB3x", picture.width, picture.height, bits, colour_type)
    _write_chunk(file, b"IHDR", header)
    if picture.icc:
        _write_chunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc))


def _filtered(lines: np.ndarray, line_above: np.ndarray) -> np.ndarray:
    """Lines of bytes as they are compressed: the filter's number, then the differences."""
    filtered = np.full((len(lines), 1 + lines.shape[1]), _FILTER_UP, np.uint8)
    np.subtract(lines[0], line_above, out=filtered[0, 1:])
    np.subtract(lines[1:], lines[:-1], out=filtered[1:, 1:])
    return filtered


def _write_chunk(file: BinaryIO, kind: bytes, data: bytes) -> None:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])
