"""Plain HDF5."""

from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np

from lfsr_cli.io.formats import mat
from lfsr_cli.io.formats.common import array, hdf5
from lfsr_cli.lightfield import LightField


def variables(path: Path) -> AbstractContextManager[array.Variables]:
    # The content counts: an older MATLAB file under this suffix is read too.
    return hdf5.variables(path, is_mat=False) if hdf5.is_hdf5(path) else mat.variables(path)


def write(path: Path, field: LightField) -> None:
    with hdf5.creating(path) as file:
        stored = file.create_dataset(array.VARIABLE, field.views.shape, field.views.dtype)
        for place in np.ndindex(field.grid):
            stored[place] = field.views[place]
        hdf5.write_marks(stored, field)
