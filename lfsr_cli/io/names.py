"""Finding the views among a folder's files, and their places, from the names alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import gcd, prod
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.io import limits
from lfsr_cli.io.decode import SUFFIXES

# Stanford's gantry views end with the camera's coordinates.
_COORDINATES = re.compile(r"(_-?\d+\.\d+){2}_?$")
# A hyphen is a minus sign only where it cannot be a separator.
_NUMBER = re.compile(r"(?:(?<![^_ (,=])-)?[0-9]+")
_BY_PRODUCT = re.compile(
    r"(?<![a-z])(depth|disp|disparity|mask|objectids|normal|preview|thumb|thumbnail)(map)?s?(?![a-z])"
)
_COLUMN_FIRST = re.compile(r"[0-9]{3}_[0-9]{3}")


def is_by_product(path: Path) -> bool:
    """Whether the name is that of a depth map, a mask or a preview."""
    return bool(_BY_PRODUCT.search(path.stem.casefold()))


@dataclass(frozen=True)
class Family:
    """Files whose names differ only in their numbers."""

    files: list[Path]
    numbers: np.ndarray
    """[files, the numbers in each name]."""

    @property
    def varying(self) -> list[int]:
        return [i for i, column in enumerate(self.numbers.T) if len(set(column)) > 1]

    @property
    def is_running(self) -> bool:
        """Whether the names hold one running number, rather than a row and a column."""
        counts = [len(set(self.numbers[:, i])) for i in self.varying]
        return all(count == len(self.files) for count in counts)

    @property
    def counts_rows(self) -> bool:
        """Whether a running number is the row of names that end in a row and a column."""
        last = self.numbers.shape[1] - 1
        return self.varying == [last if self.is_column_first else last - 1]

    @property
    def is_column_first(self) -> bool:
        return all(_COLUMN_FIRST.fullmatch(path.stem) for path in self.files)


def families(images: Iterable[Path]) -> list[Family]:
    """The groups of two or more images that could be views, the likeliest first."""
    groups = defaultdict(list)
    for path in sorted(images):
        stem = _COORDINATES.sub("", path.stem.casefold())
        numbers = [int(number) for number in _NUMBER.findall(stem)]
        groups[_NUMBER.sub("#", stem), SUFFIXES[path.suffix.lower()]].append((path, numbers))
    found = [
        Family([path for path, _ in group], np.array([numbers for _, numbers in group], object))
        for group in groups.values()
        if len(group) > 1 and group[0][1]
    ]
    largest = max((len(family.files) for family in found), default=0)
    # A scene may be called "mask": by-products give way only to a family of their own size.
    views = [f for f in found if not is_by_product(f.files[0]) and 2 * len(f.files) > largest]
    return sorted(views or found, key=lambda family: -len(family.files))


def place_by_position(folder: Path, family: Family) -> np.ndarray:
    """The files as [rows, columns], from the two numbers in their names that span a grid."""
    count = len(family.files)
    candidates = []
    for first, second in pairwise(family.varying):
        pairs = family.numbers[:, [first, second]]
        if len(set(map(tuple, pairs))) == count:
            candidates.append((len(set(pairs[:, 0])) * len(set(pairs[:, 1])), -first, pairs))
    if not candidates:
        raise InputError(
            f"{folder}: several files name the same view; keep one light field in each folder"
        )
    pairs = min(candidates, key=lambda candidate: candidate[:2])[2]
    if family.is_column_first:
        pairs = pairs[:, ::-1]
    rows, columns = _evenly_spaced(pairs[:, 0]), _evenly_spaced(pairs[:, 1])
    limits.check_views(folder, prod((n[-1] - n[0]) // n.step + 1 for n in (rows, columns)))
    files = dict(zip(map(tuple, pairs), family.files, strict=True))
    if missing := [(r, c) for r in rows for c in columns if (r, c) not in files]:
        more = f" and {len(missing) - 1} more are" if len(missing) > 1 else " is"
        raise InputError(
            f"{folder}: the view at row {missing[0][0]}, column {missing[0][1]}{more} missing "
            f"from this {len(rows)}x{len(columns)} grid; put the files back"
        )
    return np.array([[files[r, c] for c in columns] for r in rows])


def in_running_order(folder: Path, family: Family) -> tuple[list[Path], int | None]:
    """The files in order, and the length of a row if the numbers skip between rows.

    They do that in a part of a larger grid, such as the central 5x5 of a numbered 9x9.
    """
    numbers = family.numbers[:, family.varying[0]]
    files = [family.files[i] for i in np.argsort(numbers)]
    if len(family.varying) > 1:  # The others are timestamps or the like.
        return files, None
    numbers = np.sort(numbers)
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    gaps = {later[0] - earlier[-1] for earlier, later in pairwise(runs)}
    if len(gaps) == 1 and min(gaps) > 2 and {len(run) for run in runs} == {len(runs[0])} != {1}:
        return files, len(runs[0])
    expected = _evenly_spaced(numbers)
    if expected[len(numbers) :]:
        gap = next(i for i, number in enumerate(numbers) if number != expected[i])
        raise InputError(
            f"{folder}: view {expected[gap]} is missing, between {files[gap - 1].name} and "
            f"{files[gap].name}; put it back, or move out files that are not views"
        )
    return files, None


def _evenly_spaced(numbers: Sequence[int] | np.ndarray) -> range:
    least = min(numbers)
    return range(least, max(numbers) + 1, gcd(*(number - least for number in numbers)))


def default_names(grid: tuple[int, int], suffix: str, ntire: bool = False) -> np.ndarray:
    pattern = "View_{}_{}{}" if ntire else "view_{:02}_{:02}{}"
    return np.array(
        [[pattern.format(r, c, suffix) for c in range(grid[1])] for r in range(grid[0])], object
    )
