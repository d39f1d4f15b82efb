"""Writing a light field in any form."""

import base64
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.arguments import checked
from lfsr_cli.choices import Layout
from lfsr_cli.io import mosaic
from lfsr_cli.io.formats import ArrayFormat, ImageFormat
from lfsr_cli.io.formats.common.image import Picture
from lfsr_cli.io.images import write_image
from lfsr_cli.io.output import embedded, record
from lfsr_cli.io.output.guard import OutputGuard
from lfsr_cli.io.output.options import WriteOptions
from lfsr_cli.io.output.plan import Outline, OutputPlan, plan_output
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import atomic, machine, scratch
from lfsr_cli.system.threads import in_threads


@checked()
def write(
    field: LightField,
    path: str | PathLike[str],
    *,
    to: str | None = None,
    format: str | None = None,
    bits: int | None = None,
    alpha: bool = True,
    naming: str = "source",
    overwrite: bool = False,
) -> None:
    """Write a light field, whole or not at all. The settings are those of `lfsr convert`.

    A path that ends in .mat, .h5 or .npy gets an array, one with an image's suffix a mosaic, and
    any other a folder of views.
    """
    options = WriteOptions.checked(to, format, bits, alpha, naming)
    if field.is_float or field.is_luma:  # Files hold both only with 1 for white.
        field = field.as_floats()
    plan = plan_output(Outline.of(field), Path(path), options)
    guard = OutputGuard(Path(path), overwrite)
    check(guard, plan)
    with guard.workspace() as workspace:
        store(field, plan, guard, workspace, {})


def check(guard: OutputGuard, plan: OutputPlan, scratch_bytes: int = 0) -> None:
    """Refuse now what `store` would fail at later."""
    names = plan.storage.names if plan.storage.layout == Layout.VIEWS else None
    guard.check(None if names is None else filter(None, names.flat))
    guard.check_kind(folder=names is not None)
    guard.check_room(plan.nbytes + scratch_bytes)


def store(
    field: LightField,
    plan: OutputPlan,
    guard: OutputGuard,
    workspace: Path,
    job: Mapping[str, Any],
    advance: Callable[[float], None] = lambda share: None,
) -> None:
    """Encode `field` in `workspace`, then move it into place with a record of `job`."""
    if plan.place:
        row, column = plan.place
        field = field.select(slice(row, row + 1), slice(column, column + 1))
    if plan.storage.layout == Layout.VIEWS:
        staged = guard.stage_folder(workspace)
        files = _write_views(field, plan, staged, advance)
        guard.commit_folder(staged, record.Record(files, dict(job), _notes(field, plan)))
        return
    staged = workspace / "new"
    if isinstance(plan.format, ArrayFormat):
        plan.format.codec.write(staged, _as_stored(field, plan))
    elif plan.storage.layout == Layout.PAGES:
        _write_pages(field, plan, staged)
    else:
        _write_mosaic(field, plan, staged, advance)
    if embedded.can_hold(plan.format):
        digest = _flushed_digest(staged, embedded.array_digest)
        made = record.Record({}, dict(job), _notes(field, plan), array_sha256=digest)
        embedded.write(staged, made.as_json())
        atomic.flush(staged)
        guard.commit_file(staged, None)
    else:
        files = {guard.resolved.name: _flushed_digest(staged, lambda path: record.digest([path]))}
        guard.commit_file(staged, record.Record(files, dict(job), _notes(field, plan)))


def _flushed_digest(path: Path, digest: Callable[[Path], str]) -> str:
    """Take a file's digest while the disk takes the file."""
    with ThreadPoolExecutor(1) as pool:
        flushed = pool.submit(atomic.flush, path)
        result = digest(path)
        flushed.result()
    return result


def _write_mosaic(
    field: LightField, plan: OutputPlan, path: Path, advance: Callable[[float], None]
) -> None:
    height, _ = plan.image_size
    views, layout = field.views, plan.storage.layout
    if plan.storage.quilt_grid:
        views, layout = mosaic.quilt_as_tiles(views, plan.storage.quilt_grid), Layout.TILED

    def strips() -> Iterator[np.ndarray]:
        for strip in mosaic.strips(views, layout):
            yield strip
            advance(len(strip) / height)

    _write_strips(field, plan, path, strips(), machine.threads())


def _write_pages(field: LightField, plan: OutputPlan, path: Path) -> None:
    from lfsr_cli.io.formats import tiff

    views = (plan.convert(field, view) for row in field.views for view in row)
    pages = (Picture([view], *plan.image_size, plan.peak, plan.storage.icc) for view in views)
    with atomic.create(path) as file:
        tiff.write_pages(file, pages, field.grid[0] * field.grid[1])


def _write_strips(
    field: LightField, plan: OutputPlan, path: Path, strips: Iterator[np.ndarray], threads: int = 1
) -> None:
    """Write one image from strips of `field`'s pixels."""
    converted = (plan.convert(field, strip) for strip in strips)
    picture = Picture(converted, *plan.image_size, plan.peak, plan.storage.icc, threads)
    write_image(path, plan.format.name, picture)


def _write_views(
    field: LightField, plan: OutputPlan, folder: Path, advance: Callable[[float], None]
) -> dict[str, str]:
    """Write a folder of views, and return each file's digest by its name."""
    names = plan.storage.names
    assert names is not None
    places = [place for place, name in np.ndenumerate(names) if name]

    def write_view(place: tuple[int, ...]) -> tuple[str, str]:
        path = folder / names[place]
        as_one_tile = field.views[place][None, None]
        _write_strips(field, plan, path, mosaic.strips(as_one_tile, Layout.TILED))
        atomic.flush(path)
        scratch.release(field.views)
        advance(1 / len(places))
        return path.name, record.digest([path])

    return dict(in_threads(write_view, places))


def _as_stored(field: LightField, plan: OutputPlan) -> LightField:
    """`field` with the channels and the depth that the plan gives it."""
    if plan.peak == field.peak and plan.keeps_luma(field) == field.is_luma:
        views = plan.convert(field, field.views)
    else:
        sample = plan.convert(field, field.views[0, 0, :1])
        views = np.empty(plan.shape, sample.dtype)
        for place in np.ndindex(field.grid):
            views[place] = plan.convert(field, field.views[place])
    return LightField(views, plan.peak, plan.keeps_luma(field), plan.storage)


def _notes(field: LightField, plan: OutputPlan) -> dict[str, Any]:
    """What the record must say for the result to be read back as it was."""
    storage = plan.storage
    notes: dict[str, Any] = {}
    if not plan.place:  # One view is no light field.
        notes |= {"layout": storage.layout, "grid": plan.stored_grid}
    if storage.layout == Layout.VIEWS and storage.names is not None:
        notes["names"] = storage.names.tolist()
    if field.lattice:
        notes["lattice"] = asdict(field.lattice)
    if storage.ppm_peak:
        notes["ppm_peak"] = storage.ppm_peak
    file_holds_icc = isinstance(plan.format, ImageFormat) and plan.format.icc
    if storage.icc and not file_holds_icc:
        notes["icc"] = base64.b64encode(storage.icc).decode()
    return notes
