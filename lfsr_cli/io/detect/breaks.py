"""Telling the views of a lenslet mosaic from those that any picture gives when it is cut so.

Every Nth pixel of a picture makes views that move evenly, by -1/N of a pixel a step. But then the
step from the last view to the first one's next pixel is like every other. Between lenslets the
movement breaks off.
"""

from typing import NamedTuple

import numpy as np

from lfsr_cli.geometry.coherence import Line, Motion, difference, within_rim
from lfsr_cli.io.detect.lenslets import is_agreed_square
from lfsr_cli.io.detect.lines import JPEG_BLOCK, sample_lines
from lfsr_cli.io.detect.tiles import is_pattern

_LEAST_BREAK, _PLAIN_BREAK = 0.2, 0.4
"""Pixels by which the step from one lenslet to the next differs from a step within one."""
_WIDE_BREAK = 2.5
"""Corners are lost across a break this long, and often within the lenslet too."""
_MOST_ENLARGED = 4
_NOISE = 0.04
"""In pixels."""


class _Break(NamedTuple):
    """How the movement along one axis breaks off between lenslets. Sizes are in pixels."""

    views: int
    """How many there are along this axis."""
    is_vouched_for: bool
    """Whether the image's rhythm has that period."""
    expected: float
    """What the steps within a lenslet leave for the step to the next."""
    found: float
    within: float
    """The largest break inside a lenslet."""


def between_lenslets(views: np.ndarray, motion: Motion, periods: tuple[int, int]) -> bool:
    """Whether the movement breaks off between lenslets, and not within them.

    Along an axis whose length `periods` does not vouch for, the break must be plainer.
    """
    rows, columns = views.shape[:2]
    is_square, is_agreed = rows == columns, is_agreed_square((rows, columns), periods)
    is_one_lens = is_square and motion.has_equal_steps
    breaks = _breaks(views, motion, periods)
    plain = [b for b in breaks if min(b.found, b.expected) >= _least_break(b, is_square)]
    # In a mirrored light field, one axis may move just as a picture's would. The other cannot.
    may_lack_one = is_agreed and is_one_lens and rows > 2
    if len(breaks) - len(plain) > int(may_lack_one):
        return False
    return all(_stands_out(each, is_square, is_agreed, is_one_lens) for each in plain)


def _breaks(views: np.ndarray, motion: Motion, periods: tuple[int, int]) -> list[_Break]:
    rows, columns = views.shape[:2]
    row, column = views[rows // 2], views[:, columns // 2]
    across = columns, periods[1], (-1, 0), [row[-1][:, :-1], row[0][:, 1:]]
    down = rows, periods[0], (0, -1), [column[-1][:-1], column[0][1:]]
    axes = [axis for axis in (across, down) if axis[0] > 1]
    return [
        _Break(
            count,
            is_vouched_for=count == period,
            # The steps through a lenslet and on to the next add up to a whole pixel.
            expected=float(count * line.departure(np.divide(whole_pixel, count))),
            found=float(line.departure(Line.along(wrap, motion.points).flows[0])),
            within=within_rim(line.departure(line.flows)).max(),
        )
        for line, (count, period, whole_pixel, wrap) in zip(motion.lines, axes, strict=True)
    ]


def _least_break(each: _Break, is_square: bool) -> float:
    if each.views == 2:  # With one step there is no other to judge it by.
        return 2 * _PLAIN_BREAK
    if not each.is_vouched_for or (each.views == 3 and is_square):
        return _PLAIN_BREAK
    # Smooth enlargement leaves a faint rhythm, and a faint break, in a square of few pixels.
    return _LEAST_BREAK if is_square and each.views <= _MOST_ENLARGED else _LEAST_BREAK / 2


def _stands_out(each: _Break, is_square: bool, is_agreed: bool, is_one_lens: bool) -> bool:
    """Whether a break is well above those within a lenslet, and about as long as expected."""
    # JPEG's blocks can make two lenslets pass for one, with a lesser break between them.
    may_be_two = each.views % JPEG_BLOCK == 0 and not is_square
    is_likely = (each.is_vouched_for or is_one_lens) and not may_be_two
    if is_likely and each.expected > _WIDE_BREAK and each.found >= 1:
        return True
    is_beyond_doubt = is_agreed and each.views > _MOST_ENLARGED
    margin = 4 if may_be_two else 1.3 if is_beyond_doubt else 2.5
    if each.found < margin * each.within:
        return False
    corners_are_lost = each.found == 1
    least, most = each.expected / 2 - _LEAST_BREAK, 2 * each.expected + _PLAIN_BREAK
    return corners_are_lost or least < each.found < most


def could_be_blocks(views: np.ndarray, motion: Motion, was_jpeg: bool) -> bool:
    """Whether the views could be cut from flat blocks: JPEG's, a chart's, or enlarged pixels.

    Those move as a picture's views do, only less.
    """
    side, longer_side = sorted(views.shape[:2])
    # An enlargement by 2, 3 or 4 beats with JPEG's blocks.
    fits_jpeg = all(count in (2, 3, 6) or count % 4 == 0 for count in (side, longer_side))
    may_have_blocks = longer_side <= 3 or (was_jpeg and fits_jpeg)
    if not (may_have_blocks or show_a_pattern(views)):
        return False
    if motion.is_swapped and motion.movement > 2 * _NOISE:
        return False
    flows = np.concatenate([line.disparities for line in motion.lines])
    return bool(np.mean((flows > -1 / side - _NOISE) & (flows < _NOISE)) > 0.7)


def show_a_pattern(views: np.ndarray) -> bool:
    """Whether the scene repeats, as a chart does. Its period can beat into a rhythm of lenslets."""
    return is_pattern(sample_lines(views[0, 0]), 1)


def drift_far(views: np.ndarray) -> bool:
    """Whether the scene changes more within a lenslet than from one to the next."""
    row, column = views[views.shape[0] // 2], views[:, views.shape[1] // 2]
    centre = row[len(row) // 2]
    across = difference(row[0], row[-1]) > 1.5 * difference(centre[:, 1:], centre[:, :-1])
    down = difference(column[0], column[-1]) > 1.5 * difference(centre[1:], centre[:-1])
    return across or down
