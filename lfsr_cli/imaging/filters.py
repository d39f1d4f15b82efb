"""Filtering a light field's views one at a time."""

from collections.abc import Callable, Iterable

import cv2
import numpy as np


def each_view(
    views: Iterable[Iterable[np.ndarray]], function: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    return np.array([[function(np.ascontiguousarray(view)) for view in row] for row in views])


def blurred(view: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(view, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
