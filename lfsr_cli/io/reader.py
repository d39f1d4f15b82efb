"""Reading a light field in any form."""

import base64
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from lfsr_cli.arguments import checked
from lfsr_cli.choices import INPUT_LAYOUTS, Layout, Levels
from lfsr_cli.errors import InputError
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.io import arrays, contents, folder, formats, limits, picture, values
from lfsr_cli.io.output import record
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.io.selection import Selection
from lfsr_cli.io.sensor import lytro_files
from lfsr_cli.io.sensor.decoding import decode
from lfsr_cli.io.sensor.reading import CalibrationFiles, load
from lfsr_cli.lightfield import LightField


@dataclass(frozen=True)
class ReadOptions:
    """What the user says of an input, and which part of it they want."""

    layout: Layout | None = None
    grid: tuple[int, int] | None = None
    selection: Selection = Selection()  # noqa: RUF009 (it is frozen)
    levels: Levels | None = None
    calibration: CalibrationFiles = CalibrationFiles()  # noqa: RUF009
    any_range: bool = False
    """Whether floats far above 1 are taken. Scores, training and pictures need to know white."""

    def __post_init__(self) -> None:
        if not self.calibration.paths:
            return
        if self.layout not in (None, Layout.SENSOR):
            raise InputError(
                f"--white and --dark are for sensor images, not --layout {self.layout}"
            )
        object.__setattr__(self, "layout", Layout.SENSOR)

    @classmethod
    def checked(
        cls,
        layout: str | None,
        grid: tuple[int, int] | None,
        views: int | None,
        crop: tuple[int, int, int, int] | None,
        levels: str | None,
        white: str | PathLike[str] | None,
        dark: str | PathLike[str] | None,
    ) -> "ReadOptions":
        """The options from what a caller of the Python API gave."""
        if layout not in (None, *INPUT_LAYOUTS):
            raise InputError(f"unknown layout {layout!r}; choose from {', '.join(INPUT_LAYOUTS)}")
        if levels not in (None, *Levels):
            raise InputError(f"unknown levels {levels!r}; choose {' or '.join(Levels)}")
        return cls(
            Layout(layout) if layout else None,
            (int(grid[0]), int(grid[1])) if grid else None,
            Selection(views, crop),
            Levels(levels) if levels else None,
            CalibrationFiles(Path(white) if white else None, Path(dark) if dark else None),
        )

    def describe(self) -> dict[str, Any]:
        """What shapes the pixels that are read, for a record or a checkpoint."""
        return {
            "layout": self.layout,
            "grid": self.grid,
            "levels": self.levels,
            "views": self.selection.views,
            "crop": self.selection.crop,
            **self.calibration.digests,
        }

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
                field = self.selection.apply(path, self._read_file(path, notes))
        except OSError as error:
            raise InputError(
                f"{error.filename or path}: {error.strerror}; check the path"
            ) from None
        if field.is_float:
            values.check_floats(path, field.views, self.any_range)
        field = values.with_levels(field, self.levels)
        if "lattice" in notes:
            x, y = (self.selection.crop or (0, 0))[:2]
            field = replace(field, lattice=Lattice(**notes["lattice"]).cropped(y, x))
        icc = field.storage.icc or base64.b64decode(notes.get("icc", "")) or None
        storage = replace(field.storage, icc=icc, ppm_peak=notes.get("ppm_peak"))
        return replace(field, storage=storage)

    def _read_file(self, path: Path, notes: dict[str, Any]) -> LightField:
        layout, grid, views = self.layout, self.grid, self.selection.views
        if layout == Layout.SENSOR or lytro_files.is_lytro(path):
            return decode(load(path), self.calibration.measured, grid, views)
        recorded_grid = tuple(notes["grid"]) if "grid" in notes else None
        if formats.named_as_array(path):
            return arrays.read_array(path, grid or recorded_grid)
        if not layout and not grid and recorded_grid:
            layout, grid = Layout(notes["layout"]), recorded_grid
        return picture.read_picture(path, layout, grid, views)


@checked()
def read(
    path: str | PathLike[str],
    *,
    layout: str | None = None,
    grid: tuple[int, int] | None = None,
    views: int | None = None,
    crop: tuple[int, int, int, int] | None = None,
    levels: str | None = None,
    white: str | PathLike[str] | None = None,
    dark: str | PathLike[str] | None = None,
) -> LightField:
    """Read a folder of views, a mosaic, a TIFF stack, an array or a sensor image, at full depth.

    `layout` and `grid` (rows, columns) settle what the names and pixels leave open. `views` keeps
    the central views, that many on a side, and `crop` (x, y, width, height) a region of each.
    `levels` says whether grey is "full" range or "studio" luma. `white` and `dark` are a sensor's
    captures of an evenly lit surface and of no light.
    The views come in the order in which they were stored.
    """
    options = ReadOptions.checked(layout, grid, views, crop, levels, white, dark)
    return read_one(Path(path), replace(options, any_range=True))


def read_one(path: Path, options: ReadOptions) -> LightField:
    """The light field at a path that the user gave. A folder of several is refused."""
    scenes = options.calibration.captures(find_scenes(path, options.layout))
    if len(scenes) > 1:
        raise InputError(f"{path}: holds {len(scenes)} inputs, such as {scenes[0]}; name one")
    return options.read(scenes[0])


def source_files(path: Path) -> list[Path]:
    """The files that reading this scene takes its pixels and its grid from."""
    if not path.is_dir():
        metadata = lytro_files.metadata_beside(path)
        return [path, metadata] if metadata else [path]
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
    if "lattice" in found.notes and not found.vouches_for(path):  # Views may have been resized.
        del found.notes["lattice"]
    return found.notes
