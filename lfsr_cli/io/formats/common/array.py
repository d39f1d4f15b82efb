"""What an array format's module gives when it reads: variables that are not loaded yet."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

VARIABLE = "LF"
"""The name that a light field is looked for, and written, under."""


@dataclass(frozen=True)
class Marks:
    """What lfsr notes with an array that it writes."""

    peak: int
    """White of the integers that it came from, or 0."""
    is_luma: bool
    grey_as_rgb: bool
    """Whether the three colours are copies of one grey."""


@dataclass(frozen=True)
class Variable:
    """An array in a file. Its axes are in the order in which the program that saved it had them."""

    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]
    marks: Marks | None = None
    is_elsewhere: bool = False
    """Whether it is a link, or is kept in another file. Such a variable is never loaded."""


Variables = dict[str, Variable]
"""By name. A field of a struct, or an array in a group, is called `outer/inner`."""
