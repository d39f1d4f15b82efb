"""Reading the numbers in file names: signed, as `v-2` and `cam_+1`, or with a decimal point."""

import re
from fractions import Fraction
from itertools import pairwise

import numpy as np

NUMBER = re.compile(r"(?P<signs>[-+\N{MINUS SIGN}]*)(?P<whole>[0-9]+)(?:\.(?P<decimals>[0-9]+))?")
_SEPARATORS = ("", "_", " ", "(", ",", "=")

Slot = list[re.Match[str]]
"""The first number of each name, or the second, and so on."""


def pattern_of(stem: str) -> str:
    """A name with `/`, which no name holds, for each number."""
    return NUMBER.sub("/", stem)


def indices_in(stems: list[str]) -> np.ndarray:
    """Whole numbers that place each of these names of one pattern, [names, slots].

    Decimal numbers, such as a camera's coordinates, count only if the others do not tell the names
    apart. The numbers stay Python's own, which cannot overflow.
    """
    slots = [list(slot) for slot in zip(*map(NUMBER.finditer, stems), strict=True)]
    whole = [_steps(slot) for slot in slots if not _is_decimal(slot)]
    if len(set(zip(*whole, strict=True))) == len(set(stems)):
        return np.array(whole, object).T
    columns = [column for slot in slots for column in _dotted_indices(slot) or [_steps(slot)]]
    return np.array(columns, object).T


def _is_decimal(slot: Slot) -> bool:
    return any(number["decimals"] for number in slot)


def _steps(slot: Slot) -> list[int]:
    """Whole numbers as they are; decimal ones in units of the least gap between them."""
    signs = _signs(slot)
    if not _is_decimal(slot):
        return [sign * int(number["whole"]) for sign, number in zip(signs, slot, strict=True)]
    sizes = (Fraction(f"{number['whole']}.{number['decimals'] or 0}") for number in slot)
    values = [sign * size for sign, size in zip(signs, sizes, strict=True)]
    ordered = sorted(set(values))
    gaps = [later - earlier for earlier, later in pairwise(ordered)]
    least = min(gaps, default=1)
    steps = np.cumsum([0, *(round(gap / least) for gap in gaps)], dtype=object)
    step_of = dict(zip(ordered, steps, strict=True))
    return [step_of[value] for value in values]


def _signs(slot: Slot) -> list[int]:
    """A hyphen that every name has is a separator, unless it follows one."""
    hyphens = [len(number["signs"].replace("+", "")) for number in slot]
    first = slot[0]
    follows_a_separator = first.string[: first.start()][-1:] in _SEPARATORS
    separators = 0 if follows_a_separator and max(hyphens) == 1 else min(hyphens)
    return [-1 if count > separators else 1 for count in hyphens]


def _dotted_indices(slot: Slot) -> list[list[int]] | None:
    """Two columns, if the point only parts two indices, as in `view.2.3`."""
    if not all(number["decimals"] for number in slot) or -1 in _signs(slot):
        return None
    before, after = ([int(number[part]) for number in slot] for part in ("whole", "decimals"))
    counts_by_one = max(after) - min(after) + 1 == len(set(after))
    fills_a_grid = len(set(zip(before, after, strict=True))) == len(set(before)) * len(set(after))
    return [before, after] if counts_by_one and fills_a_grid else None
