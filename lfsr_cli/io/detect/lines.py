"""Each axis of a mosaic is judged alone, from a sample of the lines of pixels that run along it."""

import numpy as np

from lfsr_cli.geometry.parallax import brightness

Lines = tuple[np.ndarray, np.ndarray]
"""Samples of an image's columns of pixels, and of its rows."""

JPEG_BLOCK = 8
_LARGEST_GRID = 33
SMALLEST_VIEW = 8
_LINES = 384


def sample_both_axes(image: np.ndarray) -> Lines:
    return sample_lines(image.swapaxes(0, 1)), sample_lines(image)


def sample_lines(image: np.ndarray) -> np.ndarray:
    """Some rows of an image [h, w, channels], as float32 grey [lines, w] with a mean of 1.

    They lie at irregular intervals, so that they meet every row of views.
    """
    shuffled = np.random.default_rng(0).permutation(len(image))
    chosen = np.sort(shuffled[:_LINES])
    lines = brightness(image[chosen])
    return lines / max(float(np.abs(lines).mean()), 1e-9)


def possible_counts(length: int) -> list[int]:
    """The numbers of views, from 2 up, that a line of `length` pixels could hold.

    A view is at least as many pixels long as there are views.
    """
    most = min(_LARGEST_GRID, length // SMALLEST_VIEW)
    return [count for count in range(2, most + 1) if length % count == 0 and count**2 <= length]
