"""Counting the tiles of a mosaic along one axis."""

import numpy as np

from lfsr_cli.io.detect.lines import possible_counts

_ALIKE = 0.6
"""The most that adjacent tiles differ, beside parts of the image that do not correspond."""
_UNRELATED_SHIFTS = (0.4, 0.55, 0.7, 1.35)
"""Shifts, in tiles, that bring parts together that do not correspond."""
_SHARP = 1.5
"""How many times larger the step at a seam is than the steps beside it."""


def count_alike(lines: np.ndarray, lenslet_period: int) -> int:
    """The most equal parts of `lines` of which each is like the next, or 1."""

    def difference(shift: int) -> float:
        return float(np.abs(lines[:, shift:] - lines[:, :-shift]).mean())

    for count in reversed(possible_counts(lines.shape[1])):
        side = lines.shape[1] // count
        if side == lenslet_period:
            continue
        unrelated = {round(side * share) for share in _UNRELATED_SHIFTS}
        if side % lenslet_period == 0:
            # Pixels a whole number of lenslets apart are alike without any tiles.
            whole = {max(shift // lenslet_period, 1) * lenslet_period for shift in unrelated}
            unrelated |= whole - {side}
        if difference(side) < _ALIKE * min(map(difference, unrelated)):
            return count
    return 1


def count_by_seams(lines: np.ndarray) -> int:
    """The most equal parts that have a sharp break between each and the next, or 1."""
    steps = np.abs(np.diff(lines)).mean(0)
    for count in reversed(possible_counts(lines.shape[1])):
        side = lines.shape[1] // count
        seams = np.arange(1, count) * side - 1
        beside = np.maximum(steps[seams - 1], steps[seams + 1])
        if (steps[seams] > _SHARP * beside).all():
            return count
    return 1
