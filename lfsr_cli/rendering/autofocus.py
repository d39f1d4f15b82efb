"""Choosing the disparity to focus on: that of a point, of the main subject, or all in turn."""

from math import ceil, isfinite

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.geometry.disparity import disparity_range
from lfsr_cli.rendering.cameras import Cameras, Place, colours, places
from lfsr_cli.rendering.flow import DisparityMaps
from lfsr_cli.system.threads import in_threads

_COARSE_VIEWS, _FINE_VIEWS = 12, 24
"""How many views around the central one are compared with it, in the two passes of a search."""
_MOST_CANDIDATES = 1000
_SUBJECT_SIDE = 192
_SUBJECT_SPREAD = 0.12
"""The sigma of the preference for the middle of the picture, as a share of its sides."""
_LEAST_SPAN = 0.2
"""The range of disparity that a stack covers in a scene without depth."""


def choose_focus(
    cameras: Cameras, at: tuple[float, float] | None = None, disparity: float | None = None
) -> float:
    """The disparity of the point `at`, or the one given, or else that of the main subject."""
    if disparity is None:
        return disparity_at(cameras, *at) if at else subject_disparity(cameras)
    if at is not None:
        raise LfsrError("give a point or a disparity to focus on, not both")
    if not isfinite(disparity):
        raise LfsrError(f"the disparity must be a number of pixels, not {disparity}")
    return float(disparity)


def stack_disparities(cameras: Cameras, count: int) -> list[float]:
    """`count` even steps over the scene's range, rising. A single one is its middle."""
    least, most = scene_range(cameras)
    middle, reach = (least + most) / 2, max(most - least, _LEAST_SPAN) / 2
    return [middle] if count == 1 else np.linspace(middle - reach, middle + reach, count).tolist()


def scene_range(cameras: Cameras) -> tuple[float, float]:
    """The least and the most disparity in the scene; both 0 if nothing can be measured."""
    return disparity_range(cameras.field.views) or (0.0, 0.0)


def disparity_at(cameras: Cameras, x: float, y: float) -> float:
    """The disparity of the surface at that point of the central view."""
    width, height = cameras.field.width, cameras.field.height
    if not (0 <= x < width and 0 <= y < height):
        raise LfsrError(f"the point {x:g},{y:g} is outside the {width}x{height} views")
    least, most = scene_range(cameras)
    # The range leaves out small or faint things, which may be just what was pointed at.
    margin = max(most - least, 6, max(width, height) / 100)
    return _search(cameras, (int(x), int(y)), (least + most) / 2, (most - least) / 2 + margin)


def subject_disparity(cameras: Cameras) -> float:
    """The disparity of the surface that has the most detail near the middle of the picture."""
    maps = DisparityMaps(cameras, _SUBJECT_SIDE)
    disparities = maps.of(cameras.centre)
    weights = _interest(maps.grey(cameras.centre))
    stretch = cameras.field.width / maps.size[0], cameras.field.height / maps.size[1]

    least, most = np.percentile(disparities, [1, 99])
    tolerance = max((most - least) / 12, 0.05)
    candidates = np.linspace(least, most, 49)
    votes = [weights[abs(disparities - d) <= tolerance].sum() for d in candidates]
    winner = candidates[np.argmax(votes)]

    # Measure it exactly, well inside the surface.
    surface = weights * (abs(disparities - winner) <= tolerance)
    _, _, _, (x, y) = cv2.minMaxLoc(cv2.GaussianBlur(surface, (0, 0), max(maps.size) / 25))
    point = int((x + 0.5) * stretch[0]), int((y + 0.5) * stretch[1])
    return _search(cameras, point, winner, (most - least) / 2 + max(stretch))


def _interest(grey: np.ndarray) -> np.ndarray:
    """How much each pixel says about the subject: it has to show detail, and be central."""
    picture = grey.astype(np.float32)
    detail = cv2.blur(abs(picture - cv2.blur(picture, (5, 5))), (5, 5))
    ys, xs = (np.linspace(-0.5, 0.5, n, dtype=np.float32) / _SUBJECT_SPREAD for n in grey.shape)
    return np.tanh(4 * detail / (detail.mean() + 1e-6)) * np.exp(-(ys[:, None] ** 2 + xs**2) / 2)


