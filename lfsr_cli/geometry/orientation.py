"""Which way a grid's rows and columns move the scene.

In the standard orientation the next column moves it along x and the next row along y, a given point
with the same sign on both. The networks are trained on that, and lose most of their gain on others.
"""

import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.geometry import parallax

ORIENTATIONS = ("standard", "mirrored", "swapped", "swapped-mirrored")
UNKNOWN = "unknown"
_LEAST_EVIDENCE = 0.01
"""The mean product of two softened flows, below which there is too little parallax to tell."""


def to_standard(views: np.ndarray, orientation: str) -> np.ndarray:
    """The same memory, with its first two axes put in the standard orientation."""
    if orientation not in (*ORIENTATIONS, UNKNOWN):
        raise LfsrError(
            f"unknown orientation {orientation!r}; choose from {', '.join(ORIENTATIONS)}"
        )
    if "swapped" in orientation:
        views = views.swapaxes(0, 1)
    return views[:, ::-1] if "mirrored" in orientation else views


def find_orientation(views: np.ndarray) -> str:
    """One of `ORIENTATIONS` for views [rows, columns, h, w, channels], or `UNKNOWN`."""
    h, v = _flows(views)
    if not len(h):
        return UNKNOWN
    if views.shape[0] == 1:
        v = h[:, ::-1]
    elif views.shape[1] == 1:
        h = v[:, ::-1]
    straight, crossed = np.mean(h[:, 0] * v[:, 1]), np.mean(h[:, 1] * v[:, 0])
    weaker, stronger = sorted([straight, crossed], key=abs)
    if abs(stronger) < max(_LEAST_EVIDENCE, 3 * abs(weaker)):
        return UNKNOWN
    return ORIENTATIONS[2 * int(abs(crossed) > abs(straight)) + int(stronger < 0)]


def is_one_line(views: np.ndarray) -> bool:
    """Whether rows and columns both move the scene along x, as when a rail is cut into rows."""
    for flow in _flows(views):
        along_x, along_y = (flow**2).sum(0)
        if along_x <= max(20 * along_y, _LEAST_EVIDENCE * len(flow)):
            return False
    return True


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

    return along(views[row], column), along(views[:, column], row)
