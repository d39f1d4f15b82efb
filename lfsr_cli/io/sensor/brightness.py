"""Evening out the views' brightness without a white image.

Every view sees nearly the same scene, so whatever differs between two of them over a wide area is
the lens's shading.
"""

from dataclasses import dataclass

import cv2
import numpy as np

_WIDTH_SHARE, _LEAST_WIDTH = 1 / 12, 24
"""The blur's sigma, as a share of a view's side and in pixels. Parallax must be far less."""
_CELLS = 32
_DARK = 0.05
"""Parts darker than this share of the mean take the gain of the whole view."""
_LARGEST_GAIN = 8


@dataclass(frozen=True, eq=False)
class Evening:
    light: np.ndarray
    """The broad light that every view is given."""
    black: float
    """The level that shading leaves as it is."""

    @classmethod
    def towards(cls, view: np.ndarray, black: float) -> "Evening":
        return cls(_broad_light(view - black), black)

    def apply(self, view: np.ndarray) -> np.ndarray:
        """A float32 view [h, w, channels], brightened or dimmed to match."""
        above_black = view - self.black
        gain = (self.light / _broad_light(above_black)).clip(1 / _LARGEST_GAIN, _LARGEST_GAIN)
        return above_black * np.atleast_3d(cv2.resize(gain, view.shape[1::-1])) + self.black


def _broad_light(view: np.ndarray) -> np.ndarray:
    """A small, very blurred copy of a view, raised a little so that it is nowhere 0."""
    height, width = view.shape[:2]
    sigma = max(_WIDTH_SHARE * max(height, width), _LEAST_WIDTH)
    small = cv2.resize(view, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    sigma_x, sigma_y = sigma * _CELLS / width, sigma * _CELLS / height
    blurred = cv2.GaussianBlur(small, (0, 0), sigmaX=sigma_x, sigmaY=sigma_y).clip(1e-9)
    return blurred + _DARK * blurred.mean((0, 1))
