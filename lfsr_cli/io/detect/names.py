"""Finding the views among a folder's images, from their names alone."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.io import formats

# Stanford's gantry views end with the camera's coordinates.
_COORDINATES = re.compile(r"(_-?\d+\.\d+){2}_?$")
# A hyphen is a minus sign only where it cannot be a separator: first, or after one of "_ (,=".
_NUMBER = re.compile(r"(?:(?<![^_ (,=])-)?[0-9]+")
_BY_PRODUCT = re.compile(
    r"(?<![a-z])(depth|disp|disparity|mask|objectids|normal|preview|thumb|thumbnail)(map)?s?(?![a-z])"
)
# JPEG Pleno's and EPFL's names.
_COLUMN_FIRST = re.compile(r"[0-9]{3}_[0-9]{3}")


def is_by_product(path: Path) -> bool:
    """Whether the name is that of a depth map, a mask or a preview."""
    return bool(_BY_PRODUCT.search(path.stem.casefold()))


@dataclass(frozen=True)
class Family:
    """Files whose names differ only in their numbers."""

    files: list[Path]
    numbers: np.ndarray
    """[files, slots]: the first number in each name, the second, and so on."""

    def count_values(self, slot: int) -> int:
        """How many different numbers the names have in one slot."""
        return len(set(self.numbers[:, slot]))

    @property
    def varying_slots(self) -> list[int]:
        return [slot for slot in range(self.numbers.shape[1]) if self.count_values(slot) > 1]

    @property
    def is_running(self) -> bool:
        """Whether the names hold one running number, rather than a row and a column."""
        return all(self.count_values(slot) == len(self.files) for slot in self.varying_slots)

    @property
    def counts_rows(self) -> bool:
        """Whether the names end in a row and a column, and only the row varies."""
        last_slot = self.numbers.shape[1] - 1
        row_slot = last_slot if self.is_column_first else last_slot - 1
        return self.varying_slots == [row_slot]

    @property
    def is_column_first(self) -> bool:
        return all(_COLUMN_FIRST.fullmatch(path.stem) for path in self.files)


def families(images: Iterable[Path]) -> list[Family]:
    """The groups of two or more images that could be views, the likeliest first."""
    found = _group_by_pattern(images)
    largest = max((len(family.files) for family in found), default=0)
    # A scene may be called "mask": by-products give way only to a family of about their own size.
    large = [family for family in found if 2 * len(family.files) > largest]
    views = [family for family in large if not is_by_product(family.files[0])]
    return sorted(views or found, key=lambda family: len(family.files), reverse=True)


def _group_by_pattern(images: Iterable[Path]) -> list[Family]:
    """A family for each pattern, such as `view_#_#` in PNG, that several of the images have."""
    groups: dict[object, dict[Path, list[int]]] = defaultdict(dict)
    for path in sorted(images):
        stem = _COORDINATES.sub("", path.stem.casefold())
        if numbers := [int(number) for number in _NUMBER.findall(stem)]:
            pattern = _NUMBER.sub("#", stem), formats.by_suffix(path.suffix)
            groups[pattern][path] = numbers
    # The numbers stay Python's own, which cannot overflow.
    return [
        Family(list(group), np.array(list(group.values()), object))
        for group in groups.values()
        if len(group) > 1
    ]
