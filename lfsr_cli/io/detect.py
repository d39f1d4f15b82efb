"""Telling a mosaic's layout and grid from its pixels.

Each axis is judged alone, from a sample of the lines that run along it.
"""

from functools import cache

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.orientation import is_one_line
from lfsr_cli.imaging.color import RGB_TO_YCBCR, SPAN
from lfsr_cli.io import mosaic

_LARGEST_GRID = 33
_SMALLEST_VIEW = 8
_LINES = 384
_SIGNIFICANCE = 5
_LEAST_POWER = 0.035
"""The least periodic variance, in squared natural logarithms, that counts as lenslets."""
_BLOCKING = 0.05
"""JPEG's blocks repeat too, every 8 pixels, with steps up to this share of the brightness."""
_ALIKE = 0.6
"""The most that adjacent tiles differ, beside parts of the image that do not correspond."""


def find_form(
    source: object, image: np.ndarray, layout: str | None, grid: tuple[int, int] | None, jpeg: bool
) -> tuple[str, tuple[int, int]]:
    """The layout and the grid of an image [h, w, channels]; either may be given already."""
    if layout and grid:
        return layout, grid
    lenslets, tiles = grids(image, jpeg)
    if grid:
        for name, seen in (("tiled", tiles), ("lenslet", lenslets)):
            if any(1 < n == m for n, m in zip(grid, seen, strict=True)):
                return name, grid
        raise InputError(
            f"{source}: its pixels do not show how {grid[0]}x{grid[1]} views are laid out; "
            "give --layout lenslet|tiled as well"
        )
    if layout != "lenslet" and min(tiles) > 1:
        if is_one_line(mosaic.split(source, image, "tiled", tiles)):
            raise quilt_error(source)
        return "tiled", tiles
    if not layout and _is_hexagonal(_grey(image)):
        raise InputError(
            f"{source}: a raw sensor image with hexagonal lenslets; decode it into views first, "
            "with LFToolbox or plenopticam"
        )
    if layout != "lenslet" and max(tiles) > 1:
        return "tiled", tiles
    if layout != "tiled" and (min(lenslets) > 1 or (layout and max(lenslets) > 1)):
        return "lenslet", lenslets
    if layout:
        raise InputError(f"{source}: its pixels show no {layout} grid; give --grid ROWSxCOLUMNS")
    raise InputError(
        f"{source}: this looks like one ordinary picture, not a light field; give a folder of "
        "views, or if it is a mosaic, --layout lenslet|tiled and --grid ROWSxCOLUMNS"
    )


def grids(image: np.ndarray, jpeg: bool = False) -> tuple[tuple[int, int], tuple[int, int]]:
    """The image's grid as a lenslet mosaic, and as tiles. An axis that shows none has 1."""
    down, across = _sample(_grey(image).T), _sample(_grey(image))
    blocking = max(7 if jpeg else 1, _jpeg_step(image) / 2)
    rows, columns = _lenslet_period(down, blocking), _lenslet_period(across, blocking)
    high, wide = _tile_count(down, rows), _tile_count(across, columns)
    if high * wide > 1:  # Along the other axis, the views may be too far apart to look alike.
        high, wide = (
            high if high > 1 else _seam_count(down),
            wide if wide > 1 else _seam_count(across),
        )
    return (rows, columns), (high, wide)


def _grey(image: np.ndarray) -> np.ndarray:
    return image[..., 1 if image.shape[2] >= 3 else 0]


def quilt_error(source: object) -> InputError:
    return InputError(
        f"{source}: a Looking Glass quilt is one row of cameras, not a grid; "
        "save its views as numbered files in a folder"
    )


