"""Cutting one axis into overlapping pieces whose kept parts cover it exactly once."""

from itertools import pairwise
from math import ceil
from typing import NamedTuple


class Span(NamedTuple):
    read: slice
    """What is processed."""
    keep: slice
    """The part of that which goes into the result."""

    @property
    def inner(self) -> slice:
        """`keep`, counted from the start of `read`."""
        return slice(self.keep.start - self.read.start, self.keep.stop - self.read.start)

    def scaled(self, scale: int) -> "Span":
        return Span(*(slice(part.start * scale, part.stop * scale) for part in self))


def padded_spans(part: slice, size: int, longest: int, margin: int, alignment: int) -> list[Span]:
    """Near-equal pieces of `part`, each keeping up to `longest` and reading a margin more.

    Cuts fall on multiples of `alignment`, and nothing is read beyond 0 or `size`.
    """
    units = ceil((part.stop - part.start) / alignment)
    count = ceil(units / max(longest // alignment, 1))
    cuts = [part.start + ceil(units * i / count) * alignment for i in range(count)] + [part.stop]
    return [
        Span(slice(max(start - margin, 0), min(stop + margin, size)), slice(start, stop))
        for start, stop in pairwise(cuts)
    ]


def sliding_spans(size: int, length: int, margin: int) -> list[Span]:
    """The fewest evenly spread pieces that each read `length` and discard `margin` or more."""
    if size <= length:
        return [Span(slice(0, size), slice(0, size))]
    steps = ceil((size - length) / (length - 2 * margin))
    starts = [(size - length) * i // steps for i in range(steps + 1)]
    cuts = [0, *((a + length + b) // 2 for a, b in pairwise(starts)), size]
    return [
        Span(slice(start, start + length), slice(*keep))
        for start, keep in zip(starts, pairwise(cuts), strict=True)
    ]
