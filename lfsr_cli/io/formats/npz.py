"""numpy's .npz: a zip file of .npy files."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import ZipFile

from lfsr_cli.io.formats import npy
from lfsr_cli.io.formats.common import array
from lfsr_cli.lightfield import LightField


@contextmanager
def variables(path: Path) -> Iterator[array.Variables]:
    with ZipFile(path) as archive:
        yield {
            name.removesuffix(".npy"): npy.variable(partial(archive.open, name))
            for name in archive.namelist()
            if name.endswith(".npy")
        }


def write(path: Path, field: LightField) -> None:
    name = f"{array.VARIABLE}.npy"
    with ZipFile(path, "w") as archive, archive.open(name, "w", force_zip64=True) as file:
        npy.write_to(file, field)
