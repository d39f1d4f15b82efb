"""Reading a light field from one image, in whichever layout it has."""

from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import images, limits, mosaic
from lfsr_cli.io.detect import axes, mosaics
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.io.sensor.calibration import Calibration
from lfsr_cli.io.sensor.decoding import decode
from lfsr_cli.io.sensor.finding import find_lenslets
from lfsr_cli.io.sensor.grid import LensletGrid
from lfsr_cli.io.sensor.reading import as_sensor_image
from lfsr_cli.lightfield import LightField, Storage

_LARGEST_SAMPLE = 1 << 26
"""A larger image is not decoded just to see what it is. An ESLF has 40 million pixels."""
_COLOUR_CELL = 2
"""The side of a sensor's colour filter pattern."""


def read_picture(
    path: Path, layout: Layout | None, grid: tuple[int, int] | None, views: int | None
) -> LightField:
    """The views in an image file. The pixels settle `layout` and `grid` where they are None.

    Of a sensor image, only the central `views` a side are made.
    """
    if layout == Layout.VIEWS:
        raise InputError(f"{path}: --layout views takes the folder, not one of its files")
    header = images.read_header(path)
    limits.check_memory(path, 3 * header.nbytes)
    image = images.read_pixels(header)
    if header.stack:
        return _read_pages(header, image, layout, grid)
    reading = _interpret(header, image, layout, grid)
    if reading is None:
        raise mosaics.refusal(path, layout, grid)
    if isinstance(reading, LensletGrid):
        return decode(as_sensor_image(header, image), Calibration(), grid, views, reading)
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


def _interpret(
    header: Header, image: np.ndarray, layout: Layout | None, grid: tuple[int, int] | None
) -> mosaic.Reading | LensletGrid | None:
    """How to split a mosaic, or the lenslets of a sensor image, or None for any other picture."""
    reading = mosaics.find_reading(header, image, layout, grid)
    if layout or (reading and reading.layout != Layout.LENSLET):
        return reading  # What repeats from tile to tile can look like lenslets.
    lenslets = find_lenslets(image)
    if lenslets is None:
        return reading
    if _are_of_the_scene(lenslets, image, reading):
        return reading
    if not lenslets.is_whole:
        return lenslets
    # Dark corner views make a mosaic look like a sensor image.
    return reading or (None if lenslets.is_centred else lenslets)


def _are_of_the_scene(
    spots: LensletGrid, image: np.ndarray, reading: mosaic.Reading | None
) -> bool:
    """Whether the image has a whole-pixel rhythm that these spots cannot cause.

    It is then a mosaic of a chart, whose pattern beats with the lenslets.
    """
    side = min(reading.grid) if reading else mosaics.lenslet_side(image)
    if side <= _COLOUR_CELL:
        return False
    ratio = max(side / spots.pitch, spots.pitch / side)
    cycles = min(image.shape[:2]) / min(side, spots.pitch)
    return bool(abs(ratio / round(ratio) - 1) * cycles > 1)


def holds_light_field(path: Path) -> bool:
    """Whether an image is a whole light field by itself, rather than one view of one."""
    header = images.read_header(path)
    if header.stack:
        return True
    if header.height * header.width > _LARGEST_SAMPLE:
        return False
    image = images.read_pixels(header)
    return _interpret(header, image, None, None) is not None
