"""Light fields made ready for a screen: one size, 8-bit sRGB, and bright enough to see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.orientation import find_orientation
from lfsr_cli.imaging import resize
from lfsr_cli.lightfield import LightField, quantize
from lfsr_cli.rendering.cameras import Cameras, Place, arrange, colours
from lfsr_cli.rendering.light import ToneCurve, srgb_transform
from lfsr_cli.rendering.sizes import Size, fitted, reduced
from lfsr_cli.system.threads import in_threads

Source = tuple[Path, LightField]

_DIM = 0.5
"""Deep data whose highlights stay below this share of white is brightened."""
_OVERSHOOT = 1.5
"""Floats whose highlights pass this are darkened."""


@dataclass(frozen=True)
class Panel:
    caption: str
    cameras: Cameras
    """Their views are uint8 sRGB, reduced to `size` if they were larger."""
    size: Size
    """The size at which a view is shown."""
    scale: int
    """How many times smaller than the other panel's its light field was."""
    pixel: float
    """One pixel of these views, in pixels of the light field."""

    @property
    def views(self) -> np.ndarray:
        return self.cameras.field.views

    def evenly_lit(self, place: Place) -> np.ndarray:
        """A lit view, as bright as the central one."""
        if (gain := self.cameras.gains[place]) == 1:
            return self.views[place]
        curve = ToneCurve(self.cameras.field)
        table = curve.from_light(curve.to_light(np.linspace(0, 1, 256)) / gain)
        return cv2.LUT(self.views[place], quantize(table, 255))

    def magnified(self, picture: np.ndarray, method: int) -> np.ndarray:
        return cv2.resize(picture, self.size, interpolation=method)


def largest_of(sources: Sequence[Source]) -> Source:
    return max(sources, key=lambda source: source[1].width)


def sharpest(panels: Sequence[Panel]) -> Panel:
    """The panel to measure depth on."""
    return min(reversed(panels), key=lambda panel: panel.scale)


def make_panels(sources: Sequence[Source], side: int, orientation: str | None) -> list[Panel]:
    """Show each light field with `side` pixels on its longer side. A smaller one gets bicubic."""
    path, largest = largest_of(sources)
    scales = [_scale_between(source, (path, largest)) for source in sources]
    orientation = orientation or find_orientation(largest.views)
    native = largest.width, largest.height
    size, kept = fitted(native, side), fitted(native, min(side, max(native)))
    white = _white(largest)
    return [
        Panel(
            _caption(path, scale),
            _for_screen(arrange(field, orientation), kept, white),
            size,
            scale,
            field.width / kept[0],
        )
        for (path, field), scale in zip(sources, scales, strict=True)
    ]


def _scale_between(source: Source, largest: Source) -> int:
    (path, field), (other, large) = source, largest
    scale = round(large.width / field.width)
    # Enlarging or shrinking may have trimmed a few pixels.
    misfit = max(abs(field.height * scale - large.height), abs(field.width * scale - large.width))
    if field.grid != large.grid or misfit >= 4 * scale:
        cure = "try --views" if field.grid != large.grid else "give the same scene at two scales"
        raise InputError(
            f"{path}: {field.grid[0]}x{field.grid[1]} views of {field.width}x{field.height} "
            f"do not match {other}, {large.grid[0]}x{large.grid[1]} of "
            f"{large.width}x{large.height}; {cure}"
        )
    return scale


def _caption(path: Path, scale: int) -> str:
    name = path.resolve().name.encode(errors="replace").decode()
    return name + (f", bicubic x{scale}" if scale > 1 else "")


def _white(field: LightField) -> float:
    """The share of the field's own white that is shown as white."""
    if field.bits == 8:
        return 1.0
    central = colours(field.views[field.grid[0] // 2, field.grid[1] // 2])
    # The median filter removes hot pixels. It keeps a few small beads on black, which a
    # percentile would miss.
    highlight = float(cv2.medianBlur(ToneCurve(field).shares(central), 3).max())
    return highlight if 0 < highlight < _DIM or highlight > _OVERSHOOT else 1.0


def _for_screen(cameras: Cameras, size: Size, white: float) -> Cameras:
    field = cameras.field
    curve, to_srgb = ToneCurve(field), srgb_transform(field.storage.icc)
    scale = ceil(size[0] / field.width)
    views = np.empty((*field.grid, size[1], size[0], 3), np.uint8)

    def convert(place: tuple[int, ...]) -> None:
        view = field.views[place]
        if scale > 1:
            view = np.moveaxis(resize.enlarge(np.moveaxis(colours(view), -1, 0), scale), 0, -1)
        view = colours(reduced(view, size))
        if view.dtype != np.uint8 or field.peak != 255 or field.is_luma or white != 1:
            view = quantize(curve.shares(view) / white, 255)
        views[place] = view
        if to_srgb:
            picture = Image.fromarray(views[place]).convert(to_srgb.input_mode)
            views[place] = np.asarray(to_srgb.apply(picture))

    in_threads(convert, np.ndindex(field.grid))
    return replace(cameras, field=LightField(views))
