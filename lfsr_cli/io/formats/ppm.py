"""PPM, PGM and PBM, with any maximum. Libraries hide that maximum, or allow only 255 and 65535."""

import re
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from lfsr_cli.io.formats.common.image import Header, Picture

_BITMAPS, _COLOURED, _AS_TEXT = (1, 4), (3, 6), (1, 2, 3)
"""Kinds, by the digit after the P."""
_NUMBER = rb"(?:\s|#[^\r\n]*+)++([0-9]{1,10})"
_LONGEST_HEAD = 1 << 16


class _Head(NamedTuple):
    kind: int
    width: int
    height: int
    maximum: int
    length: int
    """In bytes."""


def read_header(path: Path) -> Header:
    head = _read_head(path)
    channels = 3 if head.kind in _COLOURED else 1
    return Header(path, "ppm", (head.height, head.width), channels, max(head.maximum, 255), None)


def _read_head(path: Path) -> _Head:
    with path.open("rb") as file:
        start = file.read(_LONGEST_HEAD)
    kind = int(start[1:2])
    found = re.match(b"P." + _NUMBER * (2 if kind in _BITMAPS else 3) + rb"\s", start)
    if not found:
        raise ValueError("no header")
    maximum = 1 if kind in _BITMAPS else int(found[3])
    if not 0 < maximum <= 65535:
        raise ValueError("no such maximum")
    return _Head(kind, int(found[1]), int(found[2]), maximum, found.end())


def read_pixels(header: Header) -> np.ndarray:
    head = _read_head(header.path)
    count = head.height * head.width * header.channels
    if head.kind in _AS_TEXT:
        text = header.path.read_bytes()[head.length :]
        words = re.findall(rb"[01]" if head.kind in _BITMAPS else rb"[0-9]+", text)
        values = np.array(words[:count]).astype(header.dtype)
    elif head.kind in _BITMAPS:
        packed = np.fromfile(header.path, np.uint8, offset=head.length).reshape(head.height, -1)
        values = np.unpackbits(packed, axis=1)[:, : head.width]
    else:
        stored = np.fromfile(header.path, header.dtype.newbyteorder(">"), count, offset=head.length)
        values = stored.astype(header.dtype, copy=False)
    if head.kind in _BITMAPS:
        values = 1 - values
    if head.maximum < header.peak:
        values = np.rint(values * (header.peak / head.maximum)).astype(header.dtype)
    return values


def write(file: BinaryIO, picture: Picture) -> None:
    for index, strip in enumerate(picture.strips):
        if index == 0:
            kind = "P5" if strip.shape[2] == 1 else "P6"
            file.write(f"{kind}\n{picture.width} {picture.height}\n{picture.peak}\n".encode())
        file.write(strip.astype(strip.dtype.newbyteorder(">")).tobytes())
