"""Folding a numbered sequence of views into its grid, by where the parallax turns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.parallax import step_directions

_MARGIN = 0.3
"""How much better than any other a reading must fit. One step plainly the wrong way costs 1."""


@dataclass(frozen=True)
class _Reading:
    columns: int
    snakes: bool = False
    """Whether every other row runs backwards."""
    skipped: int = 0
    """Views absent before the first."""

    def misfit(self, cosines: np.ndarray) -> float:
        row, column = np.divmod(np.arange(len(cosines)) + self.skipped, self.columns)
        turns = column == self.columns - 1
        if self.snakes:
            along = np.where(turns, 0, 1 - 2 * (row % 2))
            return float(min(np.nansum((cosines - sign * along) ** 2) for sign in (1, -1)))
        # The jump back to the next row may be too long to track: any direction but onward fits.
        return float(np.nansum(np.where(turns, np.maximum(cosines, 0), 1 - cosines) ** 2))


def arrange(
    source: object, views: Sequence[np.ndarray], grid: tuple[int, int] | None
) -> np.ndarray:
    """The index of the view at each place, [rows, columns]. `grid` is the grid, if known."""
    count = len(views)
    if grid and grid[0] * grid[1] != count:
        raise InputError(
            f"{source}: {count} views do not fill a {grid[0]}x{grid[1]} grid; "
            "put missing views back, or correct --grid"
        )
    if (grid and 1 in grid) or count < 3:
        return np.arange(count).reshape(grid or (1, count))
    cosines = step_directions(views)
    if grid:
        plain, snaking = _Reading(grid[1]), _Reading(grid[1], snakes=True)
        reading = snaking if snaking.misfit(cosines) < plain.misfit(cosines) / 3 - 1 else plain
    else:
        reading = _best_reading(source, cosines)
    order = np.arange(count).reshape(-1, reading.columns)
    if reading.snakes:
        order[1::2] = order[1::2, ::-1]
    return order


def _best_reading(source: object, cosines: np.ndarray) -> _Reading:
    count = len(cosines) + 1
    whole = [_Reading(n) for n in range(2, count + 1) if count % n == 0]
    whole += [_Reading(r.columns, snakes=True) for r in whole[:-1]]
    best, *others = sorted(whole, key=lambda reading: reading.misfit(cosines))
    short = [
        _Reading(n, skipped=skipped)
        for n in range(2, count)
        for skipped in (0, 1)
        if skipped or count % n
    ]
    gapped = min(short, key=lambda reading: reading.misfit(cosines))
    seen = int(np.isfinite(cosines).sum())
    tolerance = 0.25 * seen if 2 * seen > count else -1
    if gapped.misfit(cosines) < min(best.misfit(cosines) - _MARGIN, tolerance):
        raise InputError(
            f"{source}: the parallax shows rows of {gapped.columns} views, but the "
            f"{'first' if gapped.skipped else 'last'} row is short; put the missing view back, "
            "or give --grid ROWSxCOLUMNS"
        )
    runner_up = others[0].misfit(cosines) if others else np.inf
    if best.misfit(cosines) > min(runner_up - _MARGIN, tolerance):
        raise InputError(
            f"{source}: neither the names nor the parallax show how these {count} images form a "
            "grid; if they are views, give --grid ROWSxCOLUMNS"
        )
    return best
