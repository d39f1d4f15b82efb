"""How many pixels the scene moves from one view to the next.

Everything here takes views in the standard orientation. A point with disparity d lies d pixels
further along x in the next column of views, and d further along y in the next row.
"""

import cv2
import numpy as np

from lfsr_cli.geometry import parallax

_LEAST_POINTS = 4
_OUTLIERS = 0.02
"""The share of tracked points that is left out at each end of the range."""
_MATCHING_WINDOW = (7, 7)


def disparity_range(views: np.ndarray) -> tuple[float, float] | None:
    """The least and most disparity in views [rows, columns, h, w, channels].

    It comes from corners that are tracked out of the central view. None if too few can be.
    """
    row, column = views.shape[0] // 2, views.shape[1] // 2
    centre = parallax.prepare(views[row, column])
    points = parallax.find_points(centre)
    estimates = []
    for line, start, axis in ((views[row], column, 0), (views[:, column], row, 1)):
        for step in (-1, 1):
            if 0 <= start + step < len(line):
                flow = parallax.track(centre, parallax.prepare(line[start + step]), points)
                estimates.append(np.where(flow.any(1), step * flow[:, axis], np.nan))
    if not estimates:
        return None
    disparities = _agreed(np.transpose(estimates))
    if len(disparities) < _LEAST_POINTS:
        return None
    reduction = views.shape[3] / centre.shape[1]
    least, most = np.quantile(disparities, [_OUTLIERS, 1 - _OUTLIERS]) * reduction
    return float(least), float(most)


def _agreed(estimates: np.ndarray) -> np.ndarray:
    """One disparity for each point of [points, neighbours] on which most neighbours agree."""
    needed = estimates.shape[1] // 2 + 1
    estimates = estimates[np.isfinite(estimates).sum(1) >= needed]
    if not len(estimates):
        return np.empty(0)
    middle = np.nanmedian(estimates, axis=1, keepdims=True)
    close = np.abs(estimates - middle) < 0.75 + 0.25 * np.abs(middle)
    return middle[close.sum(1) >= needed, 0]


def mismatch(luma: np.ndarray, place: tuple[int, ...], disparity: int) -> np.ndarray:
    """How badly one view of luma [rows, columns, h, w] fits its neighbours at a whole disparity.

    The result is [h, w]. Along each axis the better neighbour counts, since what one side hides the
    other shows.
    """
    row, column = place
    view = luma[row, column]
    total = np.zeros_like(view)
    for line, start, axis in ((luma[row], column, 1), (luma[:, column], row, 0)):
        costs = [
            _local_difference(view, np.roll(line[start + step], -step * disparity, axis))
            for step in (-1, 1)
            if 0 <= start + step < len(line)
        ]
        if costs:
            total += np.minimum(costs[0], costs[-1])
    return total


def _local_difference(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.absdiff(a, b), _MATCHING_WINDOW)
