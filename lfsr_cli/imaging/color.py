"""BT.601 studio-range YCbCr, as MATLAB's `rgb2ycbcr` defines it, on values in 0..1."""

import numpy as np

BLACK = 16 / 255
"""The luma of black."""
SPAN = 219 / 255
"""The luma of white, less that of black."""

_FROM_RGB = (
    np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112.0], [112.0, -93.786, -18.214]])
    / 255
)
_OFFSET = np.array([16, 128, 128]) / 255
_TO_RGB = np.linalg.inv(_FROM_RGB)

RGB_TO_YCBCR = np.column_stack([_FROM_RGB, _OFFSET])
"""An affine map, 3x4, in the form that `cv2.transform` takes."""
YCBCR_TO_RGB = np.column_stack([_TO_RGB, -_TO_RGB @ _OFFSET])
"""The inverse of `RGB_TO_YCBCR`."""


def grey_to_luma(grey: np.ndarray) -> np.ndarray:
    return grey * SPAN + BLACK


def luma_to_grey(luma: np.ndarray) -> np.ndarray:
    return (luma - BLACK) / SPAN


def inverted(luma: np.ndarray) -> np.ndarray:
    """The negative: black becomes white."""
    return (2 * BLACK + SPAN) - luma
