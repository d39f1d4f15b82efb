"""Guessing at lenslet grids from the peaks of a spectrum.

A wave is its frequency fx + i fy, in cycles a pixel. Lenslets show as two waves at a right angle,
or three at 60 degrees. The first wave of a guess counts lenslets along a row, the second counts
rows, and the third, if there is one, is their sum.
"""

from collections.abc import Iterator

import cv2
import numpy as np

SMALLEST_PITCH, LARGEST_PITCH = 5, 100
LARGEST_ROTATION = 10
"""In degrees."""
FEWEST_LENSLETS = 6
"""On each side of an image."""

_SLACK = 1.05
_PROMINENCE = 25
"""The least power of a peak, over that of its surroundings."""
_LEAST_AMPLITUDE = 0.004
"""The least amplitude of a peak, as a share of the brightness."""
_MOST_PEAKS = 80
_SKEW = 0.025
"""How far a wave may be from where a regular grid has it, as a share of its frequency."""
_BALANCE = 0.35
"""The least amplitude of a grid's weakest wave, over that of its strongest."""
_UNDERTONE = 0.3
"""The least amplitude of a slower wave that shows a guess to be an overtone, over the guess's."""


def guess_waves(ripple: np.ndarray) -> Iterator[np.ndarray]:
    """The waves of each grid that may be in `ripple` [h, w], the strongest grid first.

    `ripple` is fine detail as a share of the brightness: see `fitting.ripple`.
    """
    peaks, amplitudes = _peaks(ripple)
    resolution = 1 / min(ripple.shape)
    for peak in peaks:
        for expected in _regular_grids(peak):
            distances = np.abs(expected[:, None] - peaks)
            if distances.min(1).max() > _SKEW * abs(peak) + resolution / 4:
                continue
            found = distances.argmin(1)
            strengths = amplitudes[found]
            rivals = peaks[amplitudes > _UNDERTONE * strengths.min()]
            balanced = strengths.min() > _BALANCE * strengths.max()
            if balanced and not _is_overtone(peaks[found], rivals, resolution):
                yield peaks[found]


def _peaks(ripple: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sharp peaks' frequencies and amplitudes, the strongest first."""
    window = cv2.createHanningWindow(ripple.shape[::-1], cv2.CV_32F)
    shape = np.array([cv2.getOptimalDFTSize(side) for side in ripple.shape])
    spectrum = np.fft.fft2((ripple - ripple.mean()) * window, tuple(shape), axes=(0, 1))
    highest = _SLACK * 2 / 3**0.5 / SMALLEST_PITCH
    reach = np.ceil(highest * shape).astype(int) + 1
    kept = spectrum[np.ix_(*(np.arange(-n, n + 1) for n in reach))]
    level = np.log(np.abs(kept) / window.sum() + np.float32(1e-7))

    is_peak = level == cv2.dilate(level, np.ones((3, 3), np.uint8))
    is_peak &= level > cv2.blur(level, (13, 13)) + np.log(_PROMINENCE) / 2
    is_peak &= level > np.log(_LEAST_AMPLITUDE)
    y, x = np.add(np.nonzero(is_peak[1:-1, 1:-1]), 1)
    strongest = np.argsort(-level[y, x])[:_MOST_PEAKS]
    y, x = y[strongest], x[strongest]

    def summit(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Where a parabola through three bins is highest, in bins from the middle one."""
        return (after - before) / (4 * level[y, x] - 2 * (before + after) + 1e-6)

    fx = (x - reach[1] + summit(level[y, x - 1], level[y, x + 1])) / shape[1]
    fy = (y - reach[0] + summit(level[y - 1, x], level[y + 1, x])) / shape[0]
    peaks = fx + 1j * fy
    repeats = np.abs(peaks) * min(ripple.shape) > FEWEST_LENSLETS / 2
    return peaks[repeats], np.exp(level[y, x])[repeats]


def _regular_grids(row_wave: complex) -> Iterator[np.ndarray]:
    """The waves of the regular grids, within the limits, whose rows `row_wave` could count."""
    if _points_along(row_wave, 1j) and _is_pitch(1 / abs(row_wave)):
        yield row_wave * np.array([-1j, 1])
    if _is_pitch(2 / 3**0.5 / abs(row_wave)):
        for axis, sense in ((1j, -1), (1, 1)):
            if _points_along(row_wave, axis):
                yield row_wave * np.exp(1j * sense * np.radians([120, 0, 60]))


def _points_along(wave: complex, axis: complex) -> bool:
    return bool(abs(np.angle(wave / axis, deg=True)) <= LARGEST_ROTATION * _SLACK)


def _is_pitch(pixels: float) -> bool:
    return SMALLEST_PITCH / _SLACK <= pixels <= LARGEST_PITCH * _SLACK


def _is_overtone(waves: np.ndarray, peaks: np.ndarray, resolution: float) -> bool:
    """Whether the pattern repeats only every few cells of the guess, as bricks and weaves do."""
    peaks = peaks[np.abs(peaks) < 1.5 * abs(waves[0])]
    basis = np.array([waves[:2].real, waves[:2].imag])
    orders = np.linalg.solve(basis, np.array([peaks.real, peaks.imag]))

    def on_grid(parts: int) -> np.ndarray:
        return np.abs(waves[:2] @ (orders - np.rint(orders * parts) / parts)) < resolution / 4

    is_own = np.abs(orders - np.rint(orders)).max(0) < 0.1
    return any((on_grid(parts) & ~is_own).any() for parts in (3, 4))
