"""Proposing how many tiles a mosaic has along one axis."""

from functools import cache
from math import gcd
from typing import NamedTuple

import numpy as np

from lfsr_cli.io.detect.lines import JPEG_BLOCK, possible_counts

_SHARP = 1.3
"""How many times larger the step at a seam is than the steps near it."""
_NEAR = (-2, -1, 1, 2)
_ALIKE = 0.6
"""The most that adjacent tiles differ, beside parts of the image that do not correspond."""
_DIP = 0.85
"""The same, beside the most alike of those parts. Noise keeps plain tiles above `_ALIKE`."""
_AS_ALIKE = 1.2
"""Adjacent tiles differ no more than those further apart, but for this much chance."""
_PATTERN = 0.15
"""A pattern that is moved by its period differs from itself by less than this share."""
_UNRELATED_SHIFTS = (0.3, 0.45, 0.6, 0.75, 1.35)
"""Shifts, in tiles, that bring parts together that do not correspond."""


class Count(NamedTuple):
    tiles: int
    has_seams: bool
    """Whether the picture breaks off between the tiles."""
    repeats: bool
    """Whether adjacent tiles are alike without being moved."""


def propose_counts(lines: np.ndarray, lenslet_period: int) -> list[Count]:
    """The numbers of equal parts, from 1 up, that could be the tiles along `lines`.

    The parts must have seams or repeat, and must not be made of smaller ones that do.
    """
    length = lines.shape[1]
    steps = np.abs(np.diff(lines)).mean(0)

    @cache
    def difference(shift: int) -> float:
        return float(np.abs(lines[:, shift:] - lines[:, :-shift]).mean())

    def repeats(count: int) -> bool:
        side = length // count
        # Whole lenslets are compared with whole lenslets.
        unit = lenslet_period if side % lenslet_period == 0 and side > 3 * lenslet_period else 1
        shifts = [max(round(side * share / unit), 1) * unit for share in _UNRELATED_SHIFTS]
        unrelated = [difference(shift) for shift in shifts]
        return bool(difference(side) < max(_ALIKE * np.median(unrelated), _DIP * min(unrelated)))

    def is_part_of(coarse: Count, fine: Count) -> bool:
        if fine.tiles == coarse.tiles or fine.tiles % coarse.tiles:
            return False
        if not coarse.repeats:
            return True
        return (
            difference(length // fine.tiles) < _AS_ALIKE * difference(length // coarse.tiles) + 1e-6
        )

    counts = [
        Count(count, _has_seams(steps, count, lenslet_period), repeats(count))
        for count in possible_counts(length)
    ]
    counts = [count for count in counts if count.has_seams or count.repeats]
    finest = [coarse for coarse in counts if not any(is_part_of(coarse, fine) for fine in counts)]
    return finest if counts else [Count(1, has_seams=True, repeats=True)]


def is_pattern(lines: np.ndarray, count: int) -> bool:
    """Whether each of `count` tiles repeats within itself, as a chart does. Many grids fit that."""
    side = lines.shape[1] // count
    parts = lines[:: max(len(lines) // 64, 1)].reshape(-1, side)
    parts = parts - parts.mean(1, keepdims=True)
    shifts = np.arange(1, max(side * 2 // 3, 3))
    power = (np.abs(np.fft.rfft(parts, 2 * side)) ** 2).sum(0)
    products = np.fft.irfft(power)[shifts]
    energy = np.cumsum((parts**2).sum(0))
    both_energies = energy[side - 1 - shifts] + energy[-1] - energy[shifts - 1]
    differences = (both_energies - 2 * products) / (side - shifts)
    return bool((differences < _PATTERN * np.maximum.accumulate(differences))[2:].any())


def _has_seams(steps: np.ndarray, count: int, lenslet_period: int) -> bool:
    """Whether the cuts into `count` parts stand out, not just those that fewer parts would have."""
    numbers = np.arange(1, count)
    cuts = numbers * ((len(steps) + 1) // count) - 1
    # JPEG's blocks and the rims of lenslets make steps too, so a seam must stand out from those.
    neighbours = _NEAR, (-JPEG_BLOCK, JPEG_BLOCK), (-lenslet_period, lenslet_period)
    means = [steps.take(np.add.outer(cuts, each), mode="clip").mean(1) for each in neighbours]
    usual = np.max(means, axis=0)
    ratios = steps[cuts] / (usual + 0.02 * steps.mean() + 1e-9)
    shared_with = np.array([gcd(int(number), count) for number in numbers])
    weaker = [np.quantile(ratios[shared_with == factor], 0.3) for factor in set(shared_with)]
    return bool(min(weaker) > _SHARP)
