"""The hexagonal lattice of lenslets that lies behind a plenoptic camera's square pixels.

Decoders make one row of pixels from each row of lenslets. With rows one pixel apart, lenslets are
2/sqrt(3) apart along a row, and every other row is offset by half of that. Each pixel is
interpolated linearly between two lenslets, so it is sharp near one and soft between them. That beat
is the zipper on a Lytro's edges.
"""

from dataclasses import dataclass, replace

import numpy as np

REGULAR_FREQUENCY = 1 - 3**0.5 / 2
"""The beat between pixels and the lenslets of a regular lattice, in cycles a pixel."""


@dataclass(frozen=True)
class Lattice:
    """Where the pixels of every view lie among the lenslets.

    Pixel (y, x) lies `(phase + y / 2 - frequency * x) % 1` of the way from the lenslet on its left
    to the one on its right.
    """

    phase: float
    frequency: float = REGULAR_FREQUENCY
    along_y: bool = False
    """Whether the lenslets' rows run down the picture, which swaps x and y in the rule above."""

    def cropped(self, top: int, left: int) -> "Lattice":
        """The lattice of the region that starts at this pixel."""
        row, start = (left, top) if self.along_y else (top, left)
        return replace(self, phase=(self.phase + row / 2 - self.frequency * start) % 1)

    def transposed(self) -> "Lattice":
        return replace(self, along_y=not self.along_y)

    def flipped(self, size: tuple[int, ...], along_y: bool, along_x: bool) -> "Lattice":
        """The lattice after reversing either axis of a picture of `size` (height, width)."""
        if self.along_y:
            return self.transposed().flipped(size[::-1], along_x, along_y).transposed()
        phase = self.phase + (size[0] - 1) / 2 * along_y
        if along_x:
            phase = self.frequency * (size[1] - 1) - phase
        return replace(self, phase=phase % 1)

    def maps(self, height: int, width: int) -> np.ndarray:
        """The cosine and sine of each pixel's place between its lenslets: float32 [2, h, w]."""
        y, x = np.indices((height, width))
        row, along = (x, y) if self.along_y else (y, x)
        angle = 2 * np.pi * (self.phase + row / 2 - self.frequency * along)
        return np.stack([np.cos(angle), np.sin(angle)]).astype(np.float32)


def record(
    truth: np.ndarray, scale: int, lattice: Lattice, aperture: tuple[float, float]
) -> np.ndarray:
    """What lenslets in rows along x record of `truth` [..., h * scale, w * scale].

    Each averages a box of `aperture` (height, width) lenslets. The result is [..., h, lenslets];
    a row starts one lenslet before the one left of its first pixel.
    """
    height, width = (n // scale for n in truth.shape[-2:])
    pitch = 1 / (1 - lattice.frequency)
    rows = _boxes(np.arange(height), aperture[0], scale, height) @ truth
    count = int(width / pitch) + 4
    samples = np.empty((*rows.shape[:-1], count), np.float32)
    for parity in (0, 1):
        centres = (np.arange(count) - _first_place(lattice, parity)) * pitch
        boxes = _boxes(centres, aperture[1] * pitch, scale, width)
        samples[..., parity::2, :] = rows[..., parity::2, :] @ boxes.T
    return samples


def interpolate(samples: np.ndarray, lattice: Lattice, width: int) -> np.ndarray:
    """Square pixels [..., h, width] from what `record` gives, as a decoder makes them."""
    pixels = np.empty((*samples.shape[:-1], width), np.float32)
    for parity in (0, 1):
        places = _first_place(lattice, parity) + np.arange(width) * (1 - lattice.frequency)
        distances = np.abs(np.arange(samples.shape[-1])[:, None] - places)
        weights = np.maximum(1 - distances, 0).astype(np.float32)
        pixels[..., parity::2, :] = samples[..., parity::2, :] @ weights
    return pixels


def _first_place(lattice: Lattice, row: int) -> float:
    """Where a row's first pixel lies, counted in recorded lenslets."""
    return 1 + (lattice.phase + row / 2) % 1


def _boxes(centres: np.ndarray, side: float, scale: int, size: int) -> np.ndarray:
    """Weights [boxes, size * scale] that average large pixels in boxes given in small pixels."""
    centres = centres.clip(-0.5, size - 0.5)[:, None]
    starts = np.arange(size * scale) / scale - 0.5
    ends = starts + 1 / scale
    overlap = np.minimum(ends, centres + side / 2) - np.maximum(starts, centres - side / 2)
    overlap = overlap.clip(0)
    return (overlap / overlap.sum(1, keepdims=True)).astype(np.float32)
