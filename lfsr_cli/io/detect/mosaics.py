"""Telling a mosaic's layout and grid from its pixels.

`tiles` and `lenslets` only propose. A reading is believed if `geometry.coherence` finds cameras
in its views, it is not what one picture or a pattern would give, and no other reading does as well.
"""

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.coherence import camera_motion, drifts_steadily
from lfsr_cli.io import mosaic
from lfsr_cli.io.detect import breaks, lenslets, tiled
from lfsr_cli.io.detect.lines import SMALLEST_VIEW, sample_both_axes
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.io.mosaic import Grid, Reading


def find_reading(
    header: Header, image: np.ndarray, layout: Layout | None, grid: Grid | None
) -> Reading | None:
    """How an image [h, w, channels] holds its views, or None if it shows no mosaic.

    What is given of `layout` and `grid`, or stands in a quilt's name, is not questioned.
    """
    if layout in (None, Layout.QUILT) and (named := mosaic.quilt_grid_in(header.path.name)):
        return Reading(Layout.QUILT, grid or named)
    if layout and grid:
        return Reading(layout, grid)
    if grid:
        passed = list(_readings_of_grid(image, grid))
    else:
        passed = list(_readings(image, layout, is_jpeg=header.format == "jpg"))
    if len(passed) > 1:
        raise InputError(
            f"{header.path}: its pixels allow several readings; give {passed[0]}, or {passed[1]}"
        )
    return passed[0] if passed else None


def square_of_tiles(image: np.ndarray) -> Grid | None:
    """The grid of an image that is known to be NxN tiles, if its pixels show it."""
    grids = [reading.grid for reading in _readings(image, Layout.TILED, is_jpeg=False)]
    squares = [grid for grid in grids if grid[0] == grid[1]]
    return squares[0] if len(squares) == 1 else None


def lenslet_side(image: np.ndarray) -> int:
    """The side of a mosaic's lenslets, if both axes show that rhythm beyond doubt; otherwise 1."""
    lines = sample_both_axes(image)
    side, other = (lenslets.find_period(each, blocking=1) for each in lines)
    is_agreed = lenslets.is_agreed_square((side, side), (side, other))
    return side if is_agreed or all(lenslets.has_period(each, side) for each in lines) else 1


def refusal(source: object, layout: Layout | None, grid: Grid | None) -> InputError:
    """The error for an image of which no reading was found. It names the flags that settle it."""
    if grid:
        return InputError(
            f"{source}: its pixels do not show how {grid[0]}x{grid[1]} views are laid out; "
            "give --layout lenslet|tiled|quilt as well"
        )
    if layout:
        return InputError(f"{source}: its pixels show no {layout} grid; give --grid ROWSxCOLUMNS")
    return InputError(
        f"{source}: this looks like one ordinary picture, not a light field; give a folder of "
        "views, or for a mosaic --layout lenslet|tiled|quilt and --grid ROWSxCOLUMNS, "
        "or for a sensor image --white"
    )


def _readings(image: np.ndarray, layout: Layout | None, is_jpeg: bool) -> list[Reading]:
    """The proposals that pass the check."""
    if min(image.shape[:2]) < SMALLEST_VIEW:
        return []
    lines = sample_both_axes(image)
    blocking = lenslets.worst_blocking(image, is_jpeg)
    periods = lenslets.find_period(lines[0], blocking), lenslets.find_period(lines[1], blocking)
    if layout in (Layout.TILED, Layout.QUILT):
        return tiled.readings(image, lines, periods, [layout])

    # Tiles repeat every detail, which can pass for the rhythm of lenslets. In turn, an edge that
    # lenslets have enlarged can pass for a seam, though hardly along both axes.
    as_tiles = tiled.readings(image, lines, periods, [Layout.TILED, Layout.QUILT])
    is_a_grid = any(min(reading.grid) > 1 for reading in as_tiles)
    if is_a_grid or max(periods) == 1 or tiled.explain_rhythm(image, lines, periods):
        return [] if layout else as_tiles
    has_blocks = blocking > 1
    under_lenslets = [
        Reading(Layout.LENSLET, grid)
        for grid in lenslets.propose_grids(periods, has_blocks)
        if _are_lenslets(image, grid, periods, has_blocks, is_stated=bool(layout))
    ]
    return under_lenslets + ([] if layout else as_tiles)


def _readings_of_grid(image: np.ndarray, grid: Grid) -> list[Reading]:
    """The layouts under which a given grid passes the check."""
    passed = [Layout.LENSLET] if _are_lenslets(image, grid, grid, False, is_stated=True) else []
    if layout := tiled.layout_of(image, grid):
        passed.append(layout)
    elif not passed and mosaic.fits(image, Layout.TILED, grid):
        views = mosaic.split("", image, Layout.TILED, grid)
        passed = [Layout.TILED] if drifts_steadily(views) else []
    return [Reading(layout, grid) for layout in passed]


def _are_lenslets(
    image: np.ndarray, grid: Grid, periods: Grid, was_jpeg: bool, is_stated: bool
) -> bool:
    """`periods` are those that the image's rhythm shows, down and across.

    `is_stated` means that the user has called it a mosaic, so that it cannot be one picture.
    """
    if not mosaic.fits(image, Layout.LENSLET, grid):
        return False
    views = mosaic.split("", image, Layout.LENSLET, grid)
    motion = camera_motion(views)
    if motion is None:
        if not lenslets.is_agreed_square(grid, periods) or breaks.show_a_pattern(views):
            return False
        return drifts_steadily(views) and breaks.drift_far(views)
    may_be_unequal = grid == periods and min(grid) > 2 and motion.has_depth
    if len(motion.lines) == 2 and not (motion.has_equal_steps or may_be_unequal):
        return False
    if grid != periods and len({line.axis for line in motion.lines}) < len(motion.lines):
        return False  # Along a slanted edge, the lines of one row of views can pass for more rows.
    if not motion.moves or (not is_stated and breaks.could_be_blocks(views, motion, was_jpeg)):
        return False
    return breaks.between_lenslets(views, motion, periods)
