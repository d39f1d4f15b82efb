"""Reading a light field in any form."""

import base64
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from lfsr_cli.arguments import checked
from lfsr_cli.choices import IMAGE_LAYOUTS, Layout, Levels
from lfsr_cli.errors import InputError
from lfsr_cli.io import arrays, contents, folder, formats, limits, picture, values
from lfsr_cli.io.output import record
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.io.selection import Selection
from lfsr_cli.lightfield import LightField

_LYTRO_START = b"\x89LFP\r\n\x1a\n"


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of an input, and which part of it they want."""

    layout: Layout | None = None
    grid: tuple[int, int] | None = None
    selection: Selection = Selection()  # noqa: RUF009 (it is frozen)
    levels: Levels | None = None
    any_range: bool = False
    """Whether floats far above 1 are taken. Scores, training and pictures need to know white."""

    @classmethod
    def checked(
        cls,
        layout: str | None,
        grid: tuple[int, int] | None,
        views: int | None,
        crop: tuple[int, int, int, int] | None,
        levels: str | None = None,
    ) -> "ReadOptions":
        """The options from what a caller of the Python API gave."""
        if layout not in (None, *IMAGE_LAYOUTS):
            raise InputError(f"unknown layout {layout!r}; choose from {', '.join(IMAGE_LAYOUTS)}")
        if levels not in (None, *Levels):
            raise InputError(f"unknown levels {levels!r}; choose {' or '.join(Levels)}")
        size = (int(grid[0]), int(grid[1])) if grid else None
        selection = Selection(views, crop)
        return cls(
            Layout(layout) if layout else None, size, selection, Levels(levels) if levels else None
        )

    def read(self, path: Path) -> LightField:
        """Read one of the paths that `find_scenes` gives."""
        if self.grid:
            if min(self.grid) < 1:
                raise InputError(f"{path}: a grid has one row and one column at least")
            limits.check_views(path, self.grid[0] * self.grid[1])
        try:
            notes = _notes(path)
            if path.is_dir():
                field = folder.read_folder(path, self.grid, self.selection, notes.get("names", []))
            else:
                field = self.selection.apply(path, _read_file(path, self.layout, self.grid, notes))
        except OSError as error:
            raise InputError(
                f"{error.filename or path}: {error.strerror}; check the path"
            ) from None
        if field.is_float:
            values.check_floats(path, field.views, self.any_range)
        field = values.with_levels(field, self.levels)
        icc = field.storage.icc or base64.b64decode(notes.get("icc", "")) or None
        storage = replace(field.storage, icc=icc, ppm_peak=notes.get("ppm_peak"))
        return replace(field, storage=storage)


@checked()
def read(
    path: str | PathLike[str],
    *,
    layout: str | None = None,
    grid: tuple[int, int] | None = None,
    views: int | None = None,
    crop: tuple[int, int, int, int] | None = None,
    levels: str | None = None,
) -> LightField:
    """Read a folder of views, a mosaic, a TIFF stack or an array file, at its full bit depth.

    `layout` and `grid` (rows, columns) settle what the names and pixels leave open. `views` keeps
    the central views, that many on a side, and `crop` (x, y, width, height) a region of each.
    `levels` says whether grey is "full" range or "studio" luma.
    The views come in the order in which they were stored.
    """
    options = ReadOptions.checked(layout, grid, views, crop, levels)
    return read_one(Path(path), replace(options, any_range=True))


def read_one(path: Path, options: ReadOptions) -> LightField:
    """The light field at a path that the user gave. A folder of several is refused."""
    scenes = find_scenes(path, options.layout)
    if len(scenes) > 1:
        raise InputError(f"{path}: holds {len(scenes)} inputs, such as {scenes[0]}; name one")
    return options.read(scenes[0])


def source_files(path: Path) -> list[Path]:
    """The files that reading this scene takes its pixels and its grid from."""
    if not path.is_dir():
        return [path]
    parameters = contents.parameters_file(path)
    return contents.view_family(path).files + ([parameters] if parameters else [])


def _notes(path: Path) -> dict[str, Any]:
    """What the record of one of our own results adds to its files."""
    found = record.load(path)
    if found is None:
        return {}
    if not path.is_dir():
        return found.notes if found.vouches_for(path) else {}
    if not found.complete:
        raise InputError(f"{path}: writing this result was interrupted; make it again")
    return found.notes


def _read_file(
    path: Path, layout: Layout | None, grid: tuple[int, int] | None, notes: dict[str, Any]
) -> LightField:
    with path.open("rb") as file:
        if file.read(len(_LYTRO_START)) == _LYTRO_START:
            raise InputError(
                f"{path}: a Lytro container holds no views; decode the capture with LFToolbox, "
                "plenopticam or Lytro Power Tools, and give their output"
            )
    if formats.named_as_array(path):
        return arrays.read_array(path, grid or (tuple(notes["grid"]) if "grid" in notes else None))
    if not layout and not grid and "grid" in notes:
        layout, grid = Layout(notes["layout"]), tuple(notes["grid"])
    return picture.read_picture(path, layout, grid)
