"""Reading one image at its full depth.

Pillow decodes 8-bit files, and is strict about truncation, but silently drops the low bits of
deeper colour. OpenCV and tifffile decode those.
"""

import struct
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits

SUFFIXES = {
    **dict.fromkeys([".ppm", ".pgm", ".pnm"], "ppm"),
    **dict.fromkeys([".jpg", ".jpeg"], "jpg"),
    **dict.fromkeys([".tif", ".tiff"], "tiff"),
    ".png": "png",
    ".bmp": "bmp",
    ".webp": "webp",
}
# Pillow's names. Only these decoders ever see a user's file.
_FORMATS = {"PNG": "png", "JPEG": "jpg", "BMP": "bmp", "PPM": "ppm", "WEBP": "webp"}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_GREY_MODES = ("1", "L", "LA", "I", "I;16")
_ORIENTATION_TAG = 274
_PILLOW_LIMIT = threading.RLock()


@dataclass(frozen=True)
class Header:
    path: Path
    format: str
    height: int
    width: int
    channels: int
    peak: int
    """The value of white; 1 for floats."""
    icc: bytes | None
    turn: int = 1
    """The EXIF orientation that is still to be applied after decoding."""

    @property
    def itemsize(self) -> int:
        return 4 if self.peak == 1 else 1 if self.peak < 256 else 2


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except (PermissionError, FileNotFoundError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnidentifiedImageError:
        raise InputError(
            f"{path}: not a PNG, BMP, JPEG, TIFF, PPM or WebP image; if it should be, copy it again"
        ) from None
    except (
        OSError,
        ValueError,
        SyntaxError,
        LookupError,
        EOFError,
        struct.error,
        zlib.error,
        cv2.error,
    ):
        raise InputError(f"{path}: the image is truncated or damaged; copy it again") from None


@contextmanager
def _pillow_limit_lifted() -> Iterator[None]:
    """`limits` stands in for Pillow's limit, which is global and below an enlarged ESLF."""
    with _PILLOW_LIMIT:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _open(path: Path) -> ImageFile.ImageFile:
    with _pillow_limit_lifted():
        return Image.open(path, formats=[*_FORMATS, "TIFF"])


def read_header(path: Path) -> Header:
    with _blamed_on(path):
        with path.open("rb") as file:
            is_tiff = file.read(4) in _TIFF_STARTS
        header = _tiff_header(path) if is_tiff else _pillow_header(path)
    limits.check_image(path, header.height, header.width)
    return header


def _pillow_header(path: Path) -> Header:
    with _open(path) as image:
        kind = _FORMATS.get(image.format or "", "jpg")  # A JPEG with a preview is called MPO.
        stored: Any = image.tile[0].args if image.tile else ""
        grey = image.mode in _GREY_MODES or "LA" in str(stored)
        peak = 65535 if ";16B" in str(stored) else 255
        if kind == "ppm" and image.mode == "F":
            raise UnidentifiedImageError
        if kind == "ppm" and isinstance(stored, tuple) and stored[-1] > 255:
            peak = stored[-1]
        alpha = image.has_transparency_data if peak == 255 else "A" in image.mode
        turn = image.getexif().get(_ORIENTATION_TAG, 1) if kind in ("jpg", "webp") else 1
        width, height = image.size[::-1] if turn in (5, 6, 7, 8) else image.size
        icc = None if image.mode == "CMYK" else image.info.get("icc_profile")
        return Header(path, kind, height, width, (1 if grey else 3) + alpha, peak, icc, turn)


def _tiff_header(path: Path) -> Header:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        if (
            max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True)))
            > path.stat().st_size
        ):
            raise EOFError  # Checked here, because libtiff would print its own complaint.
        if len(file.pages) > 1 and file.pages[1].shape == page.shape:
            raise InputError(
                f"{path}: a TIFF stack is not read; save its pages as a folder of views"
            )
        if page.bitspersample <= 8:
            with _open(path) as image:
                channels = 1 if image.mode in _GREY_MODES else 3
                channels += image.has_transparency_data
                icc = None if image.mode == "CMYK" else page.iccprofile
                return Header(path, "tiff", image.height, image.width, channels, 255, icc)
        kind = (page.dtype.kind if page.dtype else "", page.bitspersample)
        peak = {("u", 16): 65535, ("f", 32): 1}.get(kind)
        if peak is None or page.photometric not in (1, 2) or page.samplesperpixel > 4:
            raise InputError(f"{path}: save this TIFF as grey or RGB, in 8 or 16 bits or float32")
        size = page.imagelength, page.imagewidth
        return Header(path, "tiff", *size, page.samplesperpixel, peak, page.iccprofile)


def read_pixels(header: Header) -> np.ndarray:
    """The image as [height, width, channels]."""
    with _blamed_on(header.path):
        if header.peak == 255:
            pixels = _with_pillow(header)
        elif header.format == "tiff":
            pixels = _deep_tiff(header)
        else:
            pixels = _with_opencv(header)
        return pixels.reshape(header.height, header.width, header.channels)


def _with_pillow(header: Header) -> np.ndarray:
    with _open(header.path) as image:
        if header.format == "tiff":  # This decoder checks the limit again.
            with _pillow_limit_lifted():
                image.load()
        if header.turn != 1:
            ImageOps.exif_transpose(image, in_place=True)
        mode = ("L", "LA", "RGB", "RGBA")[header.channels - 1]
        return np.asarray(image if image.mode == mode else image.convert(mode))


def _deep_tiff(header: Header) -> np.ndarray:
    import tifffile

    with tifffile.TiffFile(header.path) as file:
        page = file.pages.first
        if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.predictor == 3:
            return _with_opencv(header)  # LZW, above all.
        pixels = page.asarray()
        return np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels


def _with_opencv(header: Header) -> np.ndarray:
    if header.format == "png":
        # Checked first, because libpng would print its own complaint.
        with _open(header.path) as image:
            image.verify()
    pixels = cv2.imdecode(np.fromfile(header.path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] != header.channels:
        return pixels[..., {1: [0], 2: [0, 3], 3: [2, 1, 0]}[header.channels]]
    return cv2.cvtColor(
        pixels, cv2.COLOR_BGR2RGB if header.channels == 3 else cv2.COLOR_BGRA2RGBA, pixels
    )
