"""Reading a light field from one image, in whichever layout it has."""

from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import images, limits, mosaic
from lfsr_cli.io.detect import axes, mosaics
from lfsr_cli.io.detect.hexagonal import is_hexagonal
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.lightfield import LightField, Storage, green_or_grey

_LARGEST_SAMPLE = 1 << 26
"""A larger image is not decoded just to see what it is. An ESLF has 40 million pixels."""


def read_picture(path: Path, layout: Layout | None, grid: tuple[int, int] | None) -> LightField:
    """The views in an image file. The pixels settle `layout` and `grid` where they are None."""
    if layout == Layout.VIEWS:
        raise InputError(f"{path}: --layout views takes the folder, not one of its files")
    header = images.read_header(path)
    limits.check_memory(path, 3 * header.nbytes)
    image = images.read_pixels(header)
    if header.stack:
        return _read_pages(header, image, layout, grid)
    reading = mosaics.find_reading(header, image, layout, grid)
    # A sensor's colour filter or lenslets can pass for those of a mosaic.
    may_be_raw = not layout and (reading is None or reading.layout == Layout.LENSLET)
    if may_be_raw and is_hexagonal(green_or_grey(image)):
        raise InputError(
            f"{path}: a raw sensor image with hexagonal lenslets; decode it into views "
            "first, with LFToolbox or plenopticam"
        )
    if reading is None:
        return _read_other_layout(header, image, layout, grid)
    quilt_grid = reading.grid if reading.layout == Layout.QUILT else None
    storage = Storage(reading.layout, header.format, icc=header.icc, quilt_grid=quilt_grid)
    return LightField(mosaic.split(path, image, *reading), header.peak, storage=storage)


def _read_pages(
    header: Header, pages: np.ndarray, layout: Layout | None, grid: tuple[int, int] | None
) -> LightField:
    """The views in a TIFF stack. A hyperstack's axes may be the grid, or hold the colours."""
    if layout not in (None, Layout.PAGES):
        raise InputError(f"{header.path}: holds several pages, not one mosaic; leave out --layout")
    values = pages[..., 0] if header.channels == 1 else pages
    if grid and grid[0] * grid[1] == prod(header.stack):
        values = pages.reshape(-1, *pages.shape[-3:])
    proposed = axes.propose(header.path, values.shape, grid)
    orders = [order for order in proposed if order.endswith(("hw", "hwc"))]
    if not orders:
        raise InputError(f"{header.path}: its pages are too small to be views")
    storage = Storage(Layout.PAGES, header.format, icc=header.icc)
    views = axes.find_views(header.path, values, orders, grid)
    return LightField(views, header.peak, storage=storage)


def _read_other_layout(
    header: Header, image: np.ndarray, layout: Layout | None, grid: tuple[int, int] | None
) -> LightField:
    """The views in an image that is no plain mosaic, or the error that says what to give."""
    raise mosaics.refusal(header.path, layout, grid)


def holds_light_field(path: Path) -> bool:
    """Whether an image is a whole light field by itself, rather than one view of one."""
    header = images.read_header(path)
    if header.stack:
        return True
    if header.height * header.width > _LARGEST_SAMPLE:
        return False
    image = images.read_pixels(header)
    return mosaics.find_reading(header, image, None, None) is not None
