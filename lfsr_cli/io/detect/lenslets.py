"""Finding the period of lenslets along one axis, and telling them from JPEG's blocks.

Within a lenslet the view changes, and between lenslets the place in the scene does. So how much two
nearby pixels differ depends on where in the lenslet they are. In a photograph it does not, except
by JPEG's blocks.
"""

import cv2
import numpy as np

from lfsr_cli.imaging.color import RGB_TO_YCBCR, SPAN
from lfsr_cli.io.detect.lines import JPEG_BLOCK, possible_counts

_LEAST_POWER = 0.01
"""The least periodic variance, in squared natural logarithms, that counts as lenslets."""
_SIGNIFICANCE = 5
"""How many times the variance that chance would give is discounted."""
_NEARLY_THE_BEST = 0.8
"""Multiples of the true period explain as much as it does, and its divisors far less."""
_BLOCK_STEP = 0.05
"""The steps between JPEG's blocks reach this share of the brightness."""
_BLOCK_POWER = 0.035
"""What lenslets of that period must reach, where they slope as a photograph's blocks do."""
_JPEG_BLOCKING = 7
"""In any JPEG file, blocks can reach this many times `_BLOCK_POWER`."""


def find_period(lines: np.ndarray, blocking: float) -> int:
    """The pixels under one lenslet along `lines`, or 1. `blocking` is from `worst_blocking`."""

    profiles = _profiles(lines)
    powers = {period: _power(profiles, period) for period in possible_counts(lines.shape[1])}
    enough = _NEARLY_THE_BEST * max(powers.values(), default=0)
    strong = [period for period, power in powers.items() if power > enough]
    if not strong:
        return 1
    period = min(strong)
    if period % JPEG_BLOCK == 0 and _slopes_like_a_photograph(lines, period):
        is_real = _power(_profiles(lines, floor=_BLOCK_STEP**2), period) > blocking * _BLOCK_POWER
    else:
        is_real = powers[period] > _LEAST_POWER
    return period if is_real else 1


def has_period(lines: np.ndarray, period: int) -> bool:
    """Whether lines show this rhythm beyond doubt, and beyond what JPEG's blocks could give."""
    if lines.shape[1] < 4 * period:
        return False
    if period % JPEG_BLOCK == 0:
        return _power(_profiles(lines, _BLOCK_STEP**2), period) > _JPEG_BLOCKING * _BLOCK_POWER
    return _power(_profiles(lines), period) > _BLOCK_POWER


def is_agreed_square(grid: tuple[int, ...], periods: tuple[int, int]) -> bool:
    """Whether both axes show this grid's period, and JPEG's blocks cannot be the cause."""
    return grid == periods == grid[::-1] and grid[0] % JPEG_BLOCK != 0


def propose_grids(periods: tuple[int, int], has_blocks: bool) -> list[tuple[int, int]]:
    """The grids that the periods down and across suggest. Most are square.

    An axis may show no lenslets because its views move as a picture's pixels lie, and may show
    too long a period because of JPEG's blocks.
    """
    grids = [periods] if min(periods) > 1 else []
    for side, other in (periods, periods[::-1]):
        is_doubtful = other == 1 or (has_blocks and other % JPEG_BLOCK == 0)
        if side > 1 and side != other and is_doubtful:
            grids.append((side, side))
    return grids


def worst_blocking(image: np.ndarray, is_jpeg: bool) -> float:
    """How many times `_BLOCK_POWER` JPEG's blocks could reach in this image."""
    return max(_JPEG_BLOCKING if is_jpeg else 1, _jpeg_step(image) / 2)


def _profiles(lines: np.ndarray, floor: float = 1e-12) -> list[np.ndarray]:
    return [_brightness(lines), *(_contrast(lines, lag, floor) for lag in (1, 2, 3))]


def _power(profiles: list[np.ndarray], period: int) -> float:
    return sum(_periodic_power(profile, period) for profile in profiles)


def _brightness(lines: np.ndarray) -> np.ndarray:
    """The logarithm of the brightness at each position. Real lenslets are darker at the rim."""
    return 4 * np.log(np.abs(lines).mean(0) + 0.05)


def _contrast(lines: np.ndarray, lag: int, floor: float) -> np.ndarray:
    """The logarithm of the squared step to the pixel `lag` further on, at each position.

    Squared steps well below `floor` all count as the same.
    """
    steps = ((lines[:, lag:] - lines[:, :-lag]) ** 2).mean(0)
    return np.log(steps + 0.05 * steps.mean() + floor)


def _periodic_power(profile: np.ndarray, period: int) -> float:
    """The variance of the part of a profile that repeats with `period`, beyond chance."""
    detrended = profile - cv2.blur(profile[None], (period, 1))[0]
    whole_length = len(profile) // period * period
    cycles = detrended[:whole_length].reshape(-1, period)
    repeating = float(cycles.mean(0).var())
    by_chance = float(cycles.var(0).mean()) / len(cycles)
    return max(repeating - _SIGNIFICANCE * by_chance, 0)


def _slopes_like_a_photograph(lines: np.ndarray, period: int) -> bool:
    """Whether brightness changes across a block as it does from one block to the next."""
    blocks = lines.reshape(len(lines), -1, period)
    means = blocks.mean(2)
    between = (means[:, 2:] - means[:, :-2]) / 2
    within = blocks[:, 1:-1, -1] - blocks[:, 1:-1, 0]
    fitted_ratio = (between * within).sum() / max((between**2).sum(), 1e-12)
    return bool(0.4 < fitted_ratio < 1.7)


def _jpeg_step(image: np.ndarray) -> float:
    """How coarsely JPEG has rounded the tilt of 8x8 blocks, in any format since; 0 if it has not.

    The rounding leaves a gap between no tilt and the least one, where many blocks then lie.
    """
    if image.dtype != np.uint8:
        return 0
    tilts = _block_tilts(image)
    tilts = tilts[tilts > 2]  # Smaller ones are level blocks, but for the rounding of pixels.
    if not len(tilts):
        return 0
    least = float(np.quantile(tilts, 0.2))
    share_at_least = np.mean(np.abs(tilts - least) < 0.1 * least)
    return least if share_at_least > 0.15 and least > 5 else 0


def _block_tilts(image: np.ndarray) -> np.ndarray:
    """The size of luma's first horizontal DCT coefficient, in about 64 rows of JPEG's blocks."""
    height, width, channels = image.shape
    down, across = height // JPEG_BLOCK, width // JPEG_BLOCK
    whole_blocks = image[: JPEG_BLOCK * down, : JPEG_BLOCK * across]
    blocks = whole_blocks.reshape(down, JPEG_BLOCK, across, JPEG_BLOCK, channels)[
        :: max(down // 64, 1)
    ]
    to_luma = RGB_TO_YCBCR[0, :3] / SPAN if channels >= 3 else np.ones(1)
    column_sums = blocks[..., : len(to_luma)].sum(1) @ to_luma
    half_wave = np.cos(np.pi * np.arange(1, 2 * JPEG_BLOCK, 2) / (2 * JPEG_BLOCK))
    return np.abs(column_sums @ half_wave) / 32**0.5
