"""Telling a mosaic's layout and grid from its pixels.

`find_grids` proposes a grid for each layout, and `find_reading` decides between them.
"""

import re
from typing import NamedTuple

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.orientation import is_one_line
from lfsr_cli.io import mosaic
from lfsr_cli.io.detect import lenslets, tiles
from lfsr_cli.io.detect.hexagonal import is_hexagonal
from lfsr_cli.io.detect.lines import sample_lines
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.lightfield import green_or_grey

Grid = tuple[int, int]
_QUILT = re.compile(r"_qs\d+x\d+a\d", re.IGNORECASE)


class Reading(NamedTuple):
    """One way to cut an image into views."""

    layout: Layout
    grid: Grid


class Grids(NamedTuple):
    """An image's rows and columns of views under each layout. An axis that shows none has 1."""

    lenslet: Grid
    tiled: Grid


def find_grids(image: np.ndarray, is_jpeg: bool = False) -> Grids:
    """What an image [h, w, channels] would be as a lenslet mosaic, and as tiles."""
    grey = green_or_grey(image)
    down, across = sample_lines(grey.T), sample_lines(grey)
    blocking = lenslets.worst_blocking(image, is_jpeg)
    periods = lenslets.find_period(down, blocking), lenslets.find_period(across, blocking)
    rows, columns = tiles.count_alike(down, periods[0]), tiles.count_alike(across, periods[1])
    # With tiles along one axis, those along the other may be too far apart to look alike.
    if rows == 1 and columns > 1:
        rows = tiles.count_by_seams(down)
    elif columns == 1 and rows > 1:
        columns = tiles.count_by_seams(across)
    return Grids(lenslet=periods, tiled=(rows, columns))


def find_reading(
    header: Header, image: np.ndarray, layout: Layout | None, grid: Grid | None
) -> Reading | None:
    """How an image [h, w, channels] holds its views, or None if it is no mosaic."""
    if _QUILT.search(header.path.name):
        raise quilt_error(header.path)
    if layout and grid:
        return Reading(layout, grid)
    seen = find_grids(image, header.format == "jpg")
    if grid:
        for each, seen_grid in ((Layout.TILED, seen.tiled), (Layout.LENSLET, seen.lenslet)):
            if any(given == found > 1 for given, found in zip(grid, seen_grid, strict=True)):
                return Reading(each, grid)
        return None
    may_be_tiled = layout != Layout.LENSLET
    if may_be_tiled and min(seen.tiled) > 1:
        if is_one_line(mosaic.split(header.path, image, Layout.TILED, seen.tiled)):
            raise quilt_error(header.path)
        return Reading(Layout.TILED, seen.tiled)
    if not layout and is_hexagonal(green_or_grey(image)):
        return None
    if may_be_tiled and max(seen.tiled) > 1:
        return Reading(Layout.TILED, seen.tiled)
    # Lenslets along one axis alone are believed only of an image that is said to have lenslets.
    if layout == Layout.LENSLET and max(seen.lenslet) > 1:
        return Reading(Layout.LENSLET, seen.lenslet)
    return Reading(Layout.LENSLET, seen.lenslet) if not layout and min(seen.lenslet) > 1 else None


def shows_a_grid(header: Header, image: np.ndarray) -> bool:
    """Whether an image is a mosaic of several rows and columns of views."""
    return any(min(grid) > 1 for grid in find_grids(image, header.format == "jpg"))


def refusal(source: object, layout: Layout | None, grid: Grid | None) -> InputError:
    """The error for an image of which no reading was found. It names the flags that settle it."""
    if grid:
        return InputError(
            f"{source}: its pixels do not show how {grid[0]}x{grid[1]} views are laid out; "
            "give --layout lenslet|tiled as well"
        )
    if layout:
        return InputError(f"{source}: its pixels show no {layout} grid; give --grid ROWSxCOLUMNS")
    return InputError(
        f"{source}: this looks like one ordinary picture, not a light field; give a folder of "
        "views, or if it is a mosaic, --layout lenslet|tiled and --grid ROWSxCOLUMNS"
    )


def quilt_error(source: object) -> InputError:
    return InputError(
        f"{source}: a Looking Glass quilt is one row of cameras, not a grid; "
        "save its views as numbered files in a folder"
    )
