"""Reading a folder of views."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.geometry import coherence, lenslets
from lfsr_cli.io import contents, images, limits
from lfsr_cli.io.detect import names, places, sequence
from lfsr_cli.io.formats.common.image import Header
from lfsr_cli.io.selection import Selection
from lfsr_cli.lightfield import LightField, Storage, central
from lfsr_cli.system.threads import in_threads

_MOST_PIXELS_DECODED_WHOLE = 1 << 25
"""Past this, a folder is very large in the sense of `Selection.central_cross_suffices`."""


def read_folder(
    folder: Path,
    grid: tuple[int, int] | None,
    selection: Selection,
    recorded_names: Sequence[Sequence[str]],
) -> LightField:
    """`recorded_names` is the grid of names that the folder's record gives, if it has one."""
    family = contents.view_family(folder)
    recorded = {name for row in recorded_names for name in row if name}
    if not grid and recorded == {path.name for path in family.files}:
        files = np.array(
            [[folder / name if name else None for name in row] for row in recorded_names]
        )
        return _load_selection(folder, files, selection)

    contents.check_no_view_is_left_out(folder, family)
    if not family.is_running:
        return _load_selection(folder, _named_grid(folder, family, grid), selection)
    parameters = None if grid else contents.parameters_file(folder)
    stated = contents.stated_grid(parameters) if parameters else None
    if stated and (stated_files := places.by_index(folder, family, stated)) is not None:
        return _load_selection(folder, stated_files, selection)
    try:
        field = _read_sequence(folder, family, grid)
    except sequence.UnknownGridError as error:
        if parameters and not stated:
            raise InputError(
                f"{parameters}: gives no one num_cams_x and num_cams_y in UTF-8; "
                "correct it, or give --grid ROWSxCOLUMNS"
            ) from error
        raise
    return selection.apply(folder, field)


def _named_grid(folder: Path, family: names.Family, grid: tuple[int, int] | None) -> np.ndarray:
    files = places.by_row_and_column(folder, family)
    rows, columns = files.shape
    if grid and grid != files.shape:
        raise InputError(
            f"{folder}: the names make a {rows}x{columns} grid, "
            f"not {grid[0]}x{grid[1]}; leave out --grid"
        )
    if not grid and rows != columns and (other := _of_another_scene(files)):
        raise InputError(
            f"{folder}: {other[0].name} and {other[1].name} show different scenes; keep one light "
            f"field in each folder, or if they are one, give --grid {rows}x{columns}"
        )
    return files


def _of_another_scene(files: np.ndarray) -> tuple[Path, Path] | None:
    """Two files that show that one number counts scenes, as in `scene1_00` to `scene2_08`."""
    row, column = files.shape[0] // 2, files.shape[1] // 2
    centre, *neighbours = files[row, column], files[row - 1, column], files[row, column - 1]
    if None in neighbours:
        return None
    view, *others = _load(centre.parent, np.array([[centre, *neighbours]]), Selection()).views[0]
    alike = [coherence.show_one_scene(view, other) for other in others]
    return (neighbours[alike.index(False)], centre) if sum(alike) == 1 else None


def _read_sequence(folder: Path, family: names.Family, grid: tuple[int, int] | None) -> LightField:
    """Read all the views of a running number, and fold them as their parallax shows."""
    ordered, row_length = places.in_running_order(folder, family)
    if not grid and row_length:
        grid = len(ordered) // row_length, row_length
    line = _load(folder, np.array([ordered]), Selection())
    views, order = sequence.fold(folder, line.views[0], grid)
    if not grid and len(order) == 1 and family.counts_rows:
        views, order = views.swapaxes(0, 1), order.T
    assert line.storage.names is not None
    storage = replace(line.storage, names=line.storage.names[0, order])
    return replace(line, views=views, storage=storage)


def _load_selection(folder: Path, files: np.ndarray, selection: Selection) -> LightField:
    """Decode no more than the selection, and the whole views that its lattice is found from."""
    field = _load(folder, files[selection.places(folder, files.shape)], selection)
    if not selection.may_hide_lattice:
        return field
    header = images.read_header(next(filter(None, files.flat)))
    middle = central(files.shape, lenslets.views_needed(header.height, header.width))
    lattice = lenslets.find_lattice(_load(folder, files[middle], Selection()).views)
    ys, xs = selection.region(folder, header.height, header.width)
    return replace(field, lattice=lattice and lattice.cropped(ys.start, xs.start))


def _load(folder: Path, files: np.ndarray, selection: Selection) -> LightField:
    """Decode `files` [rows, columns], keeping the selected region of each. None gives black."""
    headers = {place: images.read_header(path) for place, path in np.ndenumerate(files) if path}
    usual = _common_header(list(headers.values()))
    # Optimisers store a black view as grey, and drop alpha from an opaque one.
    colours = max(header.colours for header in headers.values())
    channels = colours + any(header.has_alpha for header in headers.values())
    ys, xs = selection.region(folder, usual.height, usual.width)
    view_shape = (ys.stop - ys.start, xs.stop - xs.start, channels)
    limits.check_light_field(folder, files.shape + view_shape, usual.dtype.itemsize)
    views = np.zeros(files.shape + view_shape, usual.dtype)

    def load(place: tuple[int, ...]) -> None:
        header, view = headers[place], views[place]
        pixels = images.read_pixels(header)[ys, xs]
        if header.channels == channels:
            view[:] = pixels
        else:
            view[..., :colours] = pixels[..., : header.colours]
            view[..., colours:] = pixels[..., -1:] if header.has_alpha else usual.peak

    wanted = list(headers)
    is_very_large = files.size * usual.height * usual.width > _MOST_PIXELS_DECODED_WHOLE
    if selection.central_cross_suffices and is_very_large:
        row, column = files.shape[0] // 2, files.shape[1] // 2
        wanted = [place for place in wanted if place[0] == row or place[1] == column]
    in_threads(load, wanted)
    file_names = np.array([[path.name if path else "" for path in row] for row in files], object)
    [(format, _)] = Counter(header.format for header in headers.values()).most_common(1)
    return LightField(
        views, usual.peak, storage=Storage(Layout.VIEWS, format, file_names, usual.icc)
    )


def _common_header(headers: list[Header]) -> Header:
    """A header of the size and depth that all must have. The error blames the odd one out."""
    kinds = [(header.width, header.height, header.peak) for header in headers]
    usual_kind = max(set(kinds), key=kinds.count)
    usual = headers[kinds.index(usual_kind)]
    for header, kind in zip(headers, kinds, strict=True):
        if header.stack:
            raise InputError(f"{header.path}: holds several pages; give it as an input of its own")
        if kind != usual_kind:
            raise InputError(
                f"{header.path}: this view is {_describe(header)} but {usual.path.name} is "
                f"{_describe(usual)}; give all views one size and depth"
            )
    return usual


def _describe(header: Header) -> str:
    depth = "float" if header.peak == 1 else f"{header.peak.bit_length()}-bit"
    return f"{header.width}x{header.height} {depth}"
