"""Reading a folder of views."""

import configparser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.io import formats, images, limits
from lfsr_cli.io.detect import names, places, sequence
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.io.selection import Selection
from lfsr_cli.lightfield import LightField, Storage
from lfsr_cli.system import machine

_MOST_PIXELS_DECODED_WHOLE = 1 << 25
"""Past this, a folder is very large in the sense of `Selection.central_cross_suffices`."""


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files and the like of macOS's `._*` companions."""
    return sorted(
        path for path in folder.iterdir() if path.name[0] != "." and path.name != "__MACOSX"
    )


def images_in(folder: Path) -> list[Path]:
    entries = visible_entries(folder)
    return [path for path in entries if formats.named_as_image(path) and not path.is_dir()]


def view_family(folder: Path) -> names.Family:
    """The files that are the folder's views."""
    found = names.families(images_in(folder))
    if not found:
        raise InputError(
            f"{folder}: no views here; a folder needs images with numbered names, "
            "such as view_00_00.png or 0.png"
        )
    largest, *others = found
    if others and len(others[0].files) > len(largest.files) / 2 + 1:
        raise InputError(
            f"{folder}: two sets of views, like {largest.files[0].name} and like "
            f"{others[0].files[0].name}; keep one set, in one format, in each folder"
        )
    if not largest.varying_slots:
        raise InputError(f"{folder}: several files name the same view; keep one of each")
    limits.check_views(folder, len(largest.files))
    return largest


def read_folder(
    folder: Path,
    grid: tuple[int, int] | None,
    selection: Selection,
    recorded_names: Sequence[Sequence[str]],
) -> LightField:
    """`recorded_names` is the grid of names that the folder's record gives, if it has one."""
    family = view_family(folder)
    recorded = {name for row in recorded_names for name in row}
    if not grid and recorded == {path.name for path in family.files}:
        files = np.array([[folder / name for name in row] for row in recorded_names])
    elif not family.is_running:
        files = places.by_row_and_column(folder, family)
        if grid and grid != files.shape:
            raise InputError(
                f"{folder}: the names make a {files.shape[0]}x{files.shape[1]} grid, "
                f"not {grid[0]}x{grid[1]}; leave out --grid"
            )
    elif not grid and (stated := _stated_grid(folder, len(family.files))):
        ordered, _ = places.in_running_order(folder, family)
        files = np.array(ordered).reshape(stated)
    else:
        return selection.apply(folder, _read_sequence(folder, family, grid))
    return _load(folder, files[selection.places(folder, files.shape)], selection)


def _read_sequence(folder: Path, family: names.Family, grid: tuple[int, int] | None) -> LightField:
    """Read all the views of a running number, and fold them as their parallax shows."""
    ordered, row_length = places.in_running_order(folder, family)
    if not grid and row_length:
        grid = len(ordered) // row_length, row_length
    line = _load(folder, np.array([ordered]), Selection())
    order = sequence.arrange(folder, line.views[0], grid)
    if not grid and len(order) == 1 and family.counts_rows:
        order = order.T

    if np.array_equal(order.ravel(), np.arange(order.size)):
        views = line.views.reshape(order.shape + line.views.shape[2:])  # This makes no copy.
    else:
        views = line.views[0, order]
    assert line.storage.names is not None
    storage = replace(line.storage, names=line.storage.names[0, order])
    return replace(line, views=views, storage=storage)


def _stated_grid(folder: Path, count: int) -> tuple[int, int] | None:
    """The grid in an HCI scene's `parameters.cfg`, unless the views are only a part of it."""
    for path in visible_entries(folder):
        if path.name.lower() == "parameters.cfg":
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            try:
                parser.read(path, encoding="utf-8-sig")
                rows, columns = (parser.getint("extrinsics", f"num_cams_{axis}") for axis in "yx")
            except (configparser.Error, ValueError):
                return None  # The parallax tells as well.
            return (rows, columns) if rows > 0 and rows * columns == count else None
    return None


def _load(folder: Path, files: np.ndarray, selection: Selection) -> LightField:
    """Decode `files` [rows, columns], keeping the selected region of each."""
    headers = [images.read_header(path) for path in files.flat]
    usual = _common_header(headers)
    # Optimisers store a black view as grey, and drop alpha from an opaque one.
    colours = max(header.colours for header in headers)
    channels = colours + any(header.has_alpha for header in headers)
    ys, xs = selection.region(folder, usual.height, usual.width)
    view_shape = (ys.stop - ys.start, xs.stop - xs.start, channels)
    limits.check_light_field(folder, files.shape + view_shape, usual.dtype.itemsize)
    views = np.zeros(files.shape + view_shape, usual.dtype)

    def load(header: Header, view: np.ndarray) -> None:
        pixels = images.read_pixels(header)[ys, xs]
        if header.channels == channels:
            view[:] = pixels
        else:
            view[..., :colours] = pixels[..., : header.colours]
            view[..., colours:] = pixels[..., -1:] if header.has_alpha else usual.peak

    is_very_large = files.size * usual.height * usual.width > _MOST_PIXELS_DECODED_WHOLE
    if selection.central_cross_suffices and is_very_large:
        wanted = _central_cross(files.shape)
    else:
        wanted = np.ones(files.shape, bool)
    slots = views.reshape(-1, *view_shape)
    with ThreadPoolExecutor(machine.threads()) as pool:
        list(pool.map(load, compress(headers, wanted.flat), compress(slots, wanted.flat)))
    file_names = np.array([[path.name for path in row] for row in files], object)
    storage = Storage(Layout.VIEWS, usual.format, file_names, usual.icc)
    return LightField(views, usual.peak, storage=storage)


def _common_header(headers: list[Header]) -> Header:
    """A header of the size and depth that all must have. The error blames the odd one out."""
    kinds = [(header.width, header.height, header.peak) for header in headers]
    usual_kind = max(set(kinds), key=kinds.count)
    usual = headers[kinds.index(usual_kind)]
    for header, kind in zip(headers, kinds, strict=True):
        if kind != usual_kind:
            raise InputError(
                f"{header.path}: this view is {_describe(header)} but {usual.path.name} is "
                f"{_describe(usual)}; give all views one size and depth"
            )
    return usual


def _central_cross(grid: tuple[int, ...]) -> np.ndarray:
    """True on the central row and the central column of a grid."""
    cross = np.zeros(grid, bool)
    cross[grid[0] // 2, :] = True
    cross[:, grid[1] // 2] = True
    return cross


def _describe(header: Header) -> str:
    depth = "float" if header.peak == 1 else f"{header.peak.bit_length()}-bit"
    return f"{header.width}x{header.height} {depth}"
