"""What an image format's module gives when it reads, and takes when it writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.lightfield import dtype_for

ORIENTATION_TAG = 274
"""In EXIF and TIFF."""
_QUARTER_TURNS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Header:
    path: Path
    format: str
    stored_size: tuple[int, int]
    """Height and width, before the image is turned upright."""
    channels: int
    peak: int
    """The value of white; 1 for floats."""
    icc: bytes | None
    orientation: int = 1
    """The value of the orientation tag; 1 is upright."""
    stack: tuple[int, ...] = ()
    """For a file of several pages: their number, or the lengths of the axes that they fill."""

    @property
    def is_turned(self) -> bool:
        """Whether the stored rows are the upright image's columns."""
        return self.orientation in _QUARTER_TURNS

    @property
    def height(self) -> int:
        return self.stored_size[self.is_turned]

    @property
    def width(self) -> int:
        return self.stored_size[not self.is_turned]

    @property
    def colours(self) -> int:
        """The channels less alpha: 1 or 3."""
        return 3 if self.channels >= 3 else 1

    @property
    def has_alpha(self) -> bool:
        return self.channels > self.colours

    @property
    def dtype(self) -> np.dtype:
        return dtype_for(self.peak)

    @property
    def nbytes(self) -> int:
        """The size of the decoded image, with all its pages."""
        return prod(self.stack) * prod(self.stored_size) * self.channels * self.dtype.itemsize


@dataclass(frozen=True)
class Picture:
    """An image to write, which need never be in memory all at once."""

    strips: Iterable[np.ndarray]
    """Its parts from top to bottom, each [some rows, width, channels]. They come only once."""
    height: int
    width: int
    peak: int
    icc: bytes | None
    threads: int = 1
    """How many its encoder may use."""

    def whole(self) -> np.ndarray:
        """All the strips as one image: [height, width, channels], or [height, width] if grey."""
        pixels = np.concatenate(list(self.strips))
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels
