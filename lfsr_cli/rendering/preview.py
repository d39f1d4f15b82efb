"""Pictures and animations that show a light field, or two side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt, prod
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lfsr_cli.errors import InputError
from lfsr_cli.geometry import parallax
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import luma_to_grey
from lfsr_cli.lightfield import LightField, central, quantize
from lfsr_cli.system.atomic import replacing

_SIDE = 640
"""The longest side of a view as shown. Larger views are reduced, and small ones magnified."""
_PIXELS = 1 << 26
"""The most pixels in all of a panel's views, which makes those of a large grid smaller."""
_GAP = 8
_CAPTION = 26
_STRIP = 45
_BACKGROUND = 32
_FRAMES = 24
_FRAME_MS = 80
_REFOCUS_VIEWS = 9


@dataclass(frozen=True)
class Panel:
    caption: str
    views: np.ndarray
    """uint8 RGB [rows, columns, h, w, 3], in the standard orientation."""


def panels(fields: Sequence[tuple[Path, LightField]]) -> list[Panel]:
    """Bring light fields to one size. One that is a half or a quarter of it gets bicubic."""
    path, largest = max(fields, key=lambda named: named[1].width)
    orientation = find_orientation(largest.views)
    longest = max(largest.height, largest.width)
    side = min(_SIDE, isqrt(_PIXELS // prod(largest.grid)))
    zoom = side // longest or side / longest
    size = max(round(largest.width * zoom), 1), max(round(largest.height * zoom), 1)
    made = []
    for other, field in fields:
        scale = round(largest.width / field.width)
        if field.grid != largest.grid or abs(field.height * scale - largest.height) >= 4 * scale:
            raise InputError(
                f"{other}: {field.grid[0]}x{field.grid[1]} views of {field.width}x{field.height} "
                f"do not match {path}, {largest.grid[0]}x{largest.grid[1]} of "
                f"{largest.width}x{largest.height}; try --views"
            )
        oriented = to_standard(field.views, orientation)
        views = np.array([[_shown(field, view, scale, size) for view in row] for row in oriented])
        made.append(
            Panel(other.resolve().name + (f", bicubic x{scale}" if scale > 1 else ""), views)
        )
    return made


def _shown(field: LightField, view: np.ndarray, scale: int, size: tuple[int, int]) -> np.ndarray:
    colours = view[..., [0, 1, 2] if field.channels >= 3 else [0, 0, 0]] / np.float32(field.peak)
    if field.is_luma:
        colours = luma_to_grey(colours)
    if scale > 1:
        colours = np.moveaxis(resize.enlarge(np.moveaxis(colours, -1, 0), scale), 0, -1)
    method = cv2.INTER_AREA if size[0] < colours.shape[1] else cv2.INTER_NEAREST
    return cv2.resize(quantize(colours, 255), size, interpolation=method)


def write_preview(path: Path, shown: Sequence[Panel], motion: str) -> None:
    """A contact sheet for a .png; else an animation, whose `motion` is `circle` or `focus`."""
    suffix = path.suffix.lower()
    with replacing(path) as staged:
        if suffix == ".png":
            iio.imwrite(
                staged, _side_by_side(shown, [_sheet(p.views) for p in shown]), extension=suffix
            )
            return
        if motion == "focus":
            shifts = _disparities(shown[0].views)
            films = [[_refocused(panel.views, shift) for shift in shifts] for panel in shown]
            films = [film + film[-2:0:-1] for film in films]
        else:
            films = [[panel.views[place] for place in _orbit(panel.views.shape)] for panel in shown]
        frames = np.array([_side_by_side(shown, pictures) for pictures in zip(*films, strict=True)])
        iio.imwrite(
            staged,
            frames,
            extension=suffix,
            plugin="pillow",
            duration=_FRAME_MS,
            loop=0,
            quality=90,
        )


def _sheet(views: np.ndarray) -> np.ndarray:
    """The central view, its epipolar strips below and to the right, and then all the views."""
    rows, columns, height, width, _ = views.shape
    row, column = rows // 2, columns // 2
    across = cv2.resize(
        views[row, :, height // 2], (width, _STRIP), interpolation=cv2.INTER_NEAREST
    )
    down = cv2.resize(
        views[:, column, :, width // 2], (height, _STRIP), interpolation=cv2.INTER_NEAREST
    )
    factor = max(rows, columns)
    size = (
        max((width + _GAP + _STRIP) // factor - 2, 1),
        max((height + _GAP + _STRIP) // factor - 2, 1),
    )
    thumbnails = _joined(
        [
            _joined([cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in line], 1, 2)
            for line in views
        ],
        0,
        2,
    )
    return _joined([_joined([views[row, column], down.swapaxes(0, 1)], 1), across, thumbnails], 0)


def _joined(pictures: Sequence[np.ndarray], axis: int, gap: int = _GAP) -> np.ndarray:
    """Pictures in a column (axis 0) or a row (axis 1), on the background."""
    pictures = [picture.swapaxes(0, axis) for picture in pictures]
    length = sum(len(picture) + gap for picture in pictures) - gap
    canvas = np.full((length, max(p.shape[1] for p in pictures), 3), _BACKGROUND, np.uint8)
    start = 0
    for picture in pictures:
        canvas[start : start + len(picture), : picture.shape[1]] = picture
        start += len(picture) + gap
    return canvas.swapaxes(0, axis)


def _side_by_side(shown: Sequence[Panel], pictures: Sequence[np.ndarray]) -> np.ndarray:
    columns = []
    for panel, picture in zip(shown, pictures, strict=True):
        band = Image.new("RGB", (picture.shape[1], _CAPTION), (_BACKGROUND,) * 3)
        text = panel.caption.encode(errors="replace").decode()
        ImageDraw.Draw(band).text((4, 4), text, "white", ImageFont.load_default(15))
        columns.append(_joined([np.asarray(band), picture], 0, 0))
    return _joined(columns, 1, 2 * _GAP)


def _orbit(shape: tuple[int, ...]) -> list[tuple[int, int]]:
    """Views around an ellipse within the grid, which stays clear of a Lytro's black corners."""
    centre = (np.array(shape[:2]) - 1) / 2
    radius = np.where(centre > 2, np.maximum(0.7 * centre, 2), centre)
    angles = (np.arange(_FRAMES) + 0.5) * 2 * np.pi / _FRAMES
    places = np.rint(centre + radius * np.column_stack([np.sin(angles), np.cos(angles)]))
    return [(int(row), int(column)) for row, column in places]


def _disparities(views: np.ndarray) -> np.ndarray:
    """Shifts per view that bring the scene's depths into focus, one after the other."""
    row, column = views.shape[0] // 2, views.shape[1] // 2
    axis, neighbour = (0, views[row, column - 1]) if column else (1, views[row - 1, column])
    centre = parallax.prepare(views[row, column])
    flow = parallax.track(centre, parallax.prepare(neighbour), parallax.find_points(centre))
    moved = -flow[flow.any(1), axis]
    near, far = np.percentile(moved, [2, 98]) if len(moved) else (0, 0)
    return np.linspace(near - 0.2, far + 0.2, _FRAMES // 2 + 1)


def _refocused(views: np.ndarray, shift: float) -> np.ndarray:
    views = views[central(views.shape, _REFOCUS_VIEWS)]
    rows, columns, height, width, _ = views.shape
    total = np.zeros((height, width, 3), np.float32)
    for row, column in np.ndindex(rows, columns):
        dx, dy = shift * ((columns - 1) / 2 - column), shift * ((rows - 1) / 2 - row)
        matrix = np.array([[1, 0, dx], [0, 1, dy]])
        total += cv2.warpAffine(
            views[row, column], matrix, (width, height), borderMode=cv2.BORDER_REPLICATE
        )
    return np.rint(total / (rows * columns)).astype(np.uint8)
