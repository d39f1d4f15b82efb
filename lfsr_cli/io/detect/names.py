"""Finding the views among a folder's images, from their names alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.io import formats
from lfsr_cli.io.detect import numbers

_BY_PRODUCT = re.compile(
    r"(?<![a-z])(depth|disp|disparity|mask|objectids|normal|preview|thumb|thumbnail)(?:map)?s?"
    r"(?![a-z])"
)
_THUMBNAIL_WORDS = {"preview", "thumb", "thumbnail"}
# JPEG Pleno's and EPFL's names.
_COLUMN_FIRST = re.compile(r"[0-9]{3}_[0-9]{3}")
_LAST_USUAL_COLUMN = 17


def by_product_words(name: str) -> set[str]:
    """The words in a name that suggest a depth map, a mask or a preview."""
    return set(_BY_PRODUCT.findall(name.casefold()))


def is_by_product(path: Path) -> bool:
    """Whether the name suggests one. A scene can have such a name too."""
    return bool(by_product_words(path.stem))


def is_thumbnail(path: Path) -> bool:
    return bool(by_product_words(path.stem) & _THUMBNAIL_WORDS)


def stem_of(path: Path) -> str:
    """The part of a name that says which view it is. Stanford's end with `_` at times."""
    return path.stem.casefold().rstrip("_")


@dataclass(frozen=True)
class Family:
    """Files whose names differ only in their numbers and their suffixes."""

    files: list[Path]
    numbers: np.ndarray
    """[files, slots]: the first number in each name, the second, and so on."""

    @property
    def pattern(self) -> str:
        return numbers.pattern_of(stem_of(self.files[0]))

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
        if self.is_column_first:
            return self.varying_slots == [last_slot]
        ends_in_a_column = abs(self.numbers[0, last_slot]) <= _LAST_USUAL_COLUMN
        return self.varying_slots == [last_slot - 1] and ends_in_a_column

    @property
    def is_column_first(self) -> bool:
        return all(_COLUMN_FIRST.fullmatch(path.stem) for path in self.files)


def families(images: Iterable[Path]) -> list[Family]:
    """The groups of two or more images that could be views, the likeliest first."""
    found = sorted(_group_by_pattern(images), key=lambda family: len(family.files), reverse=True)
    if not found:
        return []
    # A scene may be called "mask": by-products give way only to a family of about their own size.
    large = [family for family in found if 2 * len(family.files) > len(found[0].files)]
    likeliest = min(large, key=lambda family: len(by_product_words(family.pattern)))
    return [likeliest, *(family for family in found if family is not likeliest)]


def _group_by_pattern(images: Iterable[Path]) -> list[Family]:
    """A family for each pattern, such as `view_#_#`, that several of the images have."""
    groups = defaultdict(list)
    for path in sorted(images):
        groups[numbers.pattern_of(stem_of(path))].append(path)
    numbered = (_less_stray_copies(files) for pattern, files in groups.items() if "/" in pattern)
    return [
        Family(files, numbers.indices_in([stem_of(path) for path in files]))
        for files in numbered
        if len(files) > 1
    ]


def _less_stray_copies(files: list[Path]) -> list[Path]:
    """Leave out a few views' copies in another format. Many copies are a second set, and stay."""
    format_of = {path: formats.by_suffix(path.suffix) for path in files}
    [(usual, count)] = Counter(format_of.values()).most_common(1)
    originals = {stem_of(path) for path in files if format_of[path] is usual}
    copies = {path for path in files if format_of[path] is not usual and stem_of(path) in originals}
    return [path for path in files if path not in copies] if 2 * len(copies) <= count else files
