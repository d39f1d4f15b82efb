"""Telling a mosaic's layout and grid from its pixels.

`tiles` and `lenslets` only propose. A reading is believed if `geometry.coherence` finds cameras
in its views, it is not what one picture or a pattern would give, and no other reading does as well.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.coherence import Motion, camera_motion, drifts_steadily
from lfsr_cli.io import mosaic
from lfsr_cli.io.detect import breaks, lenslets, tiles
from lfsr_cli.io.detect.lines import SMALLEST_VIEW, sample_lines
from lfsr_cli.io.formats.common.image import Header

Grid = tuple[int, int]
Lines = tuple[np.ndarray, np.ndarray]
"""Samples of an image's columns of pixels, and of its rows."""

_UNEVEN_QUILT = (9, 5)
"""Looking Glass's first displays take these tiles, in a square whose side they do not divide."""
_MOST_ASPECT = 4
_LEAST_SEAMLESS_SIDE = 24
_LONGEST_SEAMLESS_STEP = 0.05
"""As a share of a tile's side. Tiles that repeat as they lie cannot have moved far."""


class Reading(NamedTuple):
    """One way to cut an image into views. A quilt's grid is that of its tiles."""

    layout: Layout
    grid: Grid

    def __str__(self) -> str:
        return f"--layout {self.layout} --grid {self.grid[0]}x{self.grid[1]}"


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
    lines = sample_lines(image.swapaxes(0, 1)), sample_lines(image)
    side, other = (lenslets.find_period(each, blocking=1) for each in lines)
    return side if side == other > 1 and all(lenslets.has_period(x, side) for x in lines) else 1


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
    lines = sample_lines(image.swapaxes(0, 1)), sample_lines(image)
    blocking = lenslets.worst_blocking(image, is_jpeg)
    periods = lenslets.find_period(lines[0], blocking), lenslets.find_period(lines[1], blocking)
    if layout in (Layout.TILED, Layout.QUILT):
        return _tiled_readings(image, lines, periods, [layout])

    # Tiles repeat every detail, which can pass for the rhythm of lenslets. In turn, an edge that
    # lenslets have enlarged can pass for a seam, though hardly along both axes.
    tiled = _tiled_readings(image, lines, periods, [Layout.TILED, Layout.QUILT])
    if any(min(reading.grid) > 1 for reading in tiled):
        return [] if layout else tiled
    has_blocks = blocking > 1
    under_lenslets = [
        Reading(Layout.LENSLET, grid)
        for grid in lenslets.propose_grids(periods, has_blocks)
        if _are_lenslets(image, grid, periods, may_be_enlarged=has_blocks and not layout)
    ]
    return under_lenslets + ([] if layout else tiled)


def _tiled_readings(
    image: np.ndarray, lines: Lines, periods: Grid, layouts: list[Layout]
) -> list[Reading]:
    passed = []
    for down, across in product(*map(tiles.propose_counts, lines, periods)):
        grid = down.tiles, across.tiles
        if not _is_plausible(image, down, across) or any(map(tiles.is_pattern, lines, grid)):
            continue
        if _tile_shows_lenslets(image, grid, periods):
            continue
        readings = (Reading(layout, grid) for layout in layouts)
        counts = down, across
        if found := next((each for each in readings if _are_tiles(image, each, counts)), None):
            passed.append(found)
    if Layout.QUILT in layouts and image.shape[:2] in ((4096, 4096), (8192, 8192)):
        uneven = Reading(Layout.QUILT, _UNEVEN_QUILT)
        unseen = [tiles.Count(n, has_seams=False, repeats=False) for n in _UNEVEN_QUILT]
        passed += [uneven] if _are_tiles(image, uneven, unseen) else []
    # Blocks of several views move as single views do.
    finest = [each for each in passed if not any(_divides(each, other) for other in passed)]
    if len(finest) < 2:
        return finest
    motions = {each: _motion(image, each) for each in finest}
    return [each for each, motion in motions.items() if motion and motion.has_equal_steps] or finest


