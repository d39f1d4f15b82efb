"""TIFF, with one page or a stack of them. tifffile decodes it, with imagecodecs."""

from collections.abc import Iterable
from itertools import chain
from math import prod
from pathlib import Path
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.formats.common.image import ORIENTATION_TAG, Header, Picture

_COLOURS = {
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
"""How many of a pixel's samples are its colour. One more is alpha."""
_MOST_CLASSIC_BYTES = 2**32 - 2**25
"""More pixels than this, with room for the tags, need BigTIFF's long offsets."""


def read_header(path: Path) -> Header:
    with TiffFile(path) as file:
        pages = _pages(path, file)
        page = pages[0]
        channels = _channels(path, page)
        icc = None if page.photometric == PHOTOMETRIC.SEPARATED else page.iccprofile
        orientation = int(page.tags.valueof(ORIENTATION_TAG, 1))
        size = page.imagelength, page.imagewidth
        stack = _stack(file, pages)
        return Header(path, "tiff", size, channels, _peak(page), icc, orientation, stack)


def _pages(path: Path, file: TiffFile) -> list[TiffPage]:
    """The pages that hold the image or the stack, less thumbnails and a pyramid's lower levels."""
    limits.check_views(path, len(file.pages))
    pages = [page.aspage() for page in file.pages]
    largest = max(pages, key=lambda page: page.imagewidth)
    pages = [page for page in pages if 2 * page.imagewidth > largest.imagewidth]
    pages = [page for page in pages if not page.is_reduced] or pages
    for page in pages:
        if (page.shape, page.dtype) != (pages[0].shape, pages[0].dtype):
            raise InputError(f"{path}: its pages differ; give them all one size and depth")
        pieces = zip(page.dataoffsets, page.databytecounts, strict=True)
        if max(start + length for start, length in pieces) > file.filehandle.size:
            raise EOFError
    # The last page points to no other. If it does, tifffile has stopped at the damage.
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if len(pages) > 1 and any(file.filehandle.read(file.tiff.offsetsize)):
        raise EOFError
    return pages


def _stack(file: TiffFile, pages: list[TiffPage]) -> tuple[int, ...]:
    """The axes that the pages fill, as ImageJ, OME and tifffile describe them; () for one page."""
    axes = tuple(length for length in file.series[0].shape[: -pages[0].ndim] if length > 1)
    if max(prod(axes), (file.imagej_metadata or {}).get("images", 0)) > len(pages):
        raise EOFError
    if len(pages) == 1:
        return ()
    return axes if prod(axes) == len(pages) else (len(pages),)


def _channels(path: Path, page: TiffPage) -> int:
    colours = _COLOURS.get(PHOTOMETRIC(page.photometric), 0)
    if page.photometric == PHOTOMETRIC.MINISBLACK and page.samplesperpixel >= 3:
        colours = 3  # Some writers call every image grey.
    alphas = page.samplesperpixel - colours
    # JPEG's decoder gives RGB. No other does.
    is_raw_ycbcr = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (6, 7)
    is_known_type = page.dtype is not None and (
        page.dtype.kind == "f" or (page.dtype.kind in "ub" and page.bitspersample <= 16)
    )
    if not colours or alphas not in (0, 1) or is_raw_ycbcr or not is_known_type:
        raise InputError(f"{path}: save this TIFF as grey or RGB, in 8 or 16 bits or floats")
    is_grey = colours == 1 and page.photometric != PHOTOMETRIC.PALETTE
    return (1 if is_grey else 3) + alphas


def _peak(page: TiffPage) -> int:
    if page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP:
        return 1
    return max((1 << page.bitspersample) - 1, 255)


def read_pixels(header: Header) -> np.ndarray:
    with TiffFile(header.path) as file:
        pages = _pages(header.path, file)
        if not header.stack:
            return _decode(pages[0], header).astype(header.dtype, copy=False)
        stack = np.empty((len(pages), *header.stored_size, header.channels), header.dtype)
        for index, page in enumerate(pages):
            stack[index] = _decode(page, header)
        return stack


def _decode(page: TiffPage, header: Header) -> np.ndarray:
    """One page as grey or RGB, and any alpha: [height, width, channels]."""
    samples = page.asarray()
    if page.axes.startswith("S"):
        samples = np.moveaxis(samples, 0, -1)
    samples = np.atleast_3d(samples)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # Entries should fill 16 bits, but some writers store 8.
        spare_bits = 16 - header.peak.bit_length() if page.colormap.max() > 255 else 0
        colours = (page.colormap.T >> spare_bits)[samples[..., 0].astype(np.uint16)]
        return np.dstack([colours, samples[..., 1:]])
    if page.bitspersample < 8:
        samples = samples.astype(np.uint8) * (255 / ((1 << page.bitspersample) - 1)) + 0.5
        samples = samples.astype(np.uint8)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = header.peak - samples[..., 0]
    if page.photometric == PHOTOMETRIC.SEPARATED:
        paper = 1 - samples[..., :4] / np.float32(header.peak)
        colours = paper[..., :3] * paper[..., 3:] * header.peak
        return np.dstack([colours if header.peak == 1 else np.rint(colours), samples[..., 4:]])
    if tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples and header.peak > 1:
        unmultiplied = samples[..., :-1] / np.maximum(samples[..., -1:], 1) * header.peak
        samples[..., :-1] = np.rint(unmultiplied).clip(0, header.peak)
    return samples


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
