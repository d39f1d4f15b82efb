"""Joining enlarged luma with the bicubic of a view's other channels."""

import cv2
import numpy as np

from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import RGB_TO_YCBCR, YCBCR_TO_RGB, luma_to_grey
from lfsr_cli.lightfield import LightField, quantize


def large_view(
    small: LightField,
    place: tuple[int, ...],
    luma: np.ndarray,
    scale: int,
    inner: tuple[slice, slice],
) -> np.ndarray:
    """The region `inner` of one enlarged view of `small`, whose enlarged `luma` there is given."""
    if small.is_luma:
        return _in_type_of(small, luma[..., None])
    view = small.views[place].astype(np.float32) / small.peak

    def enlarged(plane: np.ndarray) -> np.ndarray:
        return resize.enlarge(plane, scale)[inner]

    if small.channels >= 3:
        chroma = cv2.transform(np.ascontiguousarray(view[..., :3]), RGB_TO_YCBCR[1:])
        ycbcr = cv2.merge([luma, enlarged(chroma[..., 0]), enlarged(chroma[..., 1])])
        pixels = cv2.transform(ycbcr, YCBCR_TO_RGB)
    else:
        pixels = luma_to_grey(luma)[..., None]
    if small.has_alpha:
        pixels = np.dstack([pixels, enlarged(view[..., -1])])
    if small.is_float:
        pixels = pixels.clip(min(view.min(), 0), max(view.max(), 1))
    return _in_type_of(small, pixels)


def _in_type_of(field: LightField, pixels: np.ndarray) -> np.ndarray:
    """Floats with 1 for white, as `field` would hold them."""
    return pixels * field.peak if field.is_float else quantize(pixels, field.peak)
