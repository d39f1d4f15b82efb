"""numpy's .npy."""

from pathlib import Path

import numpy as np

from lfsr_cli.io.formats.common import array
from lfsr_cli.lightfield import LightField


def read(path: Path) -> LightField:
    mapped = np.load(path, mmap_mode="r", allow_pickle=False)
    array.check(path, mapped.shape, mapped.dtype)
    return array.to_light_field(path, np.array(mapped), "npy")


def write(path: Path, field: LightField) -> None:
    """Write a view at a time, so that no second copy of them all is made."""
    header = {"descr": field.views.dtype.str, "fortran_order": False, "shape": field.views.shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(view.tobytes() for row in field.views for view in row)
