"""A synthetic lens: shift the views so that one depth lines up, and add their light."""

from functools import lru_cache
from math import floor

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError
from lfsr_cli.rendering.cameras import Cameras, colours, places
from lfsr_cli.rendering.light import ToneCurve
from lfsr_cli.system.threads import in_threads

_REACH = 3
"""The lobes of the Lanczos kernel that shifts by fractions of a pixel."""
_STRIP_PIXELS = 1 << 17
"""A strip of this many pixels stays in the processor's cache."""
_CUT_OUT = 0.05
"""With this share of the central view clear, alpha is transparency rather than a mere weight."""


class Lens:
    """Takes pictures of a light field from its central viewpoint.

    `aperture` is the radius of the disc of views used: 0 is the central view, and 1 every lit one.
    """

    def __init__(self, cameras: Cameras, aperture: float = 1.0) -> None:
        if not 0 <= aperture <= 1:
            raise LfsrError(f"the aperture must be from 0 to 1, not {aperture}")
        self._cameras = cameras
        self._field = field = cameras.field
        self._curve = ToneCurve(field)
        distances = cameras.distances()
        radius = aperture * distances[cameras.lit].max()
        self._weights = (radius + 1 - distances).clip(0, 1) * cameras.lit
        alpha = field.views[cameras.centre][..., -1]
        self._uses_alpha = field.has_alpha and alpha.any()
        self._keeps_alpha = self._uses_alpha and np.mean(alpha == 0) >= _CUT_OUT

    def photograph(self, disparity: float) -> np.ndarray:
        """The picture focused on `disparity`: [height, width, channels], of the views' type."""
        height = self._field.height
        step = max(_STRIP_PIXELS // self._field.width, 16)
        strips = (range(top, min(top + step, height)) for top in range(0, height, step))
        return np.concatenate(in_threads(lambda lines: self._strip(lines, disparity), strips))

    def _strip(self, lines: range, disparity: float) -> np.ndarray:
        field, centre = self._field, self._cameras.centre
        down = disparity * (np.arange(field.grid[0]) - centre[0])
        across = disparity * (np.arange(field.grid[1]) - centre[1])
        # Near a border some views look past their own edge. The others make up the whole.
        lines_seen = _seen(np.array(lines), down, field.height)
        columns_seen = _seen(np.arange(field.width), across, field.width)
        weights = self._weights * np.outer(lines_seen.any(1), columns_seen.any(1))
        exposure = lines_seen.T @ (weights * self._cameras.gains) @ columns_seen

        channels = field.channels - (field.has_alpha and not self._uses_alpha)
        total = np.zeros((len(lines), field.width, channels), np.float32)
        line_spans, column_spans = _spans(lines_seen), _spans(columns_seen)
        for row, column in places(weights):
            ys, xs = line_spans[row], column_spans[column]
            corner = lines.start + ys.start + down[row], xs.start + across[column]
            part = total[ys, xs]
            pixels = _cut(field.views[row, column, ..., :channels], corner, part.shape)
            light = self._light(pixels, self._cameras.gains[row, column])
            cv2.scaleAdd(light, weights[row, column], part, part)

        total /= exposure.astype(np.float32)[..., None]
        return self._unweighted(total, lines) if self._uses_alpha else self._curve.encode(total)

    def _light(self, pixels: np.ndarray, gain: float) -> np.ndarray:
        """Their light. With alpha it is weighted by that, and the last channel holds the weight."""
        light = self._curve.decode(pixels)
        if self._uses_alpha:
            light[..., -1] = gain
            light *= pixels[..., -1:] / np.float32(self._field.peak)
        return light

    def _unweighted(self, mean: np.ndarray, lines: range) -> np.ndarray:
        """Pixels from the mean of light times alpha, whose last channel is the mean alpha."""
        alpha = mean[..., -1:].clip(0)
        # Where no view is valid, a trace of the central one is all that is left.
        trace = 1e-4
        central = self._field.views[self._cameras.centre][lines.start : lines.stop]
        light = (mean[..., :-1] + trace * self._curve.decode(colours(central))) / (alpha + trace)
        pixels = self._curve.encode(light)
        if not self._keeps_alpha:
            return pixels
        alpha = alpha.clip(0, 1) * self._field.peak + (0 if self._field.is_float else 0.5)
        return np.dstack([pixels, alpha.astype(pixels.dtype)])


def _seen(positions: np.ndarray, shifts: np.ndarray, size: int) -> np.ndarray:
    """[shifts, positions]: whether each position, once shifted, is inside a view of `size`."""
    shifted = positions + shifts[:, None]
    return (shifted >= -0.5) & (shifted <= size - 0.5)


def _spans(seen: np.ndarray) -> list[slice]:
    """The one run of true flags in each line of `seen`."""
    starts, lengths = seen.argmax(1).tolist(), seen.sum(1).tolist()
    return [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]


def _cut(view: np.ndarray, corner: tuple[float, float], shape: tuple[int, ...]) -> np.ndarray:
    """The part of a view of that shape whose first pixel lies at `corner` (y, x), between pixels.

    It is interpolated in stored values. In linear light, bright edges would get black outlines.
    """
    top, left = floor(corner[0]), floor(corner[1])
    start, stop = top - _REACH + 1, top + shape[0] + _REACH
    pixels = view[max(start, 0) : stop]
    above, below, before = max(-start, 0), max(stop - len(view), 0), max(-left, 0)
    if above or below or before:
        pixels = np.pad(pixels, [(above, below), (before, 0), (0, 0)], mode="edge")
    # OpenCV filters 16-bit pixels several times as slowly as floats.
    pixels = pixels.astype(np.float32) if view.dtype == np.uint16 else pixels
    pixels = _shifted(pixels, corner[0] % 1, axis=0)[_REACH - 1 : -_REACH]
    pixels = _shifted(pixels, corner[1] % 1, axis=1)[:, left + before :][:, : shape[1]]
    return np.rint(pixels).clip(0, 65535).astype(np.uint16) if view.dtype == np.uint16 else pixels


def _shifted(pixels: np.ndarray, fraction: float, axis: int) -> np.ndarray:
    """What lies `fraction` of a pixel further along `axis`."""
    if not fraction:
        return pixels
    kernel = _lanczos(fraction)[None] if axis else _lanczos(fraction)[:, None]
    anchor = (_REACH - 1, 0) if axis else (0, _REACH - 1)
    shifted = cv2.filter2D(pixels, -1, kernel, anchor=anchor, borderType=cv2.BORDER_REPLICATE)
    return shifted.reshape(pixels.shape)


@lru_cache(maxsize=256)
def _lanczos(fraction: float) -> np.ndarray:
    distances = np.arange(1 - _REACH, 1 + _REACH) - fraction
    taps = np.sinc(distances) * np.sinc(distances / _REACH)
    return taps / taps.sum()
