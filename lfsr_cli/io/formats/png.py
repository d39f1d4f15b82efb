"""PNG, in 8 and 16 bits.

It is encoded here: neither Pillow nor OpenCV writes every 16-bit kind, or strip by strip.
ISA-L compresses four times as fast as the zlib in their encoders, to about the same size.
"""

import struct
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import isal_zlib

from lfsr_cli.io.formats.common import opencv, pillow
from lfsr_cli.io.formats.common.image import Header, Picture
from lfsr_cli.system.threads import map_ahead

_COLOUR_TYPE_BY_CHANNELS = {1: 0, 2: 4, 3: 2, 4: 6}
_FILTER_LEFT, _FILTER_UP = 1, 2
"""They store each pixel as its difference from the one to its left, or from the one above."""
_ZLIB_HEADER = b"\x78\x01"
_LAST_BLOCK = b"\x03\x00"
"""An empty deflate block that ends the stream."""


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
    """Compress each strip by itself, so that threads can share one large image."""
    checksum = isal_zlib.adler32(b"")
    pieces = map_ahead(_encode, picture.strips, picture.threads)
    for index, (strip, filtered, compressed) in enumerate(pieces):
        if index == 0:
            _write_start(file, picture, bits=8 * strip.itemsize, channels=strip.shape[2])
            compressed = _ZLIB_HEADER + compressed
        checksum = isal_zlib.adler32(filtered.data, checksum)
        _write_chunk(file, b"IDAT", compressed)
    _write_chunk(file, b"IDAT", _LAST_BLOCK + struct.pack(">I", checksum))
    _write_chunk(file, b"IEND", b"")


def _write_start(file: BinaryIO, picture: Picture, bits: int, channels: int) -> None:
    file.write(b"\x89PNG\r\n\x1a\n")
    colour_type = _COLOUR_TYPE_BY_CHANNELS[channels]
    header = struct.pack(">IIBB3x", picture.width, picture.height, bits, colour_type)
    _write_chunk(file, b"IHDR", header)
    if picture.icc:
        _write_chunk(file, b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc))


def _encode(strip: np.ndarray) -> tuple[np.ndarray, np.ndarray, bytes]:
    """The strip, its filtered lines, and those as deflate blocks that others can follow."""
    big_endian = np.ascontiguousarray(strip, strip.dtype.newbyteorder(">"))
    filtered = _filtered(big_endian.reshape(len(strip), -1).view(np.uint8), strip[0, 0].nbytes)
    compressor = isal_zlib.compressobj(wbits=-isal_zlib.MAX_WBITS)
    blocks = compressor.compress(filtered.data) + compressor.flush(isal_zlib.Z_SYNC_FLUSH)
    return strip, filtered, blocks


def _filtered(lines: np.ndarray, pixel_bytes: int) -> np.ndarray:
    """Lines of bytes as they are compressed: the filter's number, then the differences."""
    filtered = np.empty((len(lines), 1 + lines.shape[1]), np.uint8)
    filtered[0, 0], filtered[1:, 0] = _FILTER_LEFT, _FILTER_UP
    filtered[0, 1:] = lines[0]
    filtered[0, 1 + pixel_bytes :] -= lines[0, :-pixel_bytes]
    np.subtract(lines[1:], lines[:-1], out=filtered[1:, 1:])
    return filtered


def _write_chunk(file: BinaryIO, kind: bytes, data: bytes) -> None:
    checksum = zlib.crc32(data, zlib.crc32(kind))
    file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])
