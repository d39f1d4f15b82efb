"""PNG, in 8 and 16 bits. libpng decodes it, by way of imagecodecs.

It is encoded here: neither Pillow nor OpenCV writes every 16-bit kind, or strip by strip.
ISA-L compresses four times as fast as the zlib in their encoders, to about the same size.
"""

import struct
import zlib
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from isal import isal_zlib
from PIL import Image

from lfsr_cli.io.formats.common.image import ORIENTATION_TAG, Header, Picture
from lfsr_cli.system.threads import map_ahead

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PALETTE = 3
_COLOUR_TYPE_BY_CHANNELS = {1: 0, 2: 4, 3: 2, 4: 6}
_CHANNELS_BY_COLOUR_TYPE = {kind: n for n, kind in _COLOUR_TYPE_BY_CHANNELS.items()} | {_PALETTE: 3}
_CHECKSUM_BYTES = 4
_LARGEST_CHUNK = 1 << 24
_FILTER_LEFT, _FILTER_UP = 1, 2
"""They store each pixel as its difference from the one to its left, or from the one above."""
_ZLIB_HEADER = b"\x78\x01"
_LAST_BLOCK = b"\x03\x00"
"""An empty deflate block that ends the stream."""


def read_header(path: Path) -> Header:
    chunks = _describing_chunks(path)
    width, height, bits, colour_type = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    channels = _CHANNELS_BY_COLOUR_TYPE[colour_type]
    if b"tRNS" in chunks and channels in (1, 3):
        channels += 1
    icc = None
    if b"iCCP" in chunks:
        compressed = chunks[b"iCCP"].partition(b"\0")[2][1:]
        icc = zlib.decompressobj().decompress(compressed, _LARGEST_CHUNK)
    exif = Image.Exif()
    exif.load(chunks.get(b"eXIf", b""))
    peak = 65535 if bits == 16 else 255
    return Header(path, "png", (height, width), channels, peak, icc, exif.get(ORIENTATION_TAG, 1))


def _describing_chunks(path: Path) -> dict[bytes, bytes]:
    """The chunks that the header is made from. Writers put them before the pixels or after."""
    chunks: dict[bytes, bytes] = {}
    with path.open("rb") as file:
        file.seek(len(_SIGNATURE))
        while len(start := file.read(8)) == 8:
            length, kind = struct.unpack(">I4s", start)
            if kind == b"IEND" or not kind.isalpha():  # The decoder will tell of damage.
                break
            next_chunk = file.tell() + length + _CHECKSUM_BYTES
            if kind in (b"IHDR", b"tRNS", b"iCCP", b"eXIf"):
                chunks[kind] = file.read(min(length, _LARGEST_CHUNK))
            file.seek(next_chunk)
    return chunks


def read_pixels(header: Header) -> np.ndarray:
    return imagecodecs.png_decode(header.path.read_bytes())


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
    file.write(_SIGNATURE)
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
