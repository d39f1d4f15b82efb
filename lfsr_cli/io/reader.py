"""Reading a light field in any form."""

import base64
import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import arrays, decode, detect, folder, limits, mosaic
from lfsr_cli.io.output import record
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.io.selection import Selection
from lfsr_cli.lightfield import LightField, Storage

LAYOUTS = ("views", "lenslet", "tiled")
_LYTRO_START = b"\x89LFP\r\n\x1a\n"
_QUILT = re.compile(r"_qs\d+x\d+a\d", re.IGNORECASE)


@dataclass(frozen=True)
class ReadOptions:
    layout: Layout | None = None
    grid: tuple[int, int] | None = None
    selection: Selection = Selection()  # noqa: RUF009 (it is frozen)

    def read(self, path: Path) -> LightField:
        return read_scene(path, self.layout, self.grid, self.selection)


def read(
    path: str | PathLike[str],
    *,
    layout: str | None = None,
    grid: tuple[int, int] | None = None,
    views: int | None = None,
    crop: tuple[int, int, int, int] | None = None,
) -> LightField:
    """Read a folder of views, a mosaic, or a .mat, .h5 or .npy file, at its full bit depth.

    `layout` and `grid` (rows, columns) settle what the names and pixels leave open. `views` keeps
    the central views, that many on a side, and `crop` (x, y, width, height) a region of each.
    The views come in the order in which they were stored.
    """
    if layout not in (None, *LAYOUTS):
        raise InputError(f"unknown layout {layout!r}; choose from {', '.join(LAYOUTS)}")
    scenes = find_scenes(Path(path), layout)
    if len(scenes) > 1:
        raise InputError(f"{path}: holds {len(scenes)} inputs, such as {scenes[0]}; name one")
    return read_scene(scenes[0], layout, grid, Selection(views, crop))


def read_scene(
    path: Path, layout: str | None, grid: tuple[int, int] | None, selection: Selection
) -> LightField:
    """Read one of the paths that `find_scenes` gives."""
    if grid:
        if min(grid) < 1:
            raise InputError(f"{path}: a grid has one row and one column at least")
        limits.check_views(path, grid[0] * grid[1])
    try:
        notes = _notes(path)
        if path.is_dir():
            field = folder.read_folder(path, grid, selection, notes.get("names", []))
        else:
            field = selection.apply(path, _read_file(path, layout, grid, notes))
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}; check the path") from None
    if field.is_float and not np.isfinite([field.views.min(), field.views.max()]).all():
        raise InputError(f"{path}: holds NaN or infinite values; replace them")
    if field.is_float and field.views.max() > 2:
        raise InputError(
            f"{path}: its floats reach {field.views.max():g}, so white is unknown; "
            "scale them to 0..1"
        )
    icc = field.storage.icc or base64.b64decode(notes.get("icc", "")) or None
    return replace(field, storage=replace(field.storage, icc=icc, ppm_peak=notes.get("ppm_peak")))


def source_files(path: Path) -> list[Path]:
    """The files that reading this scene takes its pixels from."""
    return folder.view_family(path).files if path.is_dir() else [path]


def _notes(path: Path) -> dict[str, Any]:
    """What the record of one of our own results adds to its files."""
    found = record.load(path)
    if found is None:
        return {}
    if not path.is_dir():
        return found.form if found.vouches_for(path) else {}
    if not found.complete:
        raise InputError(f"{path}: writing this result was interrupted; make it again")
    return found.form


def _read_file(
    path: Path, layout: str | None, grid: tuple[int, int] | None, notes: dict[str, Any]
) -> LightField:
    with path.open("rb") as file:
        if file.read(len(_LYTRO_START)) == _LYTRO_START:
            raise InputError(
                f"{path}: a Lytro container holds no views; decode the capture with LFToolbox, "
                "plenopticam or Lytro Power Tools, and give their output"
            )
    if path.suffix.lower() in arrays.SUFFIXES:
        return arrays.read_array(path, grid)
    if layout == "views":
        raise InputError(f"{path}: --layout views takes the folder, not one of its files")
    if _QUILT.search(path.name):
        raise detect.quilt_error(path)
    header = decode.read_header(path)
    limits.check_memory(path, 3 * header.height * header.width * header.channels * header.itemsize)
    image = decode.read_pixels(header)
    if not layout and not grid and "grid" in notes:
        layout, grid = notes["layout"], tuple(notes["grid"])
    layout, grid = detect.find_form(path, image, layout, grid, header.format == "jpg")
    form = Storage(Layout(layout), header.format, icc=header.icc)
    return LightField(mosaic.split(path, image, layout, grid), header.peak, storage=form)
