"""The check of every guessed reading: do these views show one scene, as a grid of cameras would?

Corners of the central view are followed through each step of the central row and column. In a light
field every step of a line moves a corner alike, and the two lines move it at right angles.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from lfsr_cli.geometry import parallax

_POINTS = 64
_LEAST_POINTS = 4
_LEAST_SIDE = 8
_SLACK = 0.3
"""Two flows agree if they are within this many pixels, plus this share of their length."""
_USUAL_AGREEMENT, _LEAST_AGREEMENT = 0.3, 0.15
"""The share of corners that must move as expected: in the typical step, and in every one."""
_LEAST_LIKENESS = 0.55
_RIM = 0.15
"""The share of steps at each end of a line that is not judged. A lens's rim is dark and bent."""
_STILL = 0.015
"""Pixels a view. Less than this is no movement."""
_FAINT = 0.1
_PLAIN_MOVEMENT = 0.15
"""If one axis moves the scene this much, so must the other."""
_LEAST_BASELINE_RATIO = 0.12
_UNEVEN = 2.5
"""The most that one step changes the picture, beside another."""
_LEAST_GROWTH = 1.12
"""How much more two steps change it than one. For noise, or unrelated pictures, that is 1."""
_SAME_CORNER = 0.8
"""The correlation of two patches that show the same corner."""


