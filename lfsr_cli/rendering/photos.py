"""What `lfsr refocus` writes: one photograph, or a stack of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, OutputError
from lfsr_cli.io.output.options import names_a_file
from lfsr_cli.io.reader import ReadOptions, read_one
from lfsr_cli.lightfield import LightField
from lfsr_cli.rendering import files
from lfsr_cli.rendering.autofocus import choose_focus, stack_disparities
from lfsr_cli.rendering.cameras import arrange
from lfsr_cli.rendering.lens import Lens


@dataclass(frozen=True)
class PhotoSettings:
    at: tuple[int, int] | None = None
    """A point of the central view, counted before any crop."""
    disparity: float | None = None
    stack: int | None = None
    """The number of pictures over the scene's range."""
    aperture: float = 1.0
    orientation: str | None = None


def write_photos(
    source: Path,
    read_options: ReadOptions,
    path: Path,
    overwrite: bool,
    settings: PhotoSettings,
    advance: Callable[[float], None] = lambda share: None,
) -> list[float]:
    """Refocus `source` into `path`, and return the disparity that each picture is focused on."""
    is_folder = _is_folder(path, settings)
    guard = files.guard_for(path, overwrite, [(source, read_options)])
    guard.check_kind(is_folder)
    guard.check()
    field = read_one(source, read_options)
    cameras = arrange(field, settings.orientation)
    lens = Lens(cameras, settings.aperture)
    if settings.stack:
        disparities = stack_disparities(cameras, settings.stack)
    else:
        at = settings.at and _within_crop(source, settings.at, read_options.selection.crop, field)
        disparities = [choose_focus(cameras, at, settings.disparity)]

    def pictures() -> Iterator[np.ndarray]:
        for disparity in disparities:
            yield lens.photograph(disparity)
            advance(1 / len(disparities))

    if is_folder:
        names = _stack_names(len(disparities), ".tif" if field.is_float else ".png")
        files.write_folder(guard, names, pictures(), field)
    else:
        with guard.replacing() as staged:
            if settings.stack:
                files.write_pages(staged, pictures(), len(disparities), field)
            else:
                files.write_picture(staged, next(pictures()), field)
    return disparities


def _is_folder(path: Path, settings: PhotoSettings) -> bool:
    """Whether the output is a folder. A name that does not fit the job is refused."""
    suffix = path.suffix.lower()
    if str(path) == "-":
        raise OutputError("-: a picture cannot go to a pipe; give a file's name")
    if not settings.stack:
        if suffix not in files.PHOTO_SUFFIXES:
            raise OutputError(f"{path}: give it a name that ends in .png, .tif, .jpg or .webp")
        return False
    if suffix in files.TIFF_SUFFIXES:
        return False
    if names_a_file(path):
        raise OutputError(f"{path}: a stack goes into a folder or a .tif file, not a {suffix}")
    return True


def _within_crop(
    source: Path, at: tuple[int, int], crop: files.Crop | None, field: LightField
) -> tuple[int, int]:
    left, top = crop[:2] if crop else (0, 0)
    x, y = at[0] - left, at[1] - top
    if not (0 <= x < field.width and 0 <= y < field.height):
        region = "the crop" if crop else f"its {field.width}x{field.height} views"
        raise InputError(f"{source}: --at {at[0]},{at[1]} is outside {region}")
    return x, y


def _stack_names(count: int, suffix: str) -> list[str]:
    digits = max(len(str(count - 1)), 2)
    return [f"focus_{index:0{digits}}{suffix}" for index in range(count)]
