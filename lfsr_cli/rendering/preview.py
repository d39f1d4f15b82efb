"""What `lfsr preview` writes: a contact sheet, an animation or a page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod, sqrt
from pathlib import Path
from typing import Literal

import numpy as np

from lfsr_cli.errors import OutputError
from lfsr_cli.io.reader import ReadOptions, read_one
from lfsr_cli.lightfield import LightField
from lfsr_cli.rendering import animation, files, film, page
from lfsr_cli.rendering.panels import Panel, Source, largest_of, make_panels
from lfsr_cli.rendering.sheet import contact_sheet
from lfsr_cli.rendering.sizes import fitted
from lfsr_cli.system import machine

_USUAL_SIDE = 640
_USUAL_PIXELS = 1 << 27
"""The most pixels in all of a panel's views, which makes those of a large grid smaller."""
_LONGEST_SIDE = 8000
"""Two panels of this side fit every format."""
_HELD_BYTES = 6
"""Per pixel of a GIF's or a WebP's frames, which are all in memory when they are encoded."""


@dataclass(frozen=True)
class PreviewSettings:
    size: int | Literal["full"] | None = None
    """A view's longer side, as shown."""
    motion: str = "circle"
    """`circle` or `focus`."""
    fps: float = 25.0
    seconds: float = 2.0
    orientation: str | None = None

    @property
    def frames(self) -> int:
        return max(round(self.fps * self.seconds), 2)


def write_preview(
    source: Path,
    against: Path | None,
    read_options: ReadOptions,
    path: Path,
    overwrite: bool,
    settings: PreviewSettings,
    advance: Callable[[float], None] = lambda share: None,
) -> None:
    """Show `source`, with `against` on its left, in the form that `path`'s suffix names."""
    suffix = path.suffix.lower()
    if suffix not in (".png", ".html", *film.SUFFIXES):
        raise OutputError(f"{path}: give it a name that ends in .png, .gif, .webp, .mp4 or .html")
    film.check_film(path, settings.fps)
    others = [(against, ReadOptions())] if against else []
    guard = files.guard_for(path, overwrite, [(source, read_options), *others])
    guard.check_file()

    panels = _read_panels(source, against, read_options, path, settings)
    with guard.replacing() as staged:
        if suffix == ".png":
            files.write_picture(staged, contact_sheet(panels))
        elif suffix == ".html":
            staged.write_text(page.make_page(panels), "utf-8")
        else:
            film.write_film(staged, _frames(panels, settings, advance), settings.fps)


def _read_panels(
    source: Path,
    against: Path | None,
    read_options: ReadOptions,
    path: Path,
    settings: PreviewSettings,
) -> list[Panel]:
    if against:
        first, second = files.read_pair(source, against, read_options)
        sources = [(against, second), (source, first)]
    else:
        sources = [(source, read_one(source, read_options))]
    side = _side(largest_of(sources)[1], path.suffix.lower() == ".html", settings.size)
    _check_size(sources, path, side, settings.frames)
    return make_panels(sources, side, settings.orientation)


def _side(field: LightField, is_page: bool, asked: int | Literal["full"] | None) -> int:
    longest = max(field.width, field.height)

    def within(pixels: int, views: int) -> int:
        return int(longest * sqrt(pixels / (views * field.width * field.height)))

    if asked == "full":
        return longest
    if is_page:  # The browser does the magnifying.
        usual = within(page.USUAL_PIXELS, min(prod(field.grid), page.MOST_VIEWS))
        return min(longest, asked or usual)
    if asked:
        return asked
    if longest <= _USUAL_SIDE:
        return _USUAL_SIDE // longest * longest
    return min(_USUAL_SIDE, within(_USUAL_PIXELS, prod(field.grid)))


def _check_size(sources: Sequence[Source], path: Path, side: int, frames: int) -> None:
    if side > _LONGEST_SIDE:
        raise OutputError(f"{path}: the limit is {_LONGEST_SIDE} pixels a side; give a --size")
    _, field = largest_of(sources)
    shown = prod(fitted((field.width, field.height), side))
    needed = 3 * prod(field.grid) * min(shown, field.width * field.height)
    if path.suffix.lower() in (".gif", ".webp"):
        needed += _HELD_BYTES * frames * shown
    needed *= len(sources)
    if needed > (free := machine.free_memory()):
        raise OutputError(
            f"{path}: making it takes {machine.describe_bytes(needed)} of memory and "
            f"{machine.describe_bytes(free)} is free; give a smaller --size, or fewer --seconds"
        )


def _frames(
    panels: Sequence[Panel], settings: PreviewSettings, advance: Callable[[float], None]
) -> Iterator[np.ndarray]:
    motion = animation.focusing if settings.motion == "focus" else animation.circling
    for frame in motion(panels, settings.frames):
        yield frame
        advance(1 / settings.frames)
