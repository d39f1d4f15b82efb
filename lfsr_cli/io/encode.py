"""Writing one image, and what each format can hold."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class Capacity:
    bits: int
    alpha: bool
    icc: bool
    side: int = (1 << 31) - 1
    size: int = 1 << 62
    """The most bytes of pixels."""


CAPACITIES = {
    "png": Capacity(16, alpha=True, icc=True),
    "tiff": Capacity(32, alpha=True, icc=True),
    "ppm": Capacity(16, alpha=False, icc=False),
    "bmp": Capacity(8, alpha=False, icc=False, size=(1 << 32) - (1 << 20)),
    "webp": Capacity(8, alpha=True, icc=True, side=16383),
    "jpg": Capacity(8, alpha=False, icc=True, side=65500),
}
_PILLOW_SETTINGS: dict[str, dict[str, object]] = {
    "bmp": {"format": "BMP"},
    "webp": {"format": "WEBP", "lossless": True, "exact": True, "quality": 20, "method": 1},
    "jpg": {"format": "JPEG", "quality": 95, "subsampling": 0},
}


def write_image(
    path: Path,
    format: str,
    strips: Iterable[np.ndarray],
    size: tuple[int, int],
    peak: int,
    icc: bytes | None,
) -> None:
    """Write an image of `size` (height, width) from its strips [some rows, width, channels]."""
    with path.open("wb") as file:
        if format == "png":
            _write_png(file, iter(strips), size, icc)
        elif format == "ppm":
            _write_ppm(file, strips, size, peak)
        elif format == "tiff":
            _write_tiff(file, np.concatenate(list(strips)), icc)
        else:
            pixels = np.concatenate(list(strips))
            image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
            image.save(file, icc_profile=icc, **_PILLOW_SETTINGS[format])  # type: ignore[arg-type]


def _write_png(
    file: BinaryIO, strips: Iterator[np.ndarray], size: tuple[int, int], icc: bytes | None
) -> None:
    """Neither Pillow nor OpenCV writes all of PNG's 16-bit forms, or a mosaic strip by strip."""

    def chunk(kind: bytes, data: bytes) -> None:
        checksum = zlib.crc32(data, zlib.crc32(kind))
        file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)])

    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    above = None
    for strip in strips:
        rows = np.ascontiguousarray(strip, strip.dtype.newbyteorder(">"))
        rows = rows.reshape(len(strip), -1).view(np.uint8)
        if above is None:
            above = np.zeros_like(rows[0])
            colour = (0, 4, 2, 6)[strip.shape[2] - 1]
            file.write(b"\x89PNG\r\n\x1a\n")
            chunk(b"IHDR", struct.pack(">IIBB3x", *size[::-1], 8 * strip.itemsize, colour))
            if icc:
                chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(icc))
        # Each line starts with its filter: 2 stores the difference from the line above.
        lines = np.full((len(rows), 1 + rows.shape[1]), 2, np.uint8)
        np.subtract(rows[0], above, out=lines[0, 1:])
        np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
        above = rows[-1]
        if data := compressor.compress(lines.data):
            chunk(b"IDAT", data)
    chunk(b"IDAT", compressor.flush())
    chunk(b"IEND", b"")


def _write_ppm(
    file: BinaryIO, strips: Iterable[np.ndarray], size: tuple[int, int], peak: int
) -> None:
    """Written here because the libraries allow no maximum but 255 and 65535."""
    for index, strip in enumerate(strips):
        if index == 0:
            file.write(b"P%d\n%d %d\n%d\n" % (5 if strip.shape[2] == 1 else 6, *size[::-1], peak))
        file.write(strip.astype(strip.dtype.newbyteorder(">")).tobytes())


def _write_tiff(file: BinaryIO, pixels: np.ndarray, icc: bytes | None) -> None:
    import tifffile

    channels = pixels.shape[2]
    tifffile.imwrite(
        file,
        pixels[..., 0] if channels == 1 else pixels,
        photometric="rgb" if channels >= 3 else "minisblack",
        planarconfig=None if channels == 1 else "contig",
        extrasamples=["unassalpha"] if channels in (2, 4) else None,
        iccprofile=icc,
        metadata=None,
    )
