"""Putting uint8 RGB pictures side by side, and captions above them."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

GAP = 8
_CAPTION_HEIGHT = 26
_BACKGROUND = 32


def joined(pictures: Sequence[np.ndarray], axis: int, gap: int = GAP) -> np.ndarray:
    """Pictures in a column (axis 0) or a row (axis 1), on the background."""
    shape = np.max([picture.shape for picture in pictures], axis=0)
    shape[axis] = sum(picture.shape[axis] + gap for picture in pictures) - gap
    canvas = np.full(shape, _BACKGROUND, np.uint8)
    corner = [0, 0]
    for picture in pictures:
        canvas[corner[0] :, corner[1] :][: picture.shape[0], : picture.shape[1]] = picture
        corner[axis] += picture.shape[axis] + gap
    return canvas


def captioned(captions: Sequence[str], pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Pictures in a row, each under its caption."""
    columns = [
        joined([_band(caption, picture.shape[1]), picture], 0, gap=0)
        for caption, picture in zip(captions, pictures, strict=True)
    ]
    return joined(columns, 1, 2 * GAP)


@lru_cache(maxsize=2)
def _band(caption: str, width: int) -> np.ndarray:
    band = Image.new("RGB", (width, _CAPTION_HEIGHT), (_BACKGROUND,) * 3)
    ImageDraw.Draw(band).text((4, 4), caption, "white", ImageFont.load_default(15))
    return np.asarray(band)
