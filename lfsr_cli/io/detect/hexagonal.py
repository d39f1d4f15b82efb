"""Recognising a sensor image with hexagonal lenslets."""

import cv2
import numpy as np

_SMALLEST_PATCH, _LARGEST_PATCH = 128, 512
_SHORTEST_WAVE, _LONGEST_WAVE = 5, 40
"""In pixels."""


def is_hexagonal(grey: np.ndarray) -> bool:
    """Whether the strongest fine pattern in an image [h, w] is three waves 60 degrees apart."""
    side = min(*grey.shape, _LARGEST_PATCH)
    if side < _SMALLEST_PATCH:
        return False
    power = _central_spectrum(grey, side)
    middle = side // 2
    y, x = np.indices(power.shape) - middle
    radius = np.hypot(y, x)
    fine = (radius > side / _LONGEST_WAVE) & (radius < side / _SHORTEST_WAVE)
    peak = np.unravel_index(np.where(fine, power, -1).argmax(), power.shape)

    turns = np.exp(1j * np.pi / 3 * np.arange(3))
    waves = complex(x[peak], y[peak]) * turns
    rows = np.rint(waves.imag).astype(int) + middle
    columns = np.rint(waves.real).astype(int) + middle
    strongest_nearby = cv2.dilate(power, np.ones((5, 5), np.uint8))
    weakest_wave = strongest_nearby[rows, columns].min()

    background = np.median(power[np.abs(radius - radius[peak]) < 2])
    return bool(weakest_wave > max(200 * background, 0.05 * power[peak]))


def _central_spectrum(grey: np.ndarray, side: int) -> np.ndarray:
    """The power spectrum of the central square, with frequency 0 in its middle."""
    top, left = ((length - side) // 2 for length in grey.shape)
    patch = np.nan_to_num(grey[top : top + side, left : left + side].astype(np.float32))
    window = np.outer(np.hanning(side), np.hanning(side))
    spectrum = np.fft.fft2((patch - patch.mean()) * window)
    return np.abs(np.fft.fftshift(spectrum)) ** 2
