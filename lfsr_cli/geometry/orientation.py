"""Which way a grid's rows and columns move the scene.

In the standard orientation the next column moves it along x and the next row along y, a given point
with the same sign on both. The networks are trained on that, and lose most of their gain on others.
"""

import numpy as np

from lfsr_cli.choices import KNOWN_ORIENTATIONS, Orientation
from lfsr_cli.errors import LfsrError
from lfsr_cli.geometry import parallax
from lfsr_cli.system.threads import in_threads

_LEAST_EVIDENCE = 0.01
"""The mean product of two softened flows, below which there is too little parallax to tell."""
_CLEAR_LEAD = 3
"""How many times stronger the evidence for one pairing of axes must be than for the other."""
_X, _Y = 0, 1


def to_standard(views: np.ndarray, orientation: str) -> np.ndarray:
    """The same memory, with its first two axes put in the standard orientation."""
    if orientation not in list(Orientation):
        raise LfsrError(
            f"unknown orientation {orientation!r}; choose from {', '.join(KNOWN_ORIENTATIONS)}"
        )
    if orientation in (Orientation.SWAPPED, Orientation.SWAPPED_MIRRORED):
        views = views.swapaxes(0, 1)
    if orientation in (Orientation.MIRRORED, Orientation.SWAPPED_MIRRORED):
        views = views[:, ::-1]
    return views


def to_standard_keeping_x(views: np.ndarray, orientation: str) -> np.ndarray:
    """As `to_standard`, but a disparity keeps the sign that its step along x has as stored.

    That is the sign that users see and give. It takes a mirrored grid turned by half a circle.
    """
    standard = to_standard(views, orientation)
    mirrored = orientation in (Orientation.MIRRORED, Orientation.SWAPPED_MIRRORED)
    return standard[::-1, ::-1] if mirrored else standard


def find_orientation(views: np.ndarray) -> Orientation:
    """The orientation of views [rows, columns, h, w, channels], from their parallax."""
    by_column, by_row = _flows(views)
    if not len(by_column):
        return Orientation.UNKNOWN
    # A single row or column lacks one flow. It is taken to be the other, with x and y exchanged.
    if views.shape[0] == 1:
        by_row = by_column[:, ::-1]
    elif views.shape[1] == 1:
        by_column = by_row[:, ::-1]

    # Each is large if the view axes move the scene that way, and negative if their signs differ.
    straight = np.mean(by_column[:, _X] * by_row[:, _Y])
    crossed = np.mean(by_column[:, _Y] * by_row[:, _X])
    weaker, stronger = sorted([abs(straight), abs(crossed)])
    if stronger < max(_LEAST_EVIDENCE, _CLEAR_LEAD * weaker):
        return Orientation.UNKNOWN
    if abs(crossed) > abs(straight):
        return Orientation.SWAPPED_MIRRORED if crossed < 0 else Orientation.SWAPPED
    return Orientation.MIRRORED if straight < 0 else Orientation.STANDARD


def _flows(views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flow at the central view's corners towards later columns, and towards later rows."""
    row, column = views.shape[0] // 2, views.shape[1] // 2
    centre = parallax.prepare(views[row, column])
    points = parallax.find_points(centre)

    def along(line: np.ndarray, start: int) -> np.ndarray:
        flow = np.zeros_like(points)
        for step in (-2, -1, 1, 2):
            if 0 <= start + step < len(line):
                other = parallax.prepare(line[start + step])
                flow += np.sign(step) * parallax.track(centre, other, points)
        return parallax.soften(flow)

    lines = (views[row], column), (views[:, column], row)
    by_column, by_row = in_threads(lambda line: along(*line), lines)
    return by_column, by_row
