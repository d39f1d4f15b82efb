"""Telling which of an array's axes is which. Its shape proposes, and `geometry.coherence` decides.

An order has a letter for each axis: u and v for the rows and columns of views, or n for a stack of
them; h, w and c for height, width and channels; and b for a batch of one.
"""

from contextlib import suppress

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.coherence import camera_motion, channels_are_aligned
from lfsr_cli.io.detect import sequence

Grid = tuple[int, int]

_DOCUMENTED = ("uvhwc", "uvhw")
_ORDERS = (
    *_DOCUMENTED,
    *("uvchw", "cuvhw", "hwuvc", "hwcuv", "hwuv"),
    *("nhwc", "nchw", "cnhw", "hwcn", "nhw", "hwn"),
)
_MOST_CHANNELS = 4
_LONGEST_USUAL_ROW = 33


def propose(
    source: object, shape: tuple[int, ...], grid: Grid | None, is_ours: bool = False
) -> list[str]:
    """The orders that an array of this shape could have, the documented one first."""
    orders = [order for order in _ORDERS if len(order) == len(shape)]
    if is_ours:
        orders = orders[:1]
    else:
        orders += [
            f"b{order}" for order in _ORDERS if (1, len(order)) == (*shape[:1], len(shape) - 1)
        ]
        orders = [order for order in orders if _fits(shape, order)]
    if not orders:
        raise InputError(
            f"{source}: an array of shape {shape} is not a light field; store it as "
            "(rows, columns, height, width) or (rows, columns, height, width, channels)"
        )
    if grid:
        with_grid = [order for order in orders if _has_grid(shape, order, grid)]
        if not with_grid:
            rows, columns = shape_as_views(shape, orders[0])[:2]
            raise InputError(f"{source}: holds {rows}x{columns} views; correct or leave out --grid")
        return with_grid[:1] if with_grid[0] in _DOCUMENTED else with_grid
    # No reading has smaller views than a likelier one, or a long grid of tiny ones.
    orders = [order for order in orders if _is_usual(shape, order)] or orders
    least = _pixels(shape, orders[0]) if orders[0] in _DOCUMENTED else 0
    return [order for order in orders if _pixels(shape, order) >= least]


def shape_as_views(shape: tuple[int, ...], order: str) -> tuple[int, ...]:
    """[rows, columns, height, width, channels]. A stack is one row."""
    lengths = dict(zip(order.replace("n", "v"), shape, strict=True))
    return tuple(lengths.get(letter, 1) for letter in "uvhwc")


def find_views(
    source: object, values: np.ndarray, orders: list[str], grid: Grid | None
) -> np.ndarray:
    """`values` as views [rows, columns, h, w, channels], under the one order that passes."""
    first, *rivals = orders
    if not rivals and "n" in first:
        return sequence.fold(source, _as_views(values, first)[0], grid)[0]
    if not rivals and (grid or first in _DOCUMENTED):
        return _as_views(values, first)

    is_likely = first in _DOCUMENTED and _is_likely(shape_as_views(values.shape, first))
    channels_may_be_views = is_likely or (first not in _DOCUMENTED and bool(rivals))
    passed = {}
    for order in orders:
        with suppress(InputError):
            views = _as_views(values, order)
            if "n" in order:
                views = sequence.fold(source, views[0], grid)[0]
            if _passes(views, channels_may_be_views):
                if order in _DOCUMENTED and _has_larger_views_than_grid(views.shape):
                    return views
                # Axes of length 1 let two orders say the same.
                passed[views.shape, views.squeeze().strides] = views
    if len(passed) == 1:
        return passed.popitem()[1]
    if not passed and is_likely:
        return _as_views(values, first)
    raise InputError(
        f"{source}: its pixels do not show which axes of {values.shape} are the views; "
        "give --grid ROWSxCOLUMNS, or store it as (rows, columns, height, width, channels)"
    )


def _fits(shape: tuple[int, ...], order: str) -> bool:
    """A side that could be channels is not a view's. The documented order may be one pixel high."""
    rows, columns, height, width, channels = shape_as_views(shape, order)
    least_height = 0 if order in _DOCUMENTED else _MOST_CHANNELS
    is_one_picture = rows * columns == 1 and order not in _DOCUMENTED
    has_room = channels <= _MOST_CHANNELS < width and height > least_height
    return has_room and min(shape) > 0 and not is_one_picture


def _has_grid(shape: tuple[int, ...], order: str, grid: Grid) -> bool:
    rows, columns = shape_as_views(shape, order)[:2]
    return columns == grid[0] * grid[1] if "n" in order else (rows, columns) == grid


def _pixels(shape: tuple[int, ...], order: str) -> int:
    height, width = shape_as_views(shape, order)[2:4]
    return height * width


def _is_usual(shape: tuple[int, ...], order: str) -> bool:
    as_views = shape_as_views(shape, order)
    if order.lstrip("b").startswith("hw"):  # Slices across a stack of views move evenly too.
        return max(as_views[:2]) <= min(as_views[2:4])
    return max(as_views[:2]) <= _LONGEST_USUAL_ROW or _has_larger_views_than_grid(as_views)


def _is_likely(shape: tuple[int, ...]) -> bool:
    """Whether a shape in the documented order is believed where the pixels tell nothing."""
    rows, columns, _, _, channels = shape
    could_be_a_stack = channels == 1 and columns <= _MOST_CHANNELS and rows > 2 * columns
    return _has_larger_views_than_grid(shape) and not could_be_a_stack


def _has_larger_views_than_grid(shape: tuple[int, ...]) -> bool:
    rows, columns, height, width, _ = shape
    return rows * columns <= height * width


def _as_views(values: np.ndarray, order: str) -> np.ndarray:
    letters = order.replace("n", "v")
    moved = values.transpose([letters.index(letter) for letter in "buvhwc" if letter in letters])
    return moved.reshape(shape_as_views(values.shape, order))


def _passes(views: np.ndarray, channels_may_be_views: bool) -> bool:
    """Whether both axes of the grid move the scene, and the channels do not."""
    motion = camera_motion(views)
    if not (motion and motion.moves_along_every_line):
        return False
    return not channels_may_be_views or channels_are_aligned(views, motion)
