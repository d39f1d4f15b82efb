"""TIFF, in 8 and 16 bits and float32."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import tifffile

from lfsr_cli.errors import InputError
from lfsr_cli.io.formats.common import opencv, pillow
from lfsr_cli.io.formats.common.image import Header, Picture

_PEAK_BY_SAMPLE = {("u", 16): 65535, ("f", 32): 1}
_GREY_OR_RGB = (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)
_MOST_CLASSIC_BYTES = 2**32 - 2**25
"""More pixels than this, with room for the tags, need BigTIFF's long offsets."""


def read_header(path: Path) -> Header:
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        pieces = zip(page.dataoffsets, page.databytecounts, strict=True)
        if max(start + length for start, length in pieces) > path.stat().st_size:
            raise EOFError  # Checked here, because libtiff would print its own complaint.
        if len(file.pages) > 1 and file.pages[1].shape == page.shape:
            raise InputError(
                f"{path}: a TIFF stack is not read; save its pages as a folder of views"
            )
        return _shallow_header(path, page) if page.bitspersample <= 8 else _deep_header(path, page)


def _shallow_header(path: Path, page: tifffile.TiffPage) -> Header:
    with pillow.open_as(path, "TIFF") as image:
        icc = None if image.mode == "CMYK" else page.iccprofile
        return replace(pillow.header_of(path, "tiff", image), icc=icc)


def _deep_header(path: Path, page: tifffile.TiffPage) -> Header:
    kind = page.dtype.kind if page.dtype else ""
    peak = _PEAK_BY_SAMPLE.get((kind, page.bitspersample))
    if peak is None or page.photometric not in _GREY_OR_RGB or page.samplesperpixel > 4:
        raise InputError(f"{path}: save this TIFF as grey or RGB, in 8 or 16 bits or float32")
    size = page.imagelength, page.imagewidth
    return Header(path, "tiff", *size, page.samplesperpixel, peak, page.iccprofile)


def read_pixels(header: Header) -> np.ndarray:
    if header.peak == 255:
        with pillow.open_as(header.path, "TIFF") as image:
            with pillow.limit_lifted():  # This decoder checks the limit again.
                image.load()
            return pillow.pixels_of(image, header)
    with tifffile.TiffFile(header.path) as file:
        page = file.pages.first
        unknown_compression = page.compression not in tifffile.TIFF.DECOMPRESSORS  # LZW, mostly.
        if unknown_compression or page.predictor == tifffile.PREDICTOR.FLOATINGPOINT:
            return opencv.read_pixels(header)
        pixels = page.asarray()
        channels_first = page.axes.startswith("S")
        return np.moveaxis(pixels, 0, -1) if channels_first else pixels


def write(file: BinaryIO, picture: Picture) -> None:
    write_pages(file, [picture], 1)


def write_pages(file: BinaryIO, pictures: Iterable[Picture], count: int) -> None:
    """Write `count` pictures of one size, holding one in memory at a time."""
    pages = ((picture.whole(), picture.icc) for picture in pictures)
    first = next(pages)
    with tifffile.TiffWriter(file, bigtiff=count * first[0].nbytes > _MOST_CLASSIC_BYTES) as writer:
        for pixels, icc in chain([first], pages):
            channels = 1 if pixels.ndim == 2 else pixels.shape[2]
            writer.write(
                pixels,
                photometric="rgb" if channels >= 3 else "minisblack",
                planarconfig=None if channels == 1 else "contig",
                extrasamples=["unassalpha"] if channels in (2, 4) else None,
                iccprofile=icc,
                metadata=None,
            )
