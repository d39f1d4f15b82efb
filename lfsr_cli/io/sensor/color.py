"""From a camera's linear RGB to sRGB."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True, eq=False)
class CameraColor:
    balance: np.ndarray
    """The gains of red, green and blue that make a grey card grey."""
    matrix: np.ndarray
    """3x3, from balanced camera RGB to linear sRGB."""

    def develop(self, linear: np.ndarray) -> np.ndarray:
        """Float32 camera RGB [h, w, 3], with 1 for a full pixel, as sRGB in 0..1."""
        # Clipping before the matrix keeps a burnt-out highlight white, where it would turn pink.
        balanced = cv2.transform(linear, np.diag(self.balance)).clip(0, self.balance.min())
        light = cv2.transform(balanced, self.matrix).clip(0, 1)
        return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
