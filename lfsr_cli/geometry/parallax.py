"""Measuring how the scene moves from view to view."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import cv2
import numpy as np

from lfsr_cli.lightfield import green_or_grey

_LONGEST_SIDE = 640
_POINTS = 200


def prepare(view: np.ndarray) -> np.ndarray:
    """A view [h, w, channels] as a uint8 picture of its local contrast, whatever its exposure."""
    grey: np.ndarray = green_or_grey(view).astype(np.float32)
    factor = ceil(max(grey.shape) / _LONGEST_SIDE)
    if 1 < factor < min(grey.shape):
        grey = cv2.resize(grey, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    detail = grey - cv2.blur(grey, (15, 15))
    strength = float(np.abs(detail).mean())
    if strength <= 1e-5 * float(np.abs(grey).mean()):
        return np.zeros(grey.shape, np.uint8)
    return (128 + 127 * np.tanh(detail / (5 * strength))).astype(np.uint8)


def find_points(picture: np.ndarray) -> np.ndarray:
    """Corners that can be tracked, [points, 2]. A blank picture has none."""
    spacing = max(3, min(picture.shape) // 30)
    points = cv2.goodFeaturesToTrack(picture, _POINTS, 0.02, spacing, blockSize=5)
    return np.empty((0, 2), np.float32) if points is None else points.reshape(-1, 2)


def track(start: np.ndarray, end: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each point moves in x and y, [points, 2]; zero where it is lost."""
    if not len(points) or not start.any() or not end.any():
        return np.zeros_like(points)
    settings = {"winSize": (11, 11), "maxLevel": 3}
    there, found, _ = cv2.calcOpticalFlowPyrLK(start, end, points, None, **settings)  # type: ignore[call-overload]
    back, returned, _ = cv2.calcOpticalFlowPyrLK(end, start, there, None, **settings)  # type: ignore[call-overload]
    flow = there - points
    slip = np.linalg.norm(back - points, axis=1)
    tracked_both_ways = (found & returned).ravel().astype(bool)
    came_back = slip < 0.1 + 0.1 * np.linalg.norm(flow, axis=1)
    return np.where((tracked_both_ways & came_back)[:, None], flow, 0)


def soften(flow: np.ndarray) -> np.ndarray:
    """Shorten long vectors to about 1, so that a few wrong matches cannot outvote the rest."""
    softened: np.ndarray = flow / np.sqrt((flow**2).sum(-1, keepdims=True) + 0.25)
    return softened


def step_directions(views: Sequence[np.ndarray]) -> np.ndarray:
    """For each step along a sequence of views, the cosine between its flow and the usual step's.

    It is NaN for a step that shows no movement.
    """
    pictures = [prepare(view) for view in views]
    middle = len(pictures) // 2
    near_the_middle = pictures[max(middle - 1, 0) : middle + 2]
    points = max(map(find_points, near_the_middle), key=len)
    flows = np.array([track(a, b, points) for a, b in pairwise(pictures)])
    flows = soften(flows).reshape(len(flows), -1)
    lengths = np.linalg.norm(flows, axis=1)
    moving = lengths > 0.02 * np.sqrt(len(points))
    units = flows / np.maximum(lengths, 1e-9)[:, None] * moving[:, None]
    return np.where(moving, units @ _usual_direction(units), np.nan)


def _usual_direction(units: np.ndarray) -> np.ndarray:
    """The direction that most of these unit vectors [steps, length] share."""
    cosines = units @ units.T
    agrees = cosines > 0.3
    support = (agrees + 0.01 * cosines).sum(1)  # The cosines only break ties.
    # The mean of the steps that agree with the best one has less noise than that one alone.
    total = units[agrees[support.argmax()]].sum(0)
    return total / max(float(np.linalg.norm(total)), 1e-9)
