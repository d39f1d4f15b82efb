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
from lfsr_cli.io import decode, limits, names, sequence
from lfsr_cli.io.selection import Selection
from lfsr_cli.lightfield import LightField, Storage
from lfsr_cli.system import machine

_MOST_PIXELS_DECODED_WHOLE = 1 << 25


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden files and the like of macOS's `._*` companions."""
    return sorted(
        path for path in folder.iterdir() if path.name[0] != "." and path.name != "__MACOSX"
    )


def images_in(folder: Path) -> list[Path]:
    return [
        path
        for path in visible_entries(folder)
        if path.suffix.lower() in decode.SUFFIXES and not path.is_dir()
    ]


def view_family(folder: Path) -> names.Family:
    """The files that are the folder's views."""
    found = names.families(images_in(folder))
    if not found:
        raise InputError(
            f"{folder}: no views here; a folder needs images with numbered names, "
            "such as view_00_00.png or 0.png"
        )
    if len(found) > 1 and 2 * len(found[1].files) > len(found[0].files) + 2:
        raise InputError(
            f"{folder}: two sets of views, like {found[0].files[0].name} and like "
            f"{found[1].files[0].name}; keep one set, in one format, in each folder"
        )
    if not found[0].varying:
        raise InputError(f"{folder}: several files name the same view; keep one of each")
    limits.check_views(folder, len(found[0].files))
    return found[0]


def read_folder(
    folder: Path, grid: tuple[int, int] | None, selection: Selection, known: Sequence[Sequence[str]]
) -> LightField:
    """`known` is the grid of names that the folder's record gives, if it has one."""
    family = view_family(folder)
    if not grid and {name for row in known for name in row} == {f.name for f in family.files}:
        files = np.array([[folder / name for name in row] for row in known])
    elif not family.is_running:
        files = names.place_by_position(folder, family)
        if grid and grid != files.shape:
            raise InputError(
                f"{folder}: the names make a {files.shape[0]}x{files.shape[1]} grid, "
                f"not {grid[0]}x{grid[1]}; leave out --grid"
            )
    elif not grid and (stated := _stated_grid(folder, len(family.files))):
        files = np.array(names.in_running_order(folder, family)[0]).reshape(stated)
    else:
        ordered, columns = names.in_running_order(folder, family)
        grid = grid or ((len(ordered) // columns, columns) if columns else None)
        line = _load(folder, np.array([ordered]), Selection())
        order = sequence.arrange(folder, line.views[0], grid)
        if not grid and len(order) == 1 and family.counts_rows:
            order = order.T
        return selection.apply(folder, _folded(line, order))
    return _load(folder, files[selection.places(folder, files.shape)], selection)


def _folded(line: LightField, order: np.ndarray) -> LightField:
    assert line.storage.names is not None
    in_order = (order.ravel() == np.arange(order.size)).all()
    views = (
        line.views.reshape(order.shape + line.views.shape[2:]) if in_order else line.views[0, order]
    )
    return replace(
        line, views=views, storage=replace(line.storage, names=line.storage.names[0, order])
    )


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
    headers = [decode.read_header(path) for path in files.flat]
    kinds = [(header.width, header.height, header.peak) for header in headers]
    usual = headers[kinds.index(max(set(kinds), key=kinds.count))]
    for header in headers:
        if (header.width, header.height, header.peak) != (usual.width, usual.height, usual.peak):
            raise InputError(
                f"{header.path}: this view is {_describe(header)} but {usual.path.name} is "
                f"{_describe(usual)}; give all views one size and depth"
            )
    # Optimisers store a black view as grey, and drop alpha from an opaque one.
    colours = max(1 if header.channels < 3 else 3 for header in headers)
    channels = colours + any(header.channels in (2, 4) for header in headers)
    ys, xs = selection.region(folder, usual.height, usual.width)
    shape = (*files.shape, ys.stop - ys.start, xs.stop - xs.start, channels)
    limits.check_light_field(folder, shape, usual.itemsize)
    views = np.zeros(shape, {1: np.uint8, 2: np.uint16, 4: np.float32}[usual.itemsize])

    def load(header: decode.Header, view: np.ndarray) -> None:
        pixels = decode.read_pixels(header)[ys, xs]
        if header.channels == channels:
            view[:] = pixels
        else:
            view[..., :colours] = pixels[..., : 1 if header.channels < 3 else 3]
            view[..., colours:] = pixels[..., -1:] if header.channels in (2, 4) else usual.peak

    wanted = np.ones(files.shape, bool)
    if (
        selection.central_cross_suffices
        and len(headers) * usual.height * usual.width > _MOST_PIXELS_DECODED_WHOLE
    ):
        wanted[:] = False
        wanted[shape[0] // 2] = wanted[:, shape[1] // 2] = True
    with ThreadPoolExecutor(machine.threads()) as pool:
        slots = views.reshape(-1, *shape[2:])
        list(pool.map(load, compress(headers, wanted.flat), compress(slots, wanted.flat)))
    file_names = np.array([[path.name for path in row] for row in files], object)
    return LightField(
        views, usual.peak, storage=Storage(Layout.VIEWS, usual.format, file_names, usual.icc)
    )


def _describe(header: decode.Header) -> str:
    depth = "float" if header.peak == 1 else f"{header.peak.bit_length()}-bit"
    return f"{header.width}x{header.height} {depth}"
