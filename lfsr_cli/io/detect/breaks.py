"""Telling the views of a lenslet mosaic from those that any picture gives when it is cut so.

Every Nth pixel of a picture makes views that move evenly, by -1/N of a pixel a step. But then the
step from the last view to the first one's next pixel is like every other. Between lenslets the
movement breaks off.
"""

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


def between_lenslets(views: np.ndarray, motion: Motion, periods: tuple[int, int]) -> bool:
    """Whether the movement breaks off between lenslets, and not within them.

    Along an axis whose length `periods` does not vouch for, the break must be plainer.
    """
    rows, columns = views.shape[:2]
    row, column = views[rows // 2], views[:, columns // 2]
    across = columns, periods[1], (-1, 0), [row[-1][:, :-1], row[0][:, 1:]]
    down = rows, periods[0], (0, -1), [column[-1][:-1], column[0][1:]]
    axes = [axis for axis in (across, down) if axis[0] > 1]
    is_agreed = is_agreed_square((rows, columns), periods)
    is_beyond_doubt = is_agreed and rows > _MOST_ENLARGED
    is_one_lens = rows == columns and motion.has_equal_steps
    # In a mirrored light field, one axis may move just as a picture's would. The other cannot.
    may_lack_a_break = is_agreed and is_one_lens and rows > 2
    for line, (count, period, whole_pixel, wrap) in zip(motion.lines, axes, strict=True):
        # The steps through a lenslet and on to the next add up to a whole pixel.
        expected = count * line.departure(np.divide(whole_pixel, count))
        found = line.departure(Line.along(wrap, motion.points).flows[0])
        if min(found, expected) < _least_break(count, count == period, rows == columns):
            if not may_lack_a_break:
                return False
            may_lack_a_break = False
            continue
        # JPEG's blocks can make two lenslets pass for one, with a lesser break between them.
        may_be_two = count % JPEG_BLOCK == 0 and rows != columns
        is_likely = (count == period or is_one_lens) and not may_be_two
        if is_likely and expected > _WIDE_BREAK and found >= 1:
            continue
        margin = 4 if may_be_two else 1.3 if is_beyond_doubt else 2.5
        if found < margin * within_rim(line.departure(line.flows)).max():
            return False
        corners_are_lost = found == 1
        if not (
            corners_are_lost or expected / 2 - _LEAST_BREAK < found < 2 * expected + _PLAIN_BREAK
        ):
            return False
    return True


def _least_break(count: int, is_vouched_for: bool, is_square: bool) -> float:
    if count == 2:  # With one step there is no other to judge it by.
        return 2 * _PLAIN_BREAK
    if not is_vouched_for or (count == 3 and is_square):
        return _PLAIN_BREAK
    # Smooth enlargement leaves a faint rhythm, and a faint break, in a square of few pixels.
    return _LEAST_BREAK if is_square and count <= _MOST_ENLARGED else _LEAST_BREAK / 2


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