def _is_plausible(image: np.ndarray, down: tiles.Count, across: tiles.Count) -> bool:
    """Views are not slivers, and one seam alone may be any edge."""
    shorter, longer = sorted([image.shape[0] / down.tiles, image.shape[1] / across.tiles])
    is_one_seam = down.tiles * across.tiles == 2 and not (down.repeats and across.repeats)
    return longer <= _MOST_ASPECT * shorter and not is_one_seam


def _tile_shows_lenslets(image: np.ndarray, grid: Grid, periods: Grid) -> bool:
    """Whether the whole image's rhythm is there in one tile too, and so is not from repetition."""
    if min(periods) == 1:
        return False
    tile = mosaic.split("", image, Layout.TILED, grid)[0, 0]
    return all(
        lenslets.has_period(sample_lines(lying), period)
        for lying, period in zip((tile.swapaxes(0, 1), tile), periods, strict=True)
    )


def _divides(coarse: Reading, fine: Reading) -> bool:
    return coarse.grid != fine.grid and not np.remainder(fine.grid, coarse.grid).any()


def _readings_of_grid(image: np.ndarray, grid: Grid) -> list[Reading]:
    """The layouts under which a given grid passes the check."""
    passed = [Layout.LENSLET] if _are_lenslets(image, grid, grid, may_be_enlarged=False) else []
    if _motion(image, Reading(Layout.TILED, grid)):
        passed.append(Layout.TILED)
    elif _motion(image, Reading(Layout.QUILT, grid)):
        passed.append(Layout.QUILT)
    elif not passed and mosaic.fits(image, Layout.TILED, grid):
        passed += (
            [Layout.TILED] if drifts_steadily(mosaic.split("", image, Layout.TILED, grid)) else []
        )
    return [Reading(layout, grid) for layout in passed]


def _are_tiles(image: np.ndarray, reading: Reading, counts: Sequence[tiles.Count]) -> bool:
    """The less that speaks for the `counts` down and across, the more the motion must show."""
    rows, columns = reading.grid
    has_seams = [count.has_seams for count in counts]
    motion = _motion(image, reading)
    if motion is None or not motion.moves:
        may_drift = all(has_seams) and reading.layout == Layout.TILED
        return may_drift and drifts_steadily(mosaic.split("", image, *reading))
    is_plain = all(count.has_seams and count.repeats for count in counts)
    if len(motion.lines) == 2 and not (is_plain or motion.has_equal_steps):
        return False
    if all(has_seams):
        return True
    # Without seams, only depth tells views from the equal parts of a pattern.
    is_vouched_for = motion.has_depth or (rows == columns and any(has_seams))
    side = min(image.shape[0] / rows, image.shape[1] / columns)
    is_small_step = motion.movement < _LONGEST_SEAMLESS_STEP * side
    return is_vouched_for and is_small_step and side >= _LEAST_SEAMLESS_SIDE


def _are_lenslets(image: np.ndarray, grid: Grid, periods: Grid, may_be_enlarged: bool) -> bool:
    """`periods` are those that the image's rhythm shows, down and across."""
    if not mosaic.fits(image, Layout.LENSLET, grid):
        return False
    views = mosaic.split("", image, Layout.LENSLET, grid)
    motion = camera_motion(views)
    is_agreed = lenslets.is_agreed_square(grid, periods)
    if motion is None:
        return is_agreed and drifts_steadily(views) and breaks.drift_far(views)
    if len(motion.lines) == 2 and not (motion.has_equal_steps or (is_agreed and motion.has_depth)):
        return False
    if not motion.moves or breaks.could_be_blocks(views, motion, may_be_enlarged):
        return False
    return breaks.between_lenslets(views, motion, periods)


def _motion(image: np.ndarray, reading: Reading) -> Motion | None:
    if not mosaic.fits(image, *reading):
        return None
    if reading.layout != Layout.QUILT:
        return camera_motion(mosaic.split("", image, *reading))
    # The end of the first row and the start of the second tell, and spare copying all the views.
    columns = reading.grid[1]
    first_rows = mosaic.quilt_tiles(image, reading.grid)[:2]
    motion = camera_motion(first_rows.reshape(1, -1, *first_rows.shape[2:]))
    if columns == 1 or motion is None:
        return None
    line = motion.lines[0]
    return motion if line.axis == 0 and line.moves_onward(columns - 1) else None