def _sample(grey: np.ndarray) -> np.ndarray:
    """Lines at irregular intervals, so that they meet every row of views; their mean is 1."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(grey))[:_LINES])
    lines = np.nan_to_num(grey[chosen].astype(np.float32), posinf=0, neginf=0)
    return lines / max(float(np.abs(lines).mean()), 1e-9)


def _counts(length: int) -> list[int]:
    most = min(_LARGEST_GRID, length // _SMALLEST_VIEW)
    return [n for n in range(2, most + 1) if length % n == 0 and n * n <= length]


def _lenslet_period(lines: np.ndarray, blocking: float) -> int:
    """The pixels under one lenslet, or 1.

    Within a lenslet the view changes, and between lenslets the place in the scene does, so how much
    two nearby pixels differ depends on where in the lenslet they are. In a photograph it does not,
    except by JPEG's blocks, which can reach `blocking` times the least power.
    """

    @cache
    def profile(lag: int, floor: float) -> np.ndarray:
        if lag == 0:  # Brightness: real lenslets are darker at the rim.
            return 4 * np.log(np.abs(lines).mean(0) + 0.05)
        steps = ((lines[:, lag:] - lines[:, :-lag]) ** 2).mean(0)
        return np.log(steps + 0.05 * steps.mean() + floor)

    def strength(period: int, floor: float = 1e-12) -> float:
        return sum(_periodic_power(profile(lag, floor), period) for lag in range(4))

    powers = {n: strength(n) for n in _counts(lines.shape[1])}
    # Multiples of the period explain as much as it does, and its divisors half of that at most.
    period = min((n for n in powers if powers[n] > 0.65 * max(powers.values())), default=1)
    if period % 8 == 0 and _slopes_like_a_photograph(lines, period):
        return period if strength(period, _BLOCKING**2) > blocking * _LEAST_POWER else 1
    return period if powers.get(period, 0) > _LEAST_POWER else 1


def _jpeg_step(image: np.ndarray) -> float:
    """How coarsely JPEG has rounded the tilt of 8x8 blocks, in any format since; 0 if it has not.

    The rounding leaves a gap between no tilt and the least one.
    """
    if image.dtype != np.uint8:
        return 0
    h, w = (n // 8 for n in image.shape[:2])
    blocks = image[: 8 * h, : 8 * w].reshape(h, 8, w, 8, image.shape[2])[:: max(h // 64, 1)]
    weights = RGB_TO_YCBCR[0, :3] / SPAN if image.shape[2] >= 3 else np.ones(1)
    columns = blocks[..., : len(weights)].sum(1) @ weights
    tilts = np.abs(columns @ np.cos(np.pi * np.arange(1, 16, 2) / 16)) / 32**0.5
    tilts = tilts[tilts > 2]
    if not len(tilts):
        return 0
    least = float(np.quantile(tilts, 0.2))
    return least if np.mean(np.abs(tilts - least) < 0.1 * least) > 0.15 and least > 5 else 0


def _slopes_like_a_photograph(lines: np.ndarray, period: int) -> bool:
    """Whether brightness changes across a block as it does from one block to the next."""
    blocks = lines.reshape(len(lines), -1, period)
    means = blocks.mean(2)
    between, within = (means[:, 2:] - means[:, :-2]) / 2, blocks[:, 1:-1, -1] - blocks[:, 1:-1, 0]
    return bool(0.4 < (between * within).sum() / max((between**2).sum(), 1e-12) < 1.7)


def _periodic_power(profile: np.ndarray, period: int) -> float:
    """The variance of the part of a profile that repeats with `period`, beyond chance."""
    detrended = profile - cv2.blur(profile[None], (period, 1))[0]
    cycles = detrended[: len(profile) // period * period].reshape(-1, period)
    chance = float(cycles.var(0).mean()) / len(cycles)
    return max(float(cycles.mean(0).var()) - _SIGNIFICANCE * chance, 0)


def _tile_count(lines: np.ndarray, period: int) -> int:
    """The tiles along the lines, or 1: the most for which each tile is like the next."""

    def difference(lag: int) -> float:
        return float(np.abs(lines[:, lag:] - lines[:, :-lag]).mean())

    for n in reversed(_counts(lines.shape[1])):
        side = lines.shape[1] // n
        lags = {round(side * share) for share in (0.4, 0.55, 0.7, 1.35)}
        # Under lenslets of this period, pixels a whole period apart are alike without any tiles.
        lags |= {max(lag // period, 1) * period for lag in lags if side % period == 0} - {side}
        if side != period and difference(side) < _ALIKE * min(map(difference, lags)):
            return n
    return 1


def _seam_count(lines: np.ndarray) -> int:
    """The most equal parts that have a sharp break between each and the next, or 1."""
    steps = np.abs(np.diff(lines)).mean(0)
    for n in reversed(_counts(lines.shape[1])):
        seams = np.arange(1, n) * (lines.shape[1] // n) - 1
        if (steps[seams] > 1.5 * np.maximum(steps[seams - 1], steps[seams + 1])).all():
            return n
    return 1


def _is_hexagonal(grey: np.ndarray) -> bool:
    """Whether the strongest fine pattern is three waves at 60 degrees to each other."""
    side = min(*grey.shape, 512)
    if side < 128:
        return False
    top, left = ((n - side) // 2 for n in grey.shape)
    patch = np.nan_to_num(grey[top : top + side, left : left + side].astype(np.float32))
    window = np.outer(np.hanning(side), np.hanning(side))
    power = np.abs(np.fft.fftshift(np.fft.fft2((patch - patch.mean()) * window))) ** 2
    y, x = np.indices(power.shape) - side // 2
    radius = np.hypot(y, x)
    ring = np.where((radius > side / 40) & (radius < side / 5), power, 0)
    peak = np.unravel_index(ring.argmax(), ring.shape)
    nearby = cv2.dilate(power, np.ones((5, 5), np.uint8))
    floor = 200 * np.median(power[np.abs(radius - radius[peak]) < 2])
    waves = complex(x[peak], y[peak]) * np.exp(1j * np.pi / 3 * np.arange(3))
    found = nearby[
        np.rint(waves.imag).astype(int) + side // 2, np.rint(waves.real).astype(int) + side // 2
    ]
    return bool(found.min() > max(floor, 0.05 * power[peak]))
