"""numpy's .npy."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO

import numpy as np

from lfsr_cli.io.formats.common import array
from lfsr_cli.lightfield import LightField


def variables(path: Path) -> AbstractContextManager[array.Variables]:
    return nullcontext({array.VARIABLE: variable(lambda: path.open("rb"))})


def variable(open_file: Callable[[], IO[bytes]]) -> array.Variable:
    """The array in a .npy file, wherever that lies."""

    def load() -> np.ndarray:
        with open_file() as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    with open_file() as file:
        if np.lib.format.read_magic(file) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    return array.Variable(shape, dtype, load)


def write(path: Path, field: LightField) -> None:
    with path.open("wb") as file:
        write_to(file, field)


def write_to(file: IO[bytes], field: LightField) -> None:
    """Write a view at a time, so that no second copy of them all is made."""
    header = {"descr": field.views.dtype.str, "fortran_order": False, "shape": field.views.shape}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(view.tobytes() for row in field.views for view in row)
