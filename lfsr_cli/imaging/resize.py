"""MATLAB's bicubic `imresize` for whole factors.

Keys' kernel with a = -0.5, pixel centres aligned, the kernel widened when shrinking, and borders
mirrored with the edge pixel repeated. Published light-field figures all rest on this filter.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

REACH = 2
"""How many small pixels the kernel extends to either side."""


def _cubic(distance: np.ndarray) -> np.ndarray:
    d = np.abs(distance)
    near = (1.5 * d - 2.5) * d * d + 1
    far = ((-0.5 * d + 2.5) * d - 4) * d + 2
    return np.where(d <= 1, near, np.where(d < 2, far, 0))


def triangle(distance: np.ndarray) -> np.ndarray:
    """The bilinear kernel."""
    return np.maximum(1 - np.abs(distance), 0)


def enlarging_taps(scale: int) -> np.ndarray:
    """[scale, 5]: the weights of five neighbours for each large pixel within a small one."""
    offsets = (np.arange(scale) + 0.5) / scale - 0.5
    return _cubic(offsets[:, None] - np.arange(-REACH, REACH + 1))


def mirrored_indices(size: int, margin: int) -> np.ndarray:
    """Indices that extend an axis by `margin` on both sides, repeating the edge pixel."""
    return np.pad(np.arange(size), margin, mode="symmetric")


def _filter(images: np.ndarray, axis: int, taps: np.ndarray, step: int) -> np.ndarray:
    """Apply each row of `taps` at every `step`th position of `axis`, interleaving the results."""
    lines = np.moveaxis(images, axis, 0)
    padded = lines[mirrored_indices(len(lines), (taps.shape[1] - step) // 2)]
    windows = sliding_window_view(padded.reshape(len(padded), -1), taps.shape[1], axis=0)[::step]
    result = taps.astype(np.float32) @ windows.swapaxes(1, 2)
    return np.moveaxis(result.reshape(-1, *lines.shape[1:]), 0, axis)


def enlarge(images: np.ndarray, scale: int) -> np.ndarray:
    """Enlarge the last two axes by `scale`. The result is float32 and not clipped."""
    taps = enlarging_taps(scale)
    return _filter(_filter(images.astype(np.float32, copy=False), -1, taps, 1), -2, taps, 1)


def shrink(
    images: np.ndarray, scale: int, kernel: Callable[[np.ndarray], np.ndarray] = _cubic
) -> np.ndarray:
    """Shrink the last two axes, which are multiples of `scale`. Float32, not clipped."""
    length = (2 * REACH + 1) * scale
    taps = kernel((np.arange(length) - (length - 1) / 2) / scale)[None] / scale
    rows_done = _filter(images.astype(np.float32, copy=False), -2, taps, scale)
    return _filter(rows_done, -1, taps, scale)
