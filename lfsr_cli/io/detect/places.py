"""Putting a family of files in a grid or in order, by the numbers in their names.

A grid of files is an array [rows, columns] of paths, with None outside a round aperture.
"""

from itertools import combinations, pairwise
from math import gcd
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.detect.names import Family

_SPARSEST_INDEX = 16
"""Numbers that lie this far apart on average, beside others, are timestamps or the like."""


def by_row_and_column(folder: Path, family: Family) -> np.ndarray:
    """The grid of files, from the two numbers in their names that span one."""
    return _at_places(folder, family.files, _grid_numbers(folder, family))


def by_index(folder: Path, family: Family, grid: tuple[int, int]) -> np.ndarray | None:
    """The grid of files whose running numbers count through `grid`, or a part of it, row by row.

    None if they do not: a part that was numbered anew says nothing of its shape.
    """
    files, indices = _in_order(family)
    count = grid[0] * grid[1]
    if len(files) == count:
        return np.array(files).reshape(grid)
    first = 1 if indices[-1] == count else 0
    if indices[0] < first or indices[-1] > count or _span(indices) == len(files):
        return None
    places = np.array([divmod(index - first, grid[1]) for index in indices], object)
    return _at_places(folder, files, places)


def _at_places(folder: Path, files: list[Path], places: np.ndarray) -> np.ndarray:
    """The grid of files that have these rows and columns, [files, 2]."""
    rows, columns = _evenly_spaced(places[:, 0]), _evenly_spaced(places[:, 1])
    limits.check_views(folder, _length(rows) * _length(columns))
    file_at = dict(zip(map(tuple, places), files, strict=True))
    present = np.array([[(row, column) in file_at for column in columns] for row in rows])
    if missing := [(rows[r], columns[c]) for r, c in np.argwhere(_aperture(present) & ~present)]:
        row, column = missing[0]
        more = f" and {len(missing) - 1} more are" if len(missing) > 1 else " is"
        raise InputError(
            f"{folder}: the view at row {row}, column {column}{more} missing "
            f"from this {len(rows)}x{len(columns)} grid; put the files back"
        )
    return np.array([[file_at.get((row, column)) for column in columns] for row in rows], object)


def _aperture(present: np.ndarray) -> np.ndarray:
    """The places that must have a view: the least round, symmetric shape around those present."""
    symmetric = present | present[::-1] | present[:, ::-1] | present[::-1, ::-1]
    after_the_first = np.logical_or.accumulate(np.logical_or.accumulate(symmetric, 0), 1)
    shape = after_the_first & np.flip(after_the_first, 0)
    shape = shape & np.flip(shape, 1)
    return shape if 2 * shape.sum() > shape.size else np.ones_like(present)


def _grid_numbers(folder: Path, family: Family) -> np.ndarray:
    """Each file's row and column, [files, 2].

    They are the two numbers that tell all the files apart with the smallest grid. In a tie, indices
    beat coordinates, which lie further apart; then neighbours win, and then the later numbers.
    """

    def tells_files_apart(slots: tuple[int, int]) -> bool:
        pairs = {tuple(pair) for pair in family.numbers[:, slots]}
        return len(pairs) == len(family.files)

    def unlikeliness(slots: tuple[int, int]) -> tuple[int, ...]:
        first, second = slots
        grid_size = family.count_values(first) * family.count_values(second)
        span = _span(family.numbers[:, first]) + _span(family.numbers[:, second])
        return grid_size, span, second - first, -first

    candidates = list(filter(tells_files_apart, combinations(family.varying_slots, 2)))
    if not candidates:
        raise InputError(
            f"{folder}: several files name the same view; "
            "keep one light field, with one file for each view, in each folder"
        )
    first, second = min(candidates, key=unlikeliness)
    return family.numbers[:, [second, first] if family.is_column_first else [first, second]]


def in_running_order(folder: Path, family: Family) -> tuple[list[Path], int | None]:
    """The files in order, and the length of a row if the numbers show it."""
    files, numbers = _in_order(family)
    if len(family.varying_slots) > 1 and _span(numbers) > _SPARSEST_INDEX * len(files):
        return files, None
    if row_length := _row_length(numbers):
        return files, row_length
    for index, (number, expected) in enumerate(zip(numbers, _evenly_spaced(numbers), strict=False)):
        if number != expected:
            raise InputError(
                f"{folder}: view {expected} is missing, between {files[index - 1].name} and "
                f"{files[index].name}; put it back, or move out files that are not views"
            )
    return files, None


def _in_order(family: Family) -> tuple[list[Path], np.ndarray]:
    """The files and their running numbers. Of several such numbers, the densest is the index."""
    numbers = min((family.numbers[:, slot] for slot in family.varying_slots), key=_span)
    order = np.argsort(numbers)
    return [family.files[index] for index in order], numbers[order]


def _row_length(numbers: np.ndarray) -> int | None:
    """The length of a row, if sorted numbers skip evenly between rows.

    They do that in a part of a larger grid, such as the central 5x5 or the corners of a 9x9.
    """
    step = numbers[1] - numbers[0]
    run_starts = np.flatnonzero(np.diff(numbers) != step) + 1
    runs = np.split(numbers, run_starts)
    lengths = {len(run) for run in runs}
    jumps = {later[0] - earlier[-1] for earlier, later in pairwise(runs)}
    if len(lengths) != 1 or len(jumps) != 1:
        return None
    return lengths.pop() if jumps.pop() > 2 * step else None  # Two steps are one missing view.


def _evenly_spaced(numbers: np.ndarray) -> range:
    """The shortest range that holds all of `numbers`."""
    least = min(numbers)
    step = gcd(*(number - least for number in numbers)) or 1
    return range(least, max(numbers) + 1, step)


def _span(numbers: np.ndarray) -> int:
    return max(numbers) - min(numbers) + 1


def _length(numbers: range) -> int:
    """`len`, which would overflow on a name with a huge number."""
    return (numbers[-1] - numbers[0]) // numbers.step + 1
