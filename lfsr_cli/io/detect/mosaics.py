"""Telling a mosaic's layout and grid from its pixels.

`find_grids` proposes a grid for each layout, and `find_layout` decides between them.
"""

from typing import NamedTuple

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.orientation import is_one_line
from lfsr_cli.io import mosaic
from lfsr_cli.io.detect import lenslets, tiles
from lfsr_cli.io.detect.hexagonal import is_hexagonal
from lfsr_cli.io.detect.lines import sample_lines
from lfsr_cli.lightfield import green_or_grey

Grid = tuple[int, int]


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


def find_layout(
    source: object, image: np.ndarray, layout: Layout | None, grid: Grid | None, is_jpeg: bool
) -> tuple[Layout, Grid]:
    """The layout and the grid of an image [h, w, channels]; either may be given already."""
    if layout and grid:
        return layout, grid
    seen = find_grids(image, is_jpeg)
    if grid:
        return _layout_of_grid(source, seen, grid), grid

    may_be_tiled = layout != Layout.LENSLET
    if may_be_tiled and min(seen.tiled) > 1:
        if is_one_line(mosaic.split(source, image, Layout.TILED, seen.tiled)):
            raise quilt_error(source)
        return Layout.TILED, seen.tiled
    if not layout and is_hexagonal(green_or_grey(image)):
        raise InputError(
            f"{source}: a raw sensor image with hexagonal lenslets; decode it into views first, "
            "with LFToolbox or plenopticam"
        )
    if may_be_tiled and max(seen.tiled) > 1:
        return Layout.TILED, seen.tiled
    # Lenslets along one axis alone are believed only of an image that is said to have lenslets.
    if layout == Layout.LENSLET and max(seen.lenslet) > 1:
        return Layout.LENSLET, seen.lenslet
    if layout:
        raise InputError(f"{source}: its pixels show no {layout} grid; give --grid ROWSxCOLUMNS")
    if min(seen.lenslet) > 1:
        return Layout.LENSLET, seen.lenslet
    raise InputError(
        f"{source}: this looks like one ordinary picture, not a light field; give a folder of "
        "views, or if it is a mosaic, --layout lenslet|tiled and --grid ROWSxCOLUMNS"
    )


def _layout_of_grid(source: object, seen: Grids, grid: Grid) -> Layout:
    """The layout under which the pixels confirm the rows or the columns of `grid`."""
    for layout, seen_grid in ((Layout.TILED, seen.tiled), (Layout.LENSLET, seen.lenslet)):
        if any(given == found > 1 for given, found in zip(grid, seen_grid, strict=True)):
            return layout
    raise InputError(
        f"{source}: its pixels do not show how {grid[0]}x{grid[1]} views are laid out; "
        "give --layout lenslet|tiled as well"
    )


def quilt_error(source: object) -> InputError:
    return InputError(
        f"{source}: a Looking Glass quilt is one row of cameras, not a grid; "
        "save its views as numbered files in a folder"
    )