def _search(cameras: Cameras, point: tuple[int, int], middle: float, reach: float) -> float:
    """The disparity within `reach` of `middle` at which the views agree best around `point`."""
    distances = cameras.distances()
    others = sorted(places(cameras.lit), key=lambda place: distances[place])[1 : _FINE_VIEWS + 1]
    if cameras.field.grid[0] == 1 or cameras.field.grid[1] == 1:
        others = others[:8]
    if not others:
        return 0.0
    nearest = others[:_COARSE_VIEWS]
    # A coarse step moves the farthest of those by about half a pixel.
    count = min(ceil(4 * reach * distances[nearest[-1]]) + 3, _MOST_CANDIDATES)
    candidates = np.linspace(middle - reach, middle + reach, count)
    step = candidates[1] - candidates[0]

    # Where nothing stands out, the point is on a plain surface: look further around it.
    longest = max(cameras.field.width, cameras.field.height)
    smallest = min(max(longest // 128, 5), 12)
    for radius in (smallest, 2 * smallest, 4 * smallest, 8 * smallest):
        costs = _mismatch(cameras, nearest, point, radius, candidates)
        if costs.min() < 0.5 * np.median(costs):
            break
    if costs.max() <= 1e-6 * cameras.field.peak:
        return float(middle)
    # Stripes fit at several disparities. Of equals, take the one nearest to the middle.
    handicap = 0.05 * np.median(costs) * abs(candidates - middle) / reach
    fine = candidates[np.argmin(costs + handicap)] + np.linspace(-1.5, 1.5, 41) * step
    return round(float(fine[_mismatch(cameras, others, point, radius, fine).argmin()]), 3) + 0.0


def _mismatch(
    cameras: Cameras,
    others: list[Place],
    point: tuple[int, int],
    radius: int,
    candidates: np.ndarray,
) -> np.ndarray:
    """For each candidate disparity, how much `others` differ from the central view near `point`."""
    steps = np.linspace(-radius, radius, min(2 * radius + 1, 21), dtype=np.float32)
    bell = np.exp(-2 * (steps / radius) ** 2)
    window = np.outer(bell, bell).ravel() / bell.sum() ** 2
    patch = np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2) + np.array(point, np.float32)
    # Smoothing keeps noise from favouring the shifts that interpolation blurs the most.
    smoothing = 0.7 * float(steps[1] - steps[0])

    def patches(place: Place, disparities: np.ndarray) -> np.ndarray:
        offset = np.subtract(place, cameras.centre)[::-1]
        positions = patch + (disparities[:, None, None] * offset).astype(np.float32)
        samples = _sample(cameras.field.views[place], positions, smoothing)
        return samples - (window @ samples)[:, None]

    central = patches(cameras.centre, np.zeros(1))
    costs = in_threads(lambda p: (window @ abs(patches(p, candidates) - central)).sum(1), others)
    # Up to half of the views may have the point hidden, or outside their frame.
    return np.sort(costs, axis=0)[: max(len(others) // 2, min(len(others), 2))].mean(0)


def _sample(view: np.ndarray, positions: np.ndarray, smoothing: float) -> np.ndarray:
    """A smoothed view's colours at positions [m, n, (x, y)], as float32 [m, n, channels]."""
    margin = 3 * smoothing + 2
    last = np.array(view.shape[1::-1]) - 1
    corners = positions[[0, -1]].reshape(-1, 2)
    left, top = (corners.min(0) - margin).clip(0, last).astype(int)
    right, bottom = (corners.max(0) + margin).clip(0, last).astype(int) + 1
    region = colours(view[top:bottom, left:right]).astype(np.float32)
    smooth = cv2.GaussianBlur(region, (0, 0), smoothing)
    within = positions - np.array([left, top], np.float32)
    samples = cv2.remap(smooth, within, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return samples.reshape(*positions.shape[:2], -1)
