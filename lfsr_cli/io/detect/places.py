"""Putting a family of files in a grid or in order, by the numbers in their names."""

from itertools import pairwise
from math import gcd
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.detect.names import Family


def by_row_and_column(folder: Path, family: Family) -> np.ndarray:
    """The files as [rows, columns], from the two numbers in their names that span a grid."""
    places = _grid_numbers(folder, family)
    rows, columns = _evenly_spaced(places[:, 0]), _evenly_spaced(places[:, 1])
    limits.check_views(folder, _length(rows) * _length(columns))
    file_at = dict(zip(map(tuple, places), family.files, strict=True))
    if missing := [(r, c) for r in rows for c in columns if (r, c) not in file_at]:
        row, column = missing[0]
        more = f" and {len(missing) - 1} more are" if len(missing) > 1 else " is"
        raise InputError(
            f"{folder}: the view at row {row}, column {column}{more} missing "
            f"from this {len(rows)}x{len(columns)} grid; put the files back"
        )
    return np.array([[file_at[r, c] for c in columns] for r in rows])


def _grid_numbers(folder: Path, family: Family) -> np.ndarray:
    """Each file's row and column, [files, 2].

    They are the neighbouring numbers that tell all the files apart with the smallest grid.
    """

    def tells_files_apart(slots: tuple[int, int]) -> bool:
        pairs = {tuple(pair) for pair in family.numbers[:, slots]}
        return len(pairs) == len(family.files)

    def grid_size(slots: tuple[int, int]) -> int:
        return family.count_values(slots[0]) * family.count_values(slots[1])

    candidates = [slots for slots in pairwise(family.varying_slots) if tells_files_apart(slots)]
    if not candidates:
        raise InputError(
            f"{folder}: several files name the same view; keep one light field in each folder"
        )
    first, second = min(reversed(candidates), key=grid_size)  # In a tie, the later numbers win.
    return family.numbers[:, [second, first] if family.is_column_first else [first, second]]


def in_running_order(folder: Path, family: Family) -> tuple[list[Path], int | None]:
    """The files in order, and the length of a row if the numbers show it."""
    numbers = family.numbers[:, family.varying_slots[0]]
    order = np.argsort(numbers)
    files, numbers = [family.files[index] for index in order], numbers[order]
    if len(family.varying_slots) > 1:  # The others are timestamps or the like.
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


def _row_length(numbers: np.ndarray) -> int | None:
    """The length of a row, if sorted numbers skip evenly between rows.

    They do that in a part of a larger grid, such as the central 5x5 of a numbered 9x9.
    """
    run_starts = np.flatnonzero(np.diff(numbers) > 1) + 1
    runs = np.split(numbers, run_starts)
    lengths = {len(run) for run in runs}
    jumps = {later[0] - earlier[-1] for earlier, later in pairwise(runs)}
    if len(lengths) != 1 or len(jumps) != 1:
        return None
    length, jump = lengths.pop(), jumps.pop()
    return length if length > 1 and jump > 2 else None  # A jump of 2 is one missing view.


def _evenly_spaced(numbers: np.ndarray) -> range:
    """The shortest range that holds all of `numbers`."""
    least = min(numbers)
    step = gcd(*(number - least for number in numbers))
    return range(least, max(numbers) + 1, step)


def _length(numbers: range) -> int:
    """`len`, which would overflow on a name with a huge number."""
    return (numbers[-1] - numbers[0]) // numbers.step + 1
