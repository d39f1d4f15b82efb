"""Deciding how one result will be stored, and whether it can be, before it is computed."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout, Naming
from lfsr_cli.errors import OutputError
from lfsr_cli.imaging.color import luma_to_grey
from lfsr_cli.io import formats, mosaic
from lfsr_cli.io.formats import ArrayFormat, Format, ImageFormat
from lfsr_cli.io.output.options import View, WriteOptions
from lfsr_cli.lightfield import LightField, Storage, dtype_for, quantize

_USUAL_PEAKS = (1, 255, 65535)
_OVERSHOOT = 0.25
"""Filters take floats this far outside 0..1 at sharp edges. Clipping that loses nothing."""


@dataclass(frozen=True)
class Outline:
    """A light field without its pixels, which may not be computed yet."""

    grid: tuple[int, int]
    height: int
    width: int
    channels: int
    peak: int
    is_float: bool
    storage: Storage
    span: tuple[float, float] = (0, 1)
    """The least and the greatest value of the input, if it is floats."""

    @classmethod
    def of(cls, field: LightField, scale: int = 1) -> "Outline":
        """The outline of `field`, once enlarged by `scale`."""
        size = field.height * scale, field.width * scale
        outline = cls(field.grid, *size, field.channels, field.peak, field.is_float, field.storage)
        if not field.is_float:
            return outline
        least, most = float(field.views.min()), float(field.views.max())
        return replace(outline, span=(least / field.peak, most / field.peak))

    def __str__(self) -> str:
        return _in_words((*self.grid, self.height, self.width), self.peak, self.storage)


@dataclass(frozen=True)
class OutputPlan:
    """A result as it will be on disk."""

    storage: Storage
    shape: tuple[int, ...]
    """[rows, columns, height, width, channels]."""
    peak: int
    place: tuple[int, int] | None = None
    """The row and column of the one view that is written, if not all are."""

    def __str__(self) -> str:
        if self.place:
            row, column = self.place
            height, width = self.image_size
            return f"view {row},{column} of {width}x{height}, {self.storage.format}"
        return _in_words(self.shape, 1 if self._as_floats else self.peak, self.storage)

    @property
    def _as_floats(self) -> bool:
        """Whether the format turns whole numbers into floats with three colours."""
        format = self.format
        has_floats = isinstance(format, ArrayFormat) and format.rgb_floats
        return has_floats and not self.storage.integer_mat

    @property
    def format(self) -> Format:
        return formats.FORMATS[self.storage.format]

    @property
    def stored_grid(self) -> tuple[int, ...]:
        """The rows and columns of views, or of a quilt's tiles."""
        return self.storage.quilt_grid or self.shape[:2]

    @property
    def image_size(self) -> tuple[int, int]:
        """The height and width of each image: of a view, or of the whole mosaic."""
        rows, columns = self.stored_grid
        height, width = self.shape[2:4]
        if self.storage.layout in (Layout.VIEWS, Layout.PAGES):
            return height, width
        return rows * height, columns * width

    @property
    def nbytes(self) -> int:
        """The size on disk before compression."""
        if self._as_floats:
            return prod(self.shape[:4]) * max(self.shape[4], 3) * np.float32().itemsize
        return prod(self.shape) * dtype_for(self.peak).itemsize

    def keeps_luma(self, field: LightField) -> bool:
        """Images and .npy files cannot say that they hold studio luma, so they get grey."""
        can_mark_it = isinstance(self.format, ArrayFormat) and self.format.hdf5
        return field.is_luma and self.peak == 1 and can_mark_it

    def convert(self, field: LightField, pixels: np.ndarray) -> np.ndarray:
        """Any part of `field`'s pixels [..., channels], as they are to be stored."""
        pixels = pixels[..., : self.shape[4]]
        if field.is_luma and not self.keeps_luma(field):
            pixels = luma_to_grey(pixels)
        if self.peak != field.peak:
            exact: np.ndarray = pixels.astype(np.float64 if field.is_float else np.float32)
            return quantize(exact / field.peak, self.peak)
        if field.is_float and isinstance(self.format, ArrayFormat):
            return pixels
        return pixels.astype(dtype_for(self.peak), copy=False)


def _in_words(shape: tuple[int, ...], peak: int, storage: Storage) -> str:
    rows, columns, height, width = shape[:4]
    depth = "float" if peak == 1 else f"{peak.bit_length()}-bit"
    return f"{rows}x{columns} views of {width}x{height}, {depth}, {storage.format} {storage.layout}"


