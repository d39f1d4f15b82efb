"""The frames of a looping animation: a camera that circles, or a focus that sweeps."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from lfsr_cli.rendering.autofocus import stack_disparities
from lfsr_cli.rendering.cameras import Cameras, Place, places
from lfsr_cli.rendering.flow import DisparityMaps
from lfsr_cli.rendering.layout import captioned
from lfsr_cli.rendering.lens import Lens
from lfsr_cli.rendering.panels import Panel, sharpest
from lfsr_cli.system.threads import in_threads

_MAP_SIDE = 200
_BATCH = 8
"""Frames that are made at a time, in threads."""
_SWEEP_REACH = 4
"""A focus sweep uses the views up to this many rows and columns from the centre."""


def circling(panels: Sequence[Panel], count: int) -> Iterator[np.ndarray]:
    """Frames from a viewpoint that goes once around the grid, between the views."""
    cameras = sharpest(panels).cameras
    maps = DisparityMaps(cameras, _MAP_SIDE)
    height, width = cameras.field.height, cameras.field.width
    pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)

    def frame(viewpoint: np.ndarray) -> np.ndarray:
        """The nearest views, each warped to the viewpoint by its own depth, and blended."""
        pictures = [np.zeros((height, width, 3), np.float32) for _ in panels]
        total = 0.0
        for place, weight in _nearest(cameras, viewpoint).items():
            down, across = map(float, place - viewpoint)
            flow = cv2.merge([maps.of(place) * across, maps.of(place) * down])
            sources = cv2.add(pixels, cv2.resize(flow, (width, height)))
            total += weight
            for picture, panel in zip(pictures, panels, strict=True):
                cv2.accumulateWeighted(_warped(panel, place, sources), picture, weight / total)
        return _composed(panels, [cv2.convertScaleAbs(picture) for picture in pictures])

    path = _orbit(cameras, count)
    in_threads(maps.of, {place for viewpoint in path for place in _nearest(cameras, viewpoint)})
    for start in range(0, count, _BATCH):
        yield from in_threads(frame, path[start : start + _BATCH])


def focusing(panels: Sequence[Panel], count: int) -> Iterator[np.ndarray]:
    """Frames whose focus goes through the scene and back, slowing at each end."""
    least, most = stack_disparities(sharpest(panels).cameras, 2)
    lenses = [Lens(panel.cameras.within(_SWEEP_REACH)) for panel in panels]
    way_out = []
    for index in range(count // 2 + 1):
        disparity = least + (most - least) * np.sin(np.pi * index / count) ** 2
        way_out.append(_composed(panels, [lens.photograph(disparity) for lens in lenses]))
        yield way_out[-1]
    yield from reversed(way_out[1 : (count + 1) // 2])


def _composed(panels: Sequence[Panel], pictures: Sequence[np.ndarray]) -> np.ndarray:
    """One frame. Only a comparison has captions."""
    shown = [panels[0].magnified(picture, cv2.INTER_CUBIC) for picture in pictures]
    return captioned([panel.caption for panel in panels], shown) if len(shown) > 1 else shown[0]


def _orbit(cameras: Cameras, count: int) -> np.ndarray:
    """Viewpoints [count, (row, column)] on an ellipse that stays among the lit views."""
    middle = (np.array(cameras.field.grid) - 1) / 2
    # A large grid's outermost views are a lens's worst.
    radius = np.where(middle > 2, np.maximum(0.7 * middle, 2), middle)
    angles = np.arange(count) * 2 * np.pi / count
    circle = np.column_stack([np.sin(angles), np.cos(angles)])
    for share in np.linspace(1, 0.1, 10):
        path = middle + share * radius * circle
        if cameras.lit[*np.rint(path).astype(int).T].all():
            return path
    return np.tile(np.array(cameras.centre, float), (count, 1))


def _nearest(cameras: Cameras, viewpoint: np.ndarray) -> dict[Place, float]:
    """The up to four lit views around a viewpoint, with bilinear weights."""
    distances = abs(np.moveaxis(np.indices(cameras.field.grid), 0, -1) - viewpoint)
    weights = (1 - distances).clip(0).prod(-1) * cameras.lit
    return {place: weights[place] for place in places(weights > 0.01)}


def _warped(panel: Panel, place: Place, sources: np.ndarray) -> np.ndarray:
    # Bilinear is three times as fast, and will do where the views were reduced anyway.
    method = cv2.INTER_LINEAR if panel.pixel * panel.scale > 1 else cv2.INTER_CUBIC
    view = panel.evenly_lit(place)
    return cv2.remap(view, sources, None, method, borderMode=cv2.BORDER_REPLICATE)
