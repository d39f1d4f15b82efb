"""Folding a numbered sequence of views into its grid, by where the parallax turns."""

from dataclasses import dataclass

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.coherence import camera_motion
from lfsr_cli.geometry.parallax import step_directions

_MARGIN = 0.3
"""How much better than any other a folding must fit. One step plainly the wrong way costs 1."""
_MISFIT_PER_STEP = 0.25
"""The most that a folding may miss by, on average, at each step that shows movement."""


class UnknownGridError(InputError):
    """The pixels do not show the grid, so it must be stated."""


@dataclass(frozen=True)
class _Folding:
    """One way to fold a sequence into rows."""

    columns: int
    snakes: bool = False
    """Whether every other row runs backwards."""
    skipped: int = 0
    """Views absent before the first."""

    def misfit(self, cosines: np.ndarray) -> float:
        """The squared error between what `step_directions` saw and what this folding expects."""
        row, column = np.divmod(np.arange(len(cosines)) + self.skipped, self.columns)
        ends_row = column == self.columns - 1
        if self.snakes:
            direction = np.where(row % 2 == 0, 1, -1)
            expected = np.where(ends_row, 0, direction)
            # The usual step may be that of the even rows or of the odd ones.
            return float(min(np.nansum((cosines - sign * expected) ** 2) for sign in (1, -1)))
        # The jump back to the next row may be too long to track: any direction but onward fits.
        errors = np.where(ends_row, np.maximum(cosines, 0), 1 - cosines)
        return float(np.nansum(errors**2))


def fold(
    source: object, stack: np.ndarray, grid: tuple[int, int] | None
) -> tuple[np.ndarray, np.ndarray]:
    """A stack [count, h, w, channels] as a grid of views, and the index of the view at each place.

    A `grid` that is given is believed. One that is found must pass the check.
    """
    order = _arrange(source, stack, grid)
    if np.array_equal(order.ravel(), np.arange(order.size)):
        views = stack.reshape(order.shape + stack.shape[1:])  # This makes no copy.
    else:
        views = stack[order]
    if not grid and not camera_motion(views):
        raise UnknownGridError(
            f"{source}: these {order.size} images do not show one scene as a grid of cameras "
            "would; if they are views, give --grid ROWSxCOLUMNS, "
            f"such as {order.shape[0]}x{order.shape[1]}"
        )
    return views, order


def _arrange(source: object, views: np.ndarray, grid: tuple[int, int] | None) -> np.ndarray:
    """The index of the view at each place, [rows, columns]. `grid` is the grid, if known."""
    count = len(views)
    if grid and grid[0] * grid[1] != count:
        raise InputError(
            f"{source}: {count} views do not fill a {grid[0]}x{grid[1]} grid; "
            "put missing views back, or correct --grid"
        )
    if (grid and 1 in grid) or count < 3:
        return np.arange(count).reshape(grid or (1, count))
    cosines = step_directions(list(views))
    if grid:
        plain, snaking = _Folding(grid[1]), _Folding(grid[1], snakes=True)
        clearly_snakes = snaking.misfit(cosines) < plain.misfit(cosines) / 3 - 1
        folding = snaking if clearly_snakes else plain
    else:
        folding = _best_folding(source, cosines)
    order = np.arange(count).reshape(-1, folding.columns)
    if folding.snakes:
        order[1::2] = order[1::2, ::-1]
    return order


def _best_folding(source: object, cosines: np.ndarray) -> _Folding:
    """The one folding into whole rows that fits well, and clearly better than any other."""

    def misfit(folding: _Folding) -> float:
        return folding.misfit(cosines)

    count = len(cosines) + 1
    moving_steps = int(np.isfinite(cosines).sum())
    enough_movement = 2 * moving_steps > count
    tolerance = _MISFIT_PER_STEP * moving_steps if enough_movement else -np.inf

    best, *others = sorted(_with_whole_rows(count), key=misfit)
    best_short = min(_with_a_short_row(count), key=misfit)
    if misfit(best_short) < min(misfit(best) - _MARGIN, tolerance):
        raise InputError(
            f"{source}: the parallax shows rows of {best_short.columns} views, but the "
            f"{'first' if best_short.skipped else 'last'} row is short; put the missing view back, "
            "or give --grid ROWSxCOLUMNS"
        )
    runner_up = misfit(others[0]) if others else np.inf
    if misfit(best) > min(runner_up - _MARGIN, tolerance):
        raise UnknownGridError(
            f"{source}: neither the names nor the parallax show how these {count} images form a "
            "grid; if they are views, give --grid ROWSxCOLUMNS"
        )
    return best


def _with_whole_rows(count: int) -> list[_Folding]:
    row_lengths = [length for length in range(2, count + 1) if count % length == 0]
    plain = [_Folding(length) for length in row_lengths]
    snaking = [_Folding(length, snakes=True) for length in row_lengths if length < count]
    return plain + snaking


def _with_a_short_row(count: int) -> list[_Folding]:
    foldings = []
    for length in range(2, count):
        if count % length:
            foldings.append(_Folding(length))
        foldings.append(_Folding(length, skipped=1))
    return foldings
