"""Proposing how many tiles a mosaic has along one axis."""

from functools import cache
from typing import NamedTuple

import numpy as np

from lfsr_cli.io.detect.lines import possible_counts

_SHARP = 1.25
"""How many times larger the step at a seam is than the steps beside it."""
_BLANK = 0.2
"""A cut runs through blank background if its step is under this share of the mean step."""
_MOST_CUTS = 0.75
_ALIKE = 0.5
"""The most that adjacent tiles differ, beside parts of the image that do not correspond."""
_UNRELATED_SHIFTS = (0.4, 0.55, 0.7, 1.35)
"""Shifts, in tiles, that bring parts together that do not correspond."""


class Count(NamedTuple):
    tiles: int
    has_seams: bool
    """False if the tiles meet only in blank background."""


def propose_counts(lines: np.ndarray, lenslet_period: int) -> list[Count]:
    """The numbers of equal parts, from 1 up, that could be the tiles along `lines`.

    The picture must break off between the parts, and they must not be made of smaller ones.
    """
    length = lines.shape[1]
    counts = possible_counts(length)
    steps = np.abs(np.diff(lines)).mean(0)

    @cache
    def difference(shift: int) -> float:
        return float(np.abs(lines[:, shift:] - lines[:, :-shift]).mean())

    def repeats(count: int) -> bool:
        side = length // count
        unrelated = [difference(round(side * share)) for share in _UNRELATED_SHIFTS]
        return difference(side) <= _ALIKE * float(np.median(unrelated))

    def splits_further(count: int) -> bool:
        multiples = [finer for finer in counts if finer > count and finer % count == 0]
        return any(
            difference(length // finer) <= difference(length // count) and repeats(finer)
            for finer in multiples
        )

    proposals = []
    for count in counts:
        cuts = np.arange(1, count) * (length // count) - 1
        # Lenslets' rims are seams too, so a tile's must stand out from them.
        nearby = np.add.outer(cuts, [-lenslet_period, -1, 1, lenslet_period])
        beside = steps[nearby.clip(0, len(steps) - 1)].max(1)
        blank = steps[cuts] <= _BLANK * steps.mean()
        sharp = steps[cuts] > np.maximum(_SHARP * beside, _BLANK * steps.mean())
        has_seams = bool(sharp.mean() >= _MOST_CUTS)
        may_be_tiles = has_seams or ((sharp | blank).mean() >= _MOST_CUTS and repeats(count))
        if may_be_tiles and not splits_further(count):
            proposals.append(Count(count, has_seams))
    is_whole = not proposals and not any(map(repeats, counts))
    return [Count(1, has_seams=True)] if is_whole else proposals
