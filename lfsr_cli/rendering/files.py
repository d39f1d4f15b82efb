"""Reading the inputs of a picture, and encoding pictures as image files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.io import mosaic
from lfsr_cli.io.formats.common.image import Picture
from lfsr_cli.io.images import write_image
from lfsr_cli.io.output import record
from lfsr_cli.io.output.guard import OutputGuard, identities
from lfsr_cli.io.output.options import WriteOptions
from lfsr_cli.io.output.plan import Outline, plan_output
from lfsr_cli.io.reader import ReadOptions, read_one, source_files
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.io.selection import Selection
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import atomic, machine

Crop = tuple[int, int, int, int]
"""x, y, width and height."""

TIFF_SUFFIXES = (".tif", ".tiff")
DEEP_SUFFIXES = (".png", *TIFF_SUFFIXES)
PHOTO_SUFFIXES = (*DEEP_SUFFIXES, ".jpg", ".jpeg", ".webp")


def read_pair(path: Path, other: Path, options: ReadOptions) -> tuple[LightField, LightField]:
    """Two light fields of one scene. The crop is in the first one's pixels, and cuts both alike."""
    first = read_one(path, replace(options, selection=replace(options.selection, crop=None)))
    second = read_one(other, ReadOptions(selection=Selection(options.selection.views)))
    if (crop := options.selection.crop) is None:
        return first, second
    Selection(crop=crop).region(path, first.height, first.width)
    ratio = second.width / first.width
    # Whole pixels of the smaller one, so that both show the same region.
    step = max(round(1 / ratio), 1)
    x, y = (n // step * step for n in crop[:2])
    width, height = (max(n // step, 1) * step for n in crop[2:])
    same = round(x * ratio), round(y * ratio), round(width * ratio), round(height * ratio)
    return (
        Selection(crop=(x, y, width, height)).apply(path, first),
        Selection(crop=same).apply(other, second),
    )


def guard_for(
    path: Path, overwrite: bool, inputs: Sequence[tuple[Path, ReadOptions]]
) -> OutputGuard:
    """The guard of an output that is made from `inputs`, and must replace none of their files."""
    scenes = [scene for root, options in inputs for scene in find_scenes(root, options.layout)]
    scenes += [each for _, options in inputs for each in options.calibration.paths]
    protected = identities(each for scene in scenes for each in (scene, *source_files(scene)))
    return OutputGuard(path, overwrite, protected)


def write_picture(path: Path, pixels: np.ndarray, like: LightField | None = None) -> None:
    """Write pixels [h, w, channels] with the depth and profile of `like`, as far as they fit."""
    write_image(path, *_as_stored(path, pixels, like))


def write_pages(path: Path, pictures: Iterable[np.ndarray], count: int, like: LightField) -> None:
    """Write `count` pictures as the pages of a TIFF, holding one in memory at a time."""
    from lfsr_cli.io.formats import tiff

    pages = (_as_stored(path, pixels, like)[1] for pixels in pictures)
    with atomic.create(path) as file:
        tiff.write_pages(file, pages, count)


def write_folder(
    guard: OutputGuard, names: Sequence[str], pictures: Iterable[np.ndarray], like: LightField
) -> None:
    """Write pictures into a folder, with the record that lets a later stack replace them."""
    guard.check(names)
    with guard.workspace() as workspace:
        staged, digests = guard.stage_folder(workspace), {}
        for name, pixels in zip(names, pictures, strict=True):
            write_picture(staged / name, pixels, like)
            atomic.flush(staged / name)
            digests[name] = record.digest([staged / name])
        guard.commit_folder(staged, record.Record(digests))


def _as_stored(path: Path, pixels: np.ndarray, like: LightField | None) -> tuple[str, Picture]:
    """The format that `path` names, and the pixels as that format holds them."""
    views = pixels[None, None]
    field = replace(like, views=views, is_luma=False) if like else LightField(views)
    suffix = path.suffix.lower()
    bits = None if suffix in DEEP_SUFFIXES else 8
    options = WriteOptions.checked("tiled", None, bits, suffix not in (".jpg", ".jpeg"), "source")
    plan = plan_output(Outline.of(field), path, options)
    strips = (plan.convert(field, strip) for strip in mosaic.strips(views, Layout.TILED))
    picture = Picture(strips, *plan.image_size, plan.peak, plan.storage.icc, machine.threads())
    return plan.storage.format, picture
