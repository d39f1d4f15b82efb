"""Telling a mosaic's layout and grid from its pixels.

`tiles` and `lenslets` only propose. A reading is believed if `geometry.coherence` finds cameras
in its views, and no other reading does as well.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry.coherence import Line, Motion, camera_motion
from lfsr_cli.io import mosaic
from lfsr_cli.io.detect import lenslets, tiles
from lfsr_cli.io.detect.lines import sample_lines
from lfsr_cli.io.formats.common.image import Header

Grid = tuple[int, int]

_UNEVEN_QUILT = (9, 5)
"""Looking Glass's first displays take these tiles, in a square whose side they do not divide."""
_LEAST_BREAK = 0.2
"""Pixels by which the step from one lenslet to the next differs from a step within one."""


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
        "views, or if it is a mosaic, --layout lenslet|tiled|quilt and --grid ROWSxCOLUMNS"
    )


def _readings(image: np.ndarray, layout: Layout | None, is_jpeg: bool) -> Iterator[Reading]:
    """The proposals that pass the check."""
    down, across = sample_lines(image.swapaxes(0, 1)), sample_lines(image)
    blocking = lenslets.worst_blocking(image, is_jpeg)
    periods = lenslets.find_period(down, blocking), lenslets.find_period(across, blocking)

    # An axis that shows no lenslets may just move its views as a photograph's pixels lie.
    grid = periods if min(periods) > 1 else (max(periods),) * 2
    if layout in (None, Layout.LENSLET) and max(grid) > 1 and _are_lenslets(image, grid):
        yield Reading(Layout.LENSLET, grid)
    if layout == Layout.LENSLET:
        return

    layouts = (layout,) if layout else (Layout.TILED, Layout.QUILT)
    counts = tiles.propose_counts(down, periods[0]), tiles.propose_counts(across, periods[1])
    for rows, columns in product(*counts):
        for each in layouts:
            reading = Reading(each, (rows.tiles, columns.tiles))
            motion = _motion(image, reading)
            # Without seams, only depth tells a light field from a repeating pattern.
            has_seams = rows.has_seams and columns.has_seams
            if motion and motion.moves and (has_seams or motion.has_depth):
                yield reading
                break
    if Layout.QUILT in layouts and _is_uneven_quilt(image):
        yield Reading(Layout.QUILT, _UNEVEN_QUILT)


def _readings_of_grid(image: np.ndarray, grid: Grid) -> Iterator[Reading]:
    """The layouts under which a given grid passes the check."""
    if _are_lenslets(image, grid):
        yield Reading(Layout.LENSLET, grid)
    for layout in (Layout.TILED, Layout.QUILT):
        if _motion(image, Reading(layout, grid)):
            yield Reading(layout, grid)
            break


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


def _is_uneven_quilt(image: np.ndarray) -> bool:
    height, width = image.shape[:2]
    if height != width or width not in (4096, 8192):
        return False
    motion = _motion(image, Reading(Layout.QUILT, _UNEVEN_QUILT))
    return bool(motion and motion.moves and motion.has_depth)


def _are_lenslets(image: np.ndarray, grid: Grid) -> bool:
    """Whether the image is a lenslet mosaic of this grid, and not just one picture.

    Every Nth pixel of any picture makes views that move evenly. But then the step from the last
    view to the first one's next pixel is like every other step, and between lenslets it is not.
    """
    motion = _motion(image, Reading(Layout.LENSLET, grid))
    if not (motion and motion.moves):
        return False
    views = mosaic.split("", image, Layout.LENSLET, grid)
    row, column = views[grid[0] // 2], views[:, grid[1] // 2]
    wraps = [[row[-1][:, :-1], row[0][:, 1:]], [column[-1][:-1], column[0][1:]]]
    wraps = [wrap for wrap, count in zip(wraps, grid[::-1], strict=True) if count > 1]
    return all(
        _breaks_off(line, Line.along(wrap, motion.points))
        for line, wrap in zip(motion.lines, wraps, strict=True)
    )


def _breaks_off(line: Line, wrap: Line) -> bool:
    """Whether the one step of `wrap` moves the scene unlike the steps of `line`."""
    usual = line.usual
    known = np.isfinite(usual).all(1)

    def departure(flows: np.ndarray) -> float:
        lengths = np.linalg.norm(flows - usual, axis=-1)[..., known]
        return float(np.quantile(np.nan_to_num(lengths, nan=1), 0.6))

    return departure(wrap.flows) > max(_LEAST_BREAK, min(2 * departure(line.flows), 0.9))
