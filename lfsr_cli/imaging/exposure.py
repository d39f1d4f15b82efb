"""Bringing a picture of any exposure to the range that networks are trained on, and back."""

from dataclasses import dataclass

import numpy as np

from lfsr_cli.imaging.color import BLACK, SPAN

_OUTLIERS = 0.0005
"""The share of pixels at each end, such as hot ones, that does not count towards the range."""
_MOST_STRETCH = 8
"""Contrast is raised by at most this beyond brightening, so that noise is not taken for a scene."""
_LEAST_RANGE = 1e-7
_NETWORK_RANGE = (-0.15, 1.15)


@dataclass(frozen=True)
class Exposure:
    """The studio luma `black` becomes black, and differences from it are multiplied by `gain`."""

    black: float = BLACK
    gain: float = 1.0

    @classmethod
    def of(cls, luma: np.ndarray) -> "Exposure":
        """What makes this luma, or a sample of it, fill the studio range."""
        low, high = map(float, np.quantile(luma, [_OUTLIERS, 1 - _OUTLIERS]))
        brightness = max(abs(low - BLACK), abs(high - BLACK))
        span = max(high - low, brightness / _MOST_STRETCH, _LEAST_RANGE)
        return cls(black=(low + high - span) / 2, gain=SPAN / span)

    def normal(self, luma: np.ndarray) -> np.ndarray:
        return (luma - np.float32(self.black)) * np.float32(self.gain) + np.float32(BLACK)

    def restored(self, normal: np.ndarray) -> np.ndarray:
        """The inverse of `normal`."""
        original = normal - np.float32(BLACK)
        original /= np.float32(self.gain)
        original += np.float32(self.black)
        return original


def within_reach(normal: np.ndarray) -> np.ndarray:
    """Normal luma, with outliers cut to what a network has seen."""
    return normal.clip(*_NETWORK_RANGE)
