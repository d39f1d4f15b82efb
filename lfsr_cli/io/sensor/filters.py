"""The filter that a sensor image passes through before its views are sampled."""

import cv2
import numpy as np

_SMOOTH = np.array([1, 2, 1]) / 4
"""Stops what alternates from pixel to pixel."""
_BLOCK = 32
_RESIDUE = 2.0
"""A pattern of period 2 is there if it is this many times stronger than one of a period near 2."""
_SAMPLE_ROWS = 512


def view_kernel(spacing: float, smooth: bool) -> np.ndarray:
    """Weights along one axis that average a view's `spacing` pixels, and `smooth` if asked to."""
    half = int(spacing / 2 + 0.4)
    box = np.clip(spacing / 2 + 0.5 - np.abs(np.arange(-half, half + 1)), 0, 1)
    return (np.convolve(box, _SMOOTH if smooth else [1]) / box.sum()).astype(np.float32)


def has_bayer_pattern(pixels: np.ndarray) -> bool:
    """Whether an image [h, w, channels] still alternates with the colours of a Bayer filter.

    Grey copies of a colour sensor's images do. Left in, the pattern beats with the lenslets and
    covers the views with a honeycomb.
    """
    top = max(len(pixels) - _SAMPLE_ROWS, 0) // 2
    band = np.nan_to_num(pixels[top : top + _SAMPLE_ROWS, :, 0].astype(np.float32))
    high, wide = (side // _BLOCK for side in band.shape)
    if not high or not wide:
        return False
    blocks = band[: high * _BLOCK, : wide * _BLOCK].reshape(high, _BLOCK, wide, _BLOCK)
    window = cv2.createHanningWindow((_BLOCK, _BLOCK), cv2.CV_32F)
    spectrum = np.abs(np.fft.fft2(blocks.swapaxes(1, 2) * window)).mean((0, 1))
    half = _BLOCK // 2
    nearby = np.arange(-4, 5)
    return any(
        spectrum[y, x] > _RESIDUE * np.median(spectrum[np.ix_(y + nearby, x + nearby)])
        and spectrum[y, x] > 0.003 * spectrum[0, 0]
        for y, x in ((half, half), (0, half), (half, 0))
    )
