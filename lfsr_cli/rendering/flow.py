"""The disparity of every pixel of a view, from the optical flow to its neighbours."""

import cv2
import numpy as np

from lfsr_cli.geometry.parallax import brightness
from lfsr_cli.rendering.cameras import Cameras, Place
from lfsr_cli.rendering.sizes import fitted, reduced

_LEAST_SIDE = 64
"""OpenCV's flow refuses smaller pictures, so they are padded."""


class DisparityMaps:
    """Maps of at most `side` pixels a side, whose values are in pixels of the views themselves."""

    def __init__(self, cameras: Cameras, side: int) -> None:
        self._cameras = cameras
        self._greys: dict[Place, np.ndarray] = {}
        self._maps: dict[Place, np.ndarray] = {}
        field = cameras.field
        longest = max(field.width, field.height)
        self.size = fitted((field.width, field.height), min(side, longest))

    def of(self, place: Place) -> np.ndarray:
        """One view's map, float32 [h, w]. It is zero if the view has no lit neighbour."""
        if place not in self._maps:
            self._maps[place] = self._measure(place)
        return self._maps[place]

    def grey(self, place: Place) -> np.ndarray:
        """A view at the maps' size, as uint8 with a set brightness and contrast."""
        if place not in self._greys:
            small = reduced(self._cameras.field.views[place], self.size)
            grey = brightness(small)
            grey -= grey.mean()
            grey *= 48 / max(float(grey.std()), 1e-9)
            self._greys[place] = (grey + 128).clip(0, 255).astype(np.uint8)
        return self._greys[place]

    def _measure(self, place: Place) -> np.ndarray:
        field, lit = self._cameras.field, self._cameras.lit
        stretch = field.width / self.size[0], field.height / self.size[1]
        estimates = []
        for down, across in ((0, -1), (0, 1), (-1, 0), (1, 0)):
            row, column = place[0] + down, place[1] + across
            if 0 <= row < field.grid[0] and 0 <= column < field.grid[1] and lit[row, column]:
                flow = self._flow(self.grey(place), self.grey((row, column)))
                axis = abs(down)
                estimates.append(flow[..., axis] * ((down + across) * stretch[axis]))
        if not estimates:
            return np.zeros(self.size[::-1], np.float32)
        if len(estimates) < 3:
            return np.mean(estimates, 0)
        # Their median: what is hidden from one neighbour is seen by the others.
        middle = np.sum(estimates, 0) - np.min(estimates, 0) - np.max(estimates, 0)
        return middle / (len(estimates) - 2)

    def _flow(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        height, width = start.shape
        margins = (0, max(_LEAST_SIDE - height, 0)), (0, max(_LEAST_SIDE - width, 0))
        tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        tracker.setFinestScale(0)
        # Half the preset's effort costs the frames between views 0.1 dB.
        tracker.setGradientDescentIterations(8)
        tracker.setVariationalRefinementIterations(2)
        padded = (np.pad(grey, margins, mode="edge") for grey in (start, end))
        return tracker.calc(*padded, None)[:height, :width]  # type: ignore[call-overload]
