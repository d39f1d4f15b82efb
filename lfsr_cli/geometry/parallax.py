"""Measuring how the scene moves from view to view."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import cv2
import numpy as np

_LONGEST_SIDE = 640
_POINTS = 200
_PATCH = 15
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def brightness(pixels: np.ndarray) -> np.ndarray:
    """Pixels [..., channels] as float32 grey. Every colour counts, as any may be the only one."""
    if pixels.dtype.kind == "f":  # The reader refuses these later.
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
    if pixels.shape[-1] < 3:
        return pixels[..., 0].astype(np.float32)
    return np.einsum("...c,c", pixels[..., :3].astype(np.float32), _LUMA)


def prepare(view: np.ndarray) -> np.ndarray:
    """A view [h, w, channels] as a uint8 picture of its local contrast, whatever its exposure."""
    factor = ceil(max(view.shape[:2]) / _LONGEST_SIDE)
    if 1 < factor < min(view.shape[:2]):
        small = cv2.resize(view, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
        view = np.atleast_3d(small)
    grey = brightness(view)
    detail = grey - cv2.blur(grey, (15, 15))
    strength = float(np.abs(detail).mean())
    if strength <= 1e-5 * float(np.abs(grey).mean()):
        return np.zeros(grey.shape, np.uint8)
    return (128 + 127 * np.tanh(detail / (5 * strength))).astype(np.uint8)


def find_points(picture: np.ndarray, most: int = _POINTS) -> np.ndarray:
    """Corners that can be tracked, [points, 2]. A blank picture has none."""
    spacing = max(3, min(picture.shape) // 30)
    points = cv2.goodFeaturesToTrack(picture, most, 0.02, spacing, blockSize=5)
    return np.empty((0, 2), np.float32) if points is None else points.reshape(-1, 2)


def track(start: np.ndarray, end: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each point moves in x and y, [points, 2]; zero where it is lost."""
    return np.nan_to_num(_track_from(start, end, points, np.zeros(2, np.float32)))


def follow(start: np.ndarray, end: np.ndarray, points: np.ndarray) -> np.ndarray:
    """As `track`, with NaN for a lost point. It reaches further, for cameras that stand far apart.

    If many points are lost, they are looked for again where the picture as a whole has moved.
    """
    flow = _track_from(start, end, points, np.zeros(2, np.float32))
    if np.isnan(flow).mean() < 0.25:
        return flow
    shift, _ = cv2.phaseCorrelate(*(each.astype(np.float32) - 128 for each in (start, end)))
    again = _track_from(start, end, points, np.nan_to_num(np.array(shift, np.float32)), levels=1)
    return np.where(np.isnan(again), flow, again)


def _track_from(
    start: np.ndarray, end: np.ndarray, points: np.ndarray, guess: np.ndarray, levels: int = 3
) -> np.ndarray:
    """The flow at `points`, searched for around the shift `guess`; NaN where it is not found."""
    if not len(points) or not start.any() or not end.any():
        return np.full_like(points, np.nan)
    settings = {"winSize": (11, 11), "maxLevel": levels, "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
    there, found, _ = cv2.calcOpticalFlowPyrLK(start, end, points, points + guess, **settings)  # type: ignore[call-overload]
    back, returned, _ = cv2.calcOpticalFlowPyrLK(end, start, there, there - guess, **settings)  # type: ignore[call-overload]
    flow = there - points
    slip = np.linalg.norm(back - points, axis=1)
    tracked_both_ways = (found & returned).ravel().astype(bool)
    came_back = slip < 0.1 + 0.1 * np.linalg.norm(flow, axis=1)
    return np.where((tracked_both_ways & came_back)[:, None], flow, np.nan)


def likeness(
    start: np.ndarray, end: np.ndarray, points: np.ndarray, flow: np.ndarray
) -> np.ndarray:
    """The correlation of each point's surroundings with those where its flow leads; 0 if lost."""
    if not len(points):
        return np.empty(0)
    offsets = np.indices((_PATCH, _PATCH)).reshape(2, -1).T - _PATCH // 2

    def patches(picture: np.ndarray, centres: np.ndarray) -> np.ndarray:
        x, y = np.moveaxis(centres[:, None] + offsets, -1, 0).astype(np.float32)
        values = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        centred = values - values.mean(1, keepdims=True)
        return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1)

    correlations = (patches(start, points) * patches(end, points + np.nan_to_num(flow))).sum(1)
    return np.where(np.isnan(flow[:, 0]), 0, correlations)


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
