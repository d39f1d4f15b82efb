"""What an image format's module gives when it reads, and takes when it writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.lightfield import dtype_for


@dataclass(frozen=True)
class Header:
    path: Path
    format: str
    height: int
    width: int
    channels: int
    peak: int
    """The value of white; 1 for floats."""
    icc: bytes | None
    exif_orientation: int = 1
    """The turn that is still to be applied after decoding; 1 is none."""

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
        """The size of the decoded image."""
        return self.height * self.width * self.channels * self.dtype.itemsize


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