def plan_output(result: Outline, path: Path, options: WriteOptions) -> OutputPlan:
    """How `result` is to be stored at `path`, or an error that says why it cannot be."""
    storage = options.storage_for(result.storage, path)
    format = formats.FORMATS[storage.format]
    if storage.layout == Layout.VIEWS:
        storage = replace(storage, names=_view_names(result, format, options.naming))
    is_quilt = storage.layout == Layout.QUILT
    storage = replace(storage, quilt_grid=_quilt_grid(result, path) if is_quilt else None)
    if not options.bits and result.peak not in _USUAL_PEAKS:
        storage = replace(storage, ppm_peak=result.peak)
    channels = result.channels
    if channels in (2, 4) and (options.for_ntire or not options.alpha):
        channels -= 1
    place = _place_of(options.view, result, path) if options.view else None
    grid = (1, 1) if place else result.grid
    shape = (*grid, result.height, result.width, channels)
    plan = OutputPlan(storage, shape, _stored_peak(result, format, options), place)
    if plan.peak != 1 and not options.bits:
        _check_range(path, format, result.span)
    if isinstance(format, ImageFormat):
        _check_capacity(path, format, plan)
    return plan


def _quilt_grid(result: Outline, path: Path) -> tuple[int, int]:
    """The tiles that the name of `path` states, those that came, or those nearest a square."""
    rows, count = result.grid
    if rows > 1:
        raise OutputError(
            f"{path}: a quilt holds one row of cameras, and these are {rows}x{count}; "
            "give --to tiled"
        )
    named = mosaic.quilt_grid_in(path.name)
    if named and prod(named) != count:
        raise OutputError(f"{path}: its name states {prod(named)} views, not {count}; rename it")
    for grid in (named, result.storage.quilt_grid):
        if grid and prod(grid) == count:
            return grid
    grids = [(count // columns, columns) for columns in range(1, count + 1) if count % columns == 0]
    return min(grids, key=lambda grid: grid[0] * result.height + grid[1] * result.width)


def _place_of(view: View, result: Outline, path: Path) -> tuple[int, int]:
    rows, columns = result.grid
    row, column = (rows // 2, columns // 2) if view == "central" else view
    if row >= rows or column >= columns:
        raise OutputError(
            f"{path}: --view {row},{column} is outside the {rows}x{columns} grid, "
            f"which runs from 0,0 to {rows - 1},{columns - 1}"
        )
    names = result.storage.names
    if names is not None and names[row, column] == "":
        raise OutputError(f"{path}: the input has no view at {row},{column}; give another --view")
    return row, column


def _stored_peak(result: Outline, format: Format, options: WriteOptions) -> int:
    """The value of white in the file."""
    if options.bits:
        return (1 << options.bits) - 1
    if options.for_ntire:
        return 255
    if isinstance(format, ArrayFormat):
        if format.hdf5:
            return result.peak
    elif format.lossy:
        return (1 << format.bits) - 1
    elif format.any_peak:
        return 65535 if result.is_float else result.storage.ppm_peak or result.peak
    if result.peak == 255:
        return 255
    holds_floats = isinstance(format, ArrayFormat) or format.holds_floats
    return 1 if result.is_float and holds_floats else 65535


def _view_names(result: Outline, format: Format, naming: Naming) -> np.ndarray:
    """The file name of each view, [rows, columns]; "" where the input has none."""
    came_as = result.storage.names
    names = np.empty(result.grid, object)
    for row, column in np.ndindex(result.grid):
        old_name = None if came_as is None else came_as[row, column]
        if old_name == "":
            names[row, column] = ""
        elif naming == Naming.NTIRE:
            names[row, column] = f"View_{row}_{column}.{format.name}"
        elif naming == Naming.GRID or old_name is None:
            names[row, column] = f"view_{row:02}_{column:02}.{format.name}"
        else:
            old = Path(str(old_name))
            same_format = formats.by_suffix(old.suffix) is format
            names[row, column] = old.name if same_format else f"{old.stem}.{format.name}"
    return names


def _check_range(path: Path, format: Format, span: tuple[float, float]) -> None:
    least, most = span
    if least < -_OVERSHOOT or most > 1 + _OVERSHOOT:
        raise OutputError(
            f"{path}: {format.name.upper()} cannot hold floats from {least:g} to {most:g}; "
            "use --format tiff or an array, or --bits 8|16 to clip them to 0..1"
        )


def _check_capacity(path: Path, format: ImageFormat, plan: OutputPlan) -> None:
    height, width = plan.image_size
    channels = plan.shape[4]
    if plan.peak.bit_length() > format.bits:
        problem = f"more than {format.bits} bits; use --format png, or --bits 8 to round"
    elif channels in (2, 4) and not format.alpha:
        problem = "alpha; use --format png, or --no-alpha to drop it"
    elif max(height, width) > format.longest_side or height * width * channels > format.most_bytes:
        problem = f"{width}x{height} pixels; use --format png, or --to views"
    else:
        return
    raise OutputError(f"{path}: {format.name.upper()} cannot hold {problem}")
