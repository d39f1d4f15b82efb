"""Finding the hexagonal lattice that a plenoptic camera's decoder left in its views."""

import cv2
import numpy as np

from lfsr_cli.imaging.lattice import REGULAR_FREQUENCY, Lattice
from lfsr_cli.lightfield import central, green_or_grey

_VIEWS = 5
"""The central views that are looked at, on a side."""
_PIXELS = 1 << 20
"""Fewer of them are looked at if that many have more pixels than this."""
_LEAST_SIDE = 24
_FREQUENCIES = (0.128, 0.140)
"""Decoders differ a little. JPEG's blocks, at 0.125, stay outside."""
_LEAST_PROMINENCE = 6.0
"""How many times the spectrum's median the beat must reach."""
_LEAST_DEPTH = 0.02
"""The share by which sharpness must rise and fall. A fainter beat has been smoothed away."""


def find_lattice(views: np.ndarray) -> Lattice | None:
    """The lattice in views [rows, columns, h, w, channels], or None if they show none.

    A small region often shows too little of it, so give whole views.
    """
    height, width = views.shape[2:4]
    if min(height, width) < _LEAST_SIDE:
        return None
    green = green_or_grey(views[central(views.shape, views_needed(height, width))])
    pictures = green.reshape(-1, height, width).astype(np.float32)
    along_x, along_y = _strongest_beat(pictures), _strongest_beat(pictures.swapaxes(1, 2))
    if max(along_x[0], along_y[0]) < _LEAST_PROMINENCE:
        return None
    return along_x[1] if along_x[0] >= along_y[0] else along_y[1].transposed()


def views_needed(height: int, width: int) -> int:
    """How many central views of this size, on a side, `find_lattice` looks at."""
    return int(np.clip((_PIXELS / (height * width)) ** 0.5, 1, _VIEWS))


def _strongest_beat(pictures: np.ndarray) -> tuple[float, Lattice]:
    """The prominence of the likeliest lattice along x in pictures [count, h, w], and that lattice.

    Sharpness peaks where a pixel lies on a lenslet, in opposite phase on odd and even rows.
    """
    sharpness = _relative_sharpness(pictures)
    pairs = len(sharpness) // 2
    beat = (sharpness[::2][:pairs] - sharpness[1::2]).mean(0) / 2
    length = 64 * len(beat)
    spectrum = np.fft.rfft(beat - beat.mean(), length) * 2 / len(beat)
    frequencies = np.fft.rfftfreq(length)
    strength = np.abs(spectrum)
    allowed = (frequencies >= _FREQUENCIES[0]) & (frequencies <= _FREQUENCIES[1])
    peak = int(np.argmax(strength * allowed))
    if strength[peak] < _LEAST_DEPTH:
        return 0, Lattice(0)
    regular = round(REGULAR_FREQUENCY * length)
    if strength[regular] > 0.97 * strength[peak]:
        peak = regular  # Within what so few pixels can tell apart.
    # The beat starts at the second pixel.
    phase = frequencies[peak] - np.angle(spectrum[peak]) / (2 * np.pi)
    prominence = strength[peak] / np.median(strength)
    return float(prominence), Lattice(float(phase % 1), float(frequencies[peak]))


def _relative_sharpness(pictures: np.ndarray) -> np.ndarray:
    """The size of the second difference along x, as a share of that nearby: [h, w - 2]."""
    sharpness = np.ascontiguousarray(np.abs(np.diff(pictures, 2)).mean(0))
    nearby = cv2.blur(sharpness, (3, 3))
    return sharpness / (nearby + 0.02 * sharpness.mean() + 1e-30)
