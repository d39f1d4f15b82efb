"""Writing a light field in any form."""

import base64
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import OutputError
from lfsr_cli.io import arrays, mosaic
from lfsr_cli.io.encode import CAPACITIES, write_image
from lfsr_cli.io.output import record
from lfsr_cli.io.output.guard import OutputGuard
from lfsr_cli.io.output.options import OutputPlan, WriteOptions
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import atomic, machine, scratch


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
    plan = WriteOptions(to, format, bits, alpha, naming).plan(field, Path(path))
    guard = OutputGuard(Path(path), overwrite)
    with preparing(guard, plan) as workspace:
        store(field, plan, guard, workspace, {})


@contextmanager
def preparing(guard: OutputGuard, plan: OutputPlan, scratch_bytes: int = 0) -> Iterator[Path]:
    """Refuse now what would fail later, then yield the workspace for `store`."""
    try:
        names = plan.storage.names if plan.storage.layout == "views" else None
        guard.check(None if names is None else names.flat)
        guard.check_kind(folder=names is not None)
        guard.check_room(plan.size + scratch_bytes)
        with guard.workspace() as workspace:
            yield workspace
    except OSError as error:
        cause = error.strerror or error
        raise OutputError(f"{guard.path}: cannot be written: {cause}") from None


def store(
    field: LightField,
    plan: OutputPlan,
    guard: OutputGuard,
    workspace: Path,
    job: Mapping[str, Any],
    advance: Callable[[float], None] = lambda share: None,
) -> None:
    """Encode `field` in `workspace`, then move it into place with a record of `job`."""
    staged = workspace / "new"
    if plan.storage.layout == "views":
        files = _write_views(field, plan, staged, advance)
        guard.commit_folder(staged, record.Record(files, dict(job), _notes(plan)))
        return
    if plan.storage.layout == "array":
        arrays.write_array(staged, _as_stored(field, plan))
    else:
        size = plan.shape[0] * plan.shape[2], plan.shape[1] * plan.shape[3]

        def strips() -> Iterator[np.ndarray]:
            for strip in mosaic.strips(field.views, plan.storage.layout):
                yield plan.convert(field, strip)
                advance(len(strip) / size[0])

        write_image(staged, plan.storage.format, strips(), size, plan.peak, plan.storage.icc)
    atomic.flush(staged)
    files = {guard.real.name: record.digest([staged])}
    guard.commit_file(staged, record.Record(files, dict(job), _notes(plan)))


def _write_views(
    field: LightField, plan: OutputPlan, folder: Path, advance: Callable[[float], None]
) -> dict[str, str]:
    names = plan.storage.names
    assert names is not None
    folder.mkdir()

    def write_view(place: tuple[int, ...]) -> tuple[str, str]:
        path = folder / names[place]
        strips = mosaic.strips(field.views[place][None, None], "tiled")
        pixels = (plan.convert(field, strip) for strip in strips)
        size = field.height, field.width
        write_image(path, plan.storage.format, pixels, size, plan.peak, plan.storage.icc)
        atomic.flush(path)
        scratch.release(field.views)
        advance(1 / names.size)
        return path.name, record.digest([path])

    with ThreadPoolExecutor(machine.threads()) as pool:
        return dict(pool.map(write_view, np.ndindex(field.grid)))


def _as_stored(field: LightField, plan: OutputPlan) -> LightField:
    if plan.peak == field.peak and plan.keeps_luma(field) == field.is_luma:
        views = plan.convert(field, field.views)
    else:
        views = np.empty(plan.shape, plan.convert(field, field.views[0, 0, :1]).dtype)
        for place in np.ndindex(field.grid):
            views[place] = plan.convert(field, field.views[place])
    return LightField(views, plan.peak, plan.keeps_luma(field), plan.storage)


def _notes(plan: OutputPlan) -> dict[str, Any]:
    form = plan.storage
    notes: dict[str, Any] = {"layout": form.layout, "grid": plan.shape[:2]}
    if form.layout == "views" and form.names is not None:
        notes["names"] = form.names.tolist()
    if form.ppm_peak:
        notes["ppm_peak"] = form.ppm_peak
    if form.icc and not (form.format in CAPACITIES and CAPACITIES[form.format].icc):
        notes["icc"] = base64.b64encode(form.icc).decode()
    return notes
