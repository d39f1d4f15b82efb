"""Checking the proposals that an image is tiles: a grid of views, or a quilt."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.geometry.coherence import Motion, camera_motion, drifts_steadily
from lfsr_cli.io import mosaic
from lfsr_cli.io.detect import lenslets, tiles
from lfsr_cli.io.detect.lines import Lines, sample_both_axes
from lfsr_cli.io.mosaic import Grid, Reading

_UNEVEN_QUILT = (9, 5)
"""Looking Glass's first displays take these tiles, in a square whose side they do not divide."""
_MOST_ASPECT = 4
_LEAST_SEAMLESS_SIDE = 24
_SHORTEST_SEAMLESS_STEP = 0.05
"""In pixels. JPEG's noise moves a still pattern by less."""
_LONGEST_SEAMLESS_STEP = 0.05
"""As a share of a tile's side. Tiles that repeat as they lie cannot have moved far."""


def readings(
    image: np.ndarray, lines: Lines, periods: Grid, layouts: list[Layout]
) -> list[Reading]:
    """The proposals that pass under one of `layouts`. `periods` are those of any lenslets."""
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
    return [each for each in finest if _moves_at_equal_steps(image, each)] or finest


def explain_rhythm(image: np.ndarray, lines: Lines, periods: Grid) -> bool:
    """Whether the image plainly repeats in tiles, and has `periods` only through that."""
    repeating = (
        [count for count in counts if count.tiles > 2 and count.repeats]
        for counts in map(tiles.propose_counts, lines, periods)
    )
    for down, across in product(*repeating):
        reading = Reading(Layout.TILED, (down.tiles, across.tiles))
        if _tile_shows_lenslets(image, reading.grid, periods):
            continue
        if (down.has_seams and across.has_seams) or _moves_at_equal_steps(image, reading):
            return True
    return False


def _moves_at_equal_steps(image: np.ndarray, reading: Reading) -> bool:
    motion = _motion(image, reading)
    return bool(motion and motion.moves and motion.has_equal_steps)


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
    return all(map(lenslets.has_period, sample_both_axes(tile), periods))


def _divides(coarse: Reading, fine: Reading) -> bool:
    return coarse.grid != fine.grid and not np.remainder(fine.grid, coarse.grid).any()


def _are_tiles(image: np.ndarray, reading: Reading, counts: Sequence[tiles.Count]) -> bool:
    """The less that speaks for the `counts` down and across, the more the motion must show."""
    rows, columns = reading.grid
    has_seams = [count.has_seams for count in counts]
    is_plain = all(count.has_seams and count.repeats for count in counts)
    motion = _motion(image, reading)
    if motion is None or not motion.moves:
        may_drift = is_plain and reading.layout == Layout.TILED
        return may_drift and drifts_steadily(mosaic.split("", image, *reading))
    may_be_unequal = is_plain or (rows == columns and any(has_seams) and motion.has_depth)
    if len(motion.lines) == 2 and not (motion.has_equal_steps or may_be_unequal):
        return False
    if all(has_seams):
        return True
    # Without seams, only depth tells views from the equal parts of a pattern.
    is_vouched_for = motion.has_depth or (rows == columns and any(has_seams))
    side = min(image.shape[0] / rows, image.shape[1] / columns)
    is_small_step = _SHORTEST_SEAMLESS_STEP < motion.movement < _LONGEST_SEAMLESS_STEP * side
    return is_vouched_for and is_small_step and side >= _LEAST_SEAMLESS_SIDE and not motion.turns


def layout_of(image: np.ndarray, grid: Grid) -> Layout | None:
    """Whether tiles on a given grid pass the check, as a grid of views or else as a quilt."""
    for layout in (Layout.TILED, Layout.QUILT):
        if _motion(image, Reading(layout, grid)):
            return layout
    return None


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
