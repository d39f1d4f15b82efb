"""Wide baselines: taking whole pixels of disparity out before the network, and back in after it.

Moving view (r, c) by k times (r, c) whole pixels lowers every disparity by k, with no resampling.
A tile that spans more disparity than the network reaches is run for several k, and each pixel takes
the results that suit its depth.
"""

from collections.abc import Callable, Sequence
from math import ceil, floor
from typing import Literal

import cv2
import numpy as np

from lfsr_cli.geometry.disparity import disparity_range, mismatch

_REACH = 0.6
"""The network does its best on disparities up to this, in input pixels a view."""
_PENALTIES = (1, 1.4, 2.5)
"""How much worse a shift counts for a disparity that is 0, 1 and 2 pixels from it."""
_WORTH_IT = (0.03, 0.15, 0.04)
"""The share by which a first, a second and a third shift must lower a tile's mismatch.

The first is free, the second doubles the time, and only a wide scene gets as far as the third.
"""
_WIDEST = 48
_BORDER = 4
"""Shifted views wrap around. This many pixels of context go on each side of where they are cut."""
_SHARPNESS = 4
"""A result's weight is its mismatch to the minus this power."""
_NOISE = 0.5 / 255


def disparities_to_try(views: np.ndarray) -> range | None:
    """The whole disparities in standard views [rows, columns, h, w, channels].

    None if they are all within the network's reach.
    """
    least, most = disparity_range(views) or (0, 0)
    if max(-least, most) <= _REACH:
        return None
    # Zero is always open, so that a wrong estimate does no harm.
    return range(max(min(floor(least) - 1, 0), -_WIDEST), min(max(ceil(most) + 1, 0), _WIDEST) + 1)


def enlarge(
    run: Callable[[np.ndarray], np.ndarray], luma: np.ndarray, disparities: range, scale: int
) -> np.ndarray:
    """Enlarge a tile [rows, columns, h, w] with `run`, under the shifts that it needs."""
    chosen = choose(luma, disparities)
    if len(chosen) == 1:
        return _run_shifted(run, luma, chosen[0], scale)
    weights = {place: _weights(luma, place, chosen) for place in np.ndindex(luma.shape[:2])}
    total = np.zeros((*luma.shape[:2], *(n * scale for n in luma.shape[2:])), np.float32)
    for index, shift in enumerate(chosen):
        large = _run_shifted(run, luma, shift, scale)
        for place, weight in weights.items():
            total[place] += large[place] * cv2.resize(weight[index], None, fx=scale, fy=scale)
    return total


def choose(luma: np.ndarray, disparities: range) -> list[int]:
    """The few shifts that together fit the tile's central view best."""
    misfits = _misfits(luma, (luma.shape[0] // 2, luma.shape[1] // 2), disparities)

    def total(shifts: Sequence[int]) -> float:
        """The root of the mean square, since errors count by their square."""
        best = np.min([misfits[shift] for shift in shifts], 0)
        return float(np.sqrt(np.square(best).mean()))

    def best_beside(others: list[int]) -> int:
        return min(sorted(disparities, key=abs), key=lambda shift: total([*others, shift]))

    chosen = [0]
    for count, needed in enumerate(_WORTH_IT, 1):
        trial = [*chosen[: count - 1], best_beside(chosen[: count - 1])]
        # An earlier shift was a compromise among depths. With company it can move.
        for index in range(count - 1):
            trial[index] = best_beside(trial[:index] + trial[index + 1 :])
        if total(trial) < (1 - needed) * total(chosen):
            chosen = trial
        elif count > 1:
            break
    return chosen


def _misfits(
    luma: np.ndarray, place: tuple[int, ...], shifts: Sequence[int]
) -> dict[int, np.ndarray]:
    """For each shift, how badly each pixel of one view fits the disparities within its reach."""
    steps = range(1 - len(_PENALTIES), len(_PENALTIES))
    needed = {shift + step for shift in shifts for step in steps}
    costs = {disparity: mismatch(luma, place, disparity) + _NOISE for disparity in needed}
    return {
        shift: np.min([costs[shift + step] * _PENALTIES[abs(step)] for step in steps], 0)
        for shift in shifts
    }


def _weights(luma: np.ndarray, place: tuple[int, ...], shifts: list[int]) -> np.ndarray:
    """Each shift's share of each pixel of one view: [shifts, h, w]."""
    misfits = np.array(list(_misfits(luma, place, shifts).values()))
    weights = (misfits.min(0) / misfits) ** _SHARPNESS
    return weights / weights.sum(0)


def _run_shifted(
    run: Callable[[np.ndarray], np.ndarray], luma: np.ndarray, shift: int, scale: int
) -> np.ndarray:
    if not shift:
        return run(luma)
    cuts_the_picture = abs(shift) * (max(luma.shape[:2]) // 2) > _BORDER // 2
    context = _BORDER if cuts_the_picture else 0
    moved = _sheared(_padded(luma, _BORDER, "symmetric"), -shift)
    large = _trimmed(run(_padded(moved, context, "wrap")), context * scale)
    return _trimmed(_sheared(large, shift * scale), _BORDER * scale)


def _padded(luma: np.ndarray, edge: int, mode: Literal["symmetric", "wrap"]) -> np.ndarray:
    return np.pad(luma, [(0, 0), (0, 0), (edge, edge), (edge, edge)], mode)


def _trimmed(luma: np.ndarray, edge: int) -> np.ndarray:
    return luma[..., edge : luma.shape[2] - edge, edge : luma.shape[3] - edge]


def _sheared(luma: np.ndarray, step: int) -> np.ndarray:
    """Add `step` to every disparity, in place, leaving the central view where it is."""
    for row, column in np.ndindex(luma.shape[:2]):
        offsets = step * (row - luma.shape[0] // 2), step * (column - luma.shape[1] // 2)
        luma[row, column] = np.roll(luma[row, column], offsets, (0, 1))
    return luma