@dataclass(frozen=True)
class Line:
    """How the scene moves along one row or column of views."""

    flows: np.ndarray
    """[steps, points, 2], in pixels along x and y; NaN where a corner was lost."""
    likeness: float
    """How well the better half of the corners correlate across the middle step."""

    @classmethod
    def along(cls, views: "np.ndarray | list[np.ndarray]", points: np.ndarray) -> "Line":
        pictures = [parallax.prepare(view) for view in views]
        reduction = views[0].shape[1] / pictures[0].shape[1]
        flows = [parallax.follow(a, b, points) for a, b in pairwise(pictures)]
        middle = len(flows) // 2
        likeness = parallax.likeness(pictures[middle], pictures[middle + 1], points, flows[middle])
        return cls(np.array(flows) * reduction, float(np.quantile(likeness, 0.75)))

    @cached_property
    def usual(self) -> np.ndarray:
        """Each corner's median flow, [points, 2]; NaN if most steps lose it."""
        tracked = np.isfinite(self.flows[..., 0]).sum(0)
        ordered = np.sort(self.flows, axis=0)  # NaN comes last.
        points = np.arange(len(tracked))
        median = (ordered[(tracked - 1) // 2, points] + ordered[tracked // 2, points]) / 2
        return np.where((2 * tracked >= len(self.flows))[:, None], median, np.nan)

    @cached_property
    def axis(self) -> int:
        """0 if the scene moves along x, and 1 if along y."""
        softened = parallax.soften(np.nan_to_num(self.usual))
        return int((softened**2).sum(0).argmax())

    @property
    def disparities(self) -> np.ndarray:
        """The usual flow along `axis`, of the corners that have one."""
        along = self.usual[:, self.axis]
        return along[np.isfinite(along)]

    @cached_property
    def movement(self) -> float:
        """The pixels by which a step moves the more mobile corners."""
        return float(np.quantile(np.abs(self.disparities), 0.8))

    def moves_onward(self, step: int) -> bool:
        """Whether one step moves the scene the way that the others do, and about as far."""
        if step >= len(self.flows):
            return False
        usual, flow = self.usual[:, self.axis], self.flows[step, :, self.axis]
        mobile = np.abs(usual) >= max(self.movement / 2, _STILL)
        ratios = np.nan_to_num(flow[mobile] / usual[mobile])
        return bool(len(ratios) and 0.5 < np.median(ratios) < 2)

    def departure(self, flows: np.ndarray) -> np.ndarray:
        """By how many pixels flows [..., points, 2] differ from the usual ones; 1 where lost."""
        known = np.isfinite(self.usual).all(1)
        lengths = np.linalg.norm(flows - self.usual, axis=-1)[..., known]
        return np.quantile(np.nan_to_num(lengths, nan=1), 0.6, axis=-1)

    def is_even(self) -> bool:
        """Whether every step moves enough corners as the others do, along x or along y."""
        expected = self.usual * np.eye(2)[self.axis]
        misses = np.linalg.norm(self.flows - expected, axis=2)
        agrees = misses < _SLACK * (1 + np.linalg.norm(expected, axis=1))
        shares = agrees.mean(1)
        usual_share = np.median(shares)
        least_share = within_rim(shares).min()
        return bool(
            len(self.disparities) >= _LEAST_POINTS
            and self.likeness >= _LEAST_LIKENESS
            and usual_share >= _USUAL_AGREEMENT
            and least_share >= _LEAST_AGREEMENT
        )


@dataclass(frozen=True)
class Motion:
    """How a light field's cameras move the scene."""

    points: np.ndarray
    """The corners that were followed, as `parallax.find_points` gives them."""
    lines: list[Line]
    """Along the central row, then along the central column; a line of one view is left out."""

    @property
    def movement(self) -> float:
        return max(line.movement for line in self.lines)

    @property
    def moves(self) -> bool:
        """Whether the scene moves. Faint movement must stand out from the steps' scatter."""
        scatter = max(float(np.median(line.departure(line.flows))) for line in self.lines)
        return self.movement > max(_STILL, min(1.5 * scatter, _FAINT))

    @property
    def moves_along_every_line(self) -> bool:
        return min(line.movement for line in self.lines) > _STILL

    @property
    def has_equal_steps(self) -> bool:
        """Whether rows and columns are as far apart, as behind one lens and in most rigs."""
        if len(self.lines) < 2:
            return False
        steps = np.array([np.abs(line.usual[:, line.axis]) for line in self.lines])
        steps = steps[:, np.isfinite(steps).all(0)]
        mobile = steps.sum(0) >= np.median(steps.sum(0))
        # Noise favours comparing the lines' medians. Two depths favour comparing corner by corner.
        for pairs in (np.median(steps[:, mobile], axis=1), steps[:, mobile]):
            shorter, longer = np.sort(pairs, axis=0)
            if np.median(longer - shorter - _SLACK * longer) < 2 * _STILL:
                return True
        return False

    @property
    def is_swapped(self) -> bool:
        """Whether a row of views moves the scene along y, and a column along x."""
        return [line.axis for line in self.lines] == [1, 0]

    @property
    def turns(self) -> bool:
        """Whether the views move as the equal parts of a pattern that lies askew would."""
        if not self.is_swapped:
            return False
        across, down = (np.median(line.disparities) for line in self.lines)
        return bool(across * down < 0)

    @property
    def has_depth(self) -> bool:
        """Whether parts of the scene move differently, as those of a flat pattern do not."""
        line = max(self.lines, key=lambda line: line.movement)
        least, most = np.quantile(line.disparities, [0.1, 0.9])
        return bool(most - least > max(0.3 * line.movement, 2 * _STILL))


def within_rim(steps: np.ndarray) -> np.ndarray:
    """The steps of a line that are judged."""
    rim = int(_RIM * len(steps))
    return steps[rim : len(steps) - rim]


def camera_motion(views: np.ndarray) -> Motion | None:
    """The motion in views [rows, columns, h, w, channels], or None if no cameras would give it."""
    rows, columns, height, width = views.shape[:4]
    if min(height, width) < _LEAST_SIDE or rows * columns < 2:
        return None
    points = parallax.find_points(parallax.prepare(views[rows // 2, columns // 2]), _POINTS)
    if len(points) < _LEAST_POINTS:
        return None
    lines = []
    for line_of_views in (views[rows // 2], views[:, columns // 2]):
        if len(line_of_views) > 1:
            lines.append(Line.along(line_of_views, points))
            if not lines[-1].is_even():
                return None
    if len(lines) == 2 and not _at_right_angles(*lines):
        return None
    return Motion(points, lines)


def drifts_steadily(views: np.ndarray) -> bool:
    """The check for views without corners to follow, such as those of one edge on a plain ground.

    It asks less than `camera_motion`, so the proposal must be beyond doubt. Along the central row
    and column all steps must change the picture about as much, and further steps more. And no row
    may go on where the one before it ends, as rows cut from one sequence do.
    """
    rows, columns = views.shape[:2]
    if min(rows, columns) < 3:
        return False
    row = rows // 2
    growths, steps = [], []
    for line in (views[row], views[:, columns // 2]):
        changes = within_rim(np.array([difference(a, b) for a, b in pairwise(line)]))
        if changes.max() > _UNEVEN * changes.min():
            return False
        middle = len(line) // 2
        steps.append(float(changes.mean()))
        growths.append(difference(line[middle - 1], line[middle + 1]) / max(steps[-1], 1e-12))
    turns = [difference(views[row, -1], views[other, 0]) for other in (row - 1, row + 1)]
    goes_on = min(turns) < 0.7 * max(turns) and min(turns) < 1.5 * steps[0] < 1.5 * steps[1]
    return growths[np.argmax(steps)] > _LEAST_GROWTH and not goes_on


def difference(first: np.ndarray, second: np.ndarray) -> float:
    """The root mean square difference in brightness of two views [h, w, channels]."""
    return float(
        np.sqrt(np.square(parallax.brightness(first) - parallax.brightness(second)).mean())
    )


def show_one_scene(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two views [h, w, channels] of one size have corners in common, however they moved."""
    start, end = parallax.prepare(first), parallax.prepare(second)
    if min(start.shape) < _LEAST_SIDE:
        return False
    points = parallax.find_points(start, _POINTS)
    likeness = parallax.likeness(start, end, points, parallax.follow(start, end, points))
    matches = int((likeness > _SAME_CORNER).sum())
    return matches >= max(_LEAST_POINTS, _LEAST_AGREEMENT * len(points))


def channels_are_aligned(views: np.ndarray, motion: Motion) -> bool:
    """Whether the central view's channels are colours, and not further views."""
    centre = views[views.shape[0] // 2, views.shape[1] // 2]
    if centre.shape[2] == 1:
        return True
    line = Line.along([centre[..., :1], centre[..., 1:2]], motion.points)
    if len(line.disparities) < _LEAST_POINTS:  # Colours need not look alike.
        return True
    return line.movement < 0.5 * min(each.movement for each in motion.lines)


def _at_right_angles(first: Line, second: Line) -> bool:
    """Whether the lines move each corner in proportion, one along x and the other along y."""
    weaker, stronger = sorted((first, second), key=lambda line: line.movement)
    both = np.isfinite(weaker.usual + stronger.usual).all(1)
    if both.sum() < _LEAST_POINTS:
        return False
    lead = stronger.usual[both, stronger.axis]
    mobile = np.abs(lead) >= max(float(np.median(np.abs(lead))), 1e-6)
    if not mobile.any():
        return True
    ratios = np.abs(np.median(weaker.usual[both][mobile] / lead[mobile, None], axis=0))
    parallel, across = ratios[stronger.axis], ratios[1 - stronger.axis]
    if weaker.movement > _STILL and parallel > 2 * across:
        return False
    return bool(stronger.movement < _PLAIN_MOVEMENT or across > _LEAST_BASELINE_RATIO)
