"""A light field as a grid of cameras: where each one stands, and how much light it got."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from lfsr_cli.geometry.orientation import find_orientation, to_standard_keeping_x
from lfsr_cli.lightfield import LightField
from lfsr_cli.rendering.light import ToneCurve
from lfsr_cli.system.threads import in_threads

Place = tuple[int, int]
"""A view's row and column."""

_UNLIT = 0.25
"""A view with less than this share of the central level is too noisy to be brightened."""
_SCENE_CHANGE = 0.97
"""A view can fall to this share of the central level just by seeing another part of the scene."""


@dataclass(frozen=True, eq=False)
class Cameras:
    """What has disparity `d` moves `d` pixels along x with each column, and along y with each row.

    The views are in the one standard order that keeps the sign of that step along x as stored.
    """

    field: LightField
    centre: Place
    """The stored central view, whose viewpoint a refocused picture has."""
    gains: np.ndarray
    """[rows, columns]: each view's light as a share of the central view's; 0 if it is unlit."""

    @property
    def lit(self) -> np.ndarray:
        return self.gains > 0

    def distances(self) -> np.ndarray:
        """[rows, columns]: how many views each one is away from the centre."""
        return _distances(self.field.grid, self.centre)

    def within(self, reach: int) -> "Cameras":
        """The same cameras, with those more than `reach` rows or columns off centre left out."""
        rows, columns = np.indices(self.field.grid)
        near = (abs(rows - self.centre[0]) <= reach) & (abs(columns - self.centre[1]) <= reach)
        return replace(self, gains=self.gains * near)


def arrange(field: LightField, orientation: str | None = None) -> Cameras:
    """Orient the views, without copying them, and measure their brightness."""
    orientation = orientation or find_orientation(field.views)
    rows, columns = field.grid
    distances = to_standard_keeping_x(
        _distances(field.grid, (rows // 2, columns // 2)), orientation
    )
    views = to_standard_keeping_x(field.views, orientation)
    field = replace(field, views=views, storage=replace(field.storage, names=None))
    curve = ToneCurve(field)
    levels, spreads = _levels_and_spreads(field, curve)
    # The central view is the reference, unless it is unlit itself.
    dark = levels < _UNLIT * np.median(levels)
    centre = _place_of_least(np.where(dark, np.inf, distances))
    return Cameras(field, centre, _gains(levels, spreads, centre, curve))


def places(chosen: np.ndarray) -> list[Place]:
    """Where an array [rows, columns] is not zero."""
    return [(int(row), int(column)) for row, column in np.argwhere(chosen)]


def _place_of_least(values: np.ndarray) -> Place:
    row, column = divmod(int(values.argmin()), values.shape[1])
    return row, column


def colours(view: np.ndarray) -> np.ndarray:
    """Pixels [..., channels] without their alpha."""
    return view[..., : 3 if view.shape[-1] >= 3 else 1]


def _distances(grid: tuple[int, int], centre: Place) -> np.ndarray:
    rows, columns = np.indices(grid)
    return np.hypot(rows - centre[0], columns - centre[1])


def _levels_and_spreads(field: LightField, curve: ToneCurve) -> tuple[np.ndarray, np.ndarray]:
    """Each view's mean and standard deviation, [rows, columns], with 1 for white."""

    def measure(place: tuple[int, ...]) -> list[float]:
        statistics = cv2.meanStdDev(np.ascontiguousarray(field.views[place]))
        return [colours(per_channel.ravel()).mean() for per_channel in statistics]

    means, deviations = np.transpose(in_threads(measure, np.ndindex(field.grid)))
    levels = curve.shares(means).clip(0)
    return levels.reshape(field.grid), deviations.reshape(field.grid) / field.peak


def _gains(levels: np.ndarray, spreads: np.ndarray, centre: Place, curve: ToneCurve) -> np.ndarray:
    level, spread = levels[centre], spreads[centre]
    if level < 1e-6:
        return np.ones(levels.shape)
    # Vignetting lowers a view's level and its contrast alike. The scene's movement seldom does.
    shares = np.maximum(levels / level, (spreads + 1e-6) / (spread + 1e-6))
    shares = np.minimum(shares / _SCENE_CHANGE, 1)
    typical = np.array(level + spread**2 / level)  # The mean value, weighted by the value.
    gains = curve.to_light(shares * typical) / curve.to_light(typical)
    return np.where(levels < _UNLIT * level, 0, gains)
