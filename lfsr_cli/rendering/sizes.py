"""Fitting pictures to a size, which is (width, height) as in OpenCV."""

import cv2
import numpy as np

Size = tuple[int, int]


def fitted(size: Size, side: int) -> Size:
    """The size of the same shape whose longer side is `side`."""
    zoom = side / max(size)
    return max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1)


def reduced(picture: np.ndarray, size: Size) -> np.ndarray:
    """A picture [h, w, channels] of any type, averaged down to `size`."""
    channels = picture.shape[2]
    picture = np.ascontiguousarray(picture)
    # OpenCV halves ten times as fast as it reduces by any other factor.
    while all(n % 2 == 0 and n >= 2 * m for n, m in zip(picture.shape[1::-1], size, strict=True)):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA).reshape(*size[::-1], channels)
