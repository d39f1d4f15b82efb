"""Upscaling a light field: orient, split into YCbCr, enlarge in tiles, join again."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from os import PathLike
from typing import TYPE_CHECKING

import cv2
import numpy as np

from lfsr_cli.errors import LfsrError, ModelError, OutputError
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import RGB_TO_YCBCR, YCBCR_TO_RGB, luma_to_grey
from lfsr_cli.inference import tiling
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.lightfield import LightField, quantize
from lfsr_cli.models import catalog
from lfsr_cli.system import machine, scratch

if TYPE_CHECKING:
    from lfsr_cli.models.base import Model

_UNLIT = 0.05
"""A view this much darker than the brightest is outside the lens's aperture."""


@dataclass(frozen=True)
class Settings:
    tile: int | None = None
    orientation: str | None = None
    ensemble: bool = False


def upscale(
    field: LightField,
    scale: int | None = None,
    model: "str | PathLike[str] | Model" = catalog.DEFAULT_MODEL,
    *,
    device: str = "auto",
    tile: int | None = None,
    orientation: str | None = None,
    ensemble: bool = False,
) -> LightField:
    """Enlarge every view. The result has the type, channels, order and names of `field`.

    `model` is a shipped model's name, `bicubic`, a weights file, or a module from `load_model`,
    which is moved to `device`. `scale` defaults to a file's or module's own, and otherwise to 4.
    """
    if tile is not None and tile < 1:
        raise LfsrError(f"tile must be 1 or more, not {tile}")
    enlarger = open_enlarger(model, scale, device)
    size = field.views.nbytes * enlarger.scale**2
    if size > (free := machine.free_memory()):
        raise OutputError(
            f"the result takes {machine.describe_bytes(size)} and {machine.describe_bytes(free)} "
            "of memory is free; `lfsr upscale` can write it to a folder of views instead"
        )
    return enlarge(field, enlarger, Settings(tile, orientation, ensemble))


def open_enlarger(model: "str | PathLike[str] | Model", scale: int | None, device: str) -> Enlarger:
    if model == catalog.BICUBIC:
        return Enlarger(catalog.checked_scale(scale) or catalog.DEFAULT_SCALE)
    from lfsr_cli.inference.network import NetworkEnlarger
    from lfsr_cli.models.store import load_model

    network = load_model(model, scale) if isinstance(model, str | PathLike) else model
    if scale not in (None, network.scale):
        raise ModelError(f"this model enlarges x{network.scale}, not x{scale}")
    return NetworkEnlarger(network, device)


def enlarged_shape(field: LightField, scale: int) -> tuple[int, ...]:
    return (*field.grid, field.height * scale, field.width * scale, field.channels)


def enlarge(
    field: LightField,
    enlarger: Enlarger,
    settings: Settings,
    out: np.ndarray | None = None,
    advance: Callable[[float], None] = lambda share: None,
) -> LightField:
    """Enlarge `field`, into `out` if given. `advance` is told each share of the work done."""
    tiling.check_grid(enlarger, field.grid)
    if out is None:
        out = np.empty(enlarged_shape(field, enlarger.scale), field.views.dtype)
    orientation = settings.orientation or find_orientation(field.views)
    small = LightField(to_standard(field.views, orientation), field.peak, field.is_luma)
    large = to_standard(out, orientation)
    level = _brightness(small)
    if not settings.orientation and _is_reversed(level):
        both = np.s_[::-1, ::-1]
        small, large, level = small.select(*both), large[both], level[both]
    stand_ins = _stand_ins(level)
    shape = small.views.shape[:4]
    size = (settings.tile,) * 2 if settings.tile else tiling.tile_size(enlarger, shape)

    def luma_at(ys: slice, xs: slice) -> np.ndarray:
        luma = small.crop(ys, xs).luma()
        for unlit, lit in stand_ins.items():
            luma[unlit] = luma[lit]
        return luma

    def finish(tile: tiling.Tile, luma: np.ndarray, place: tuple[int, ...]) -> None:
        y, x = (span.scaled(enlarger.scale) for span in tile)
        part = small.crop(tile[0].read, tile[1].read)
        sharp = luma[place]
        if place in stand_ins:
            sharp = resize.enlarge(part.view_luma(*place), enlarger.scale)[y.inner, x.inner]
        large[place][y.keep, x.keep] = _join(part, place, sharp, enlarger.scale, (y.inner, x.inner))

    with ThreadPoolExecutor(machine.threads()) as pool:
        for tile, luma in tiling.run_tiles(enlarger, shape, luma_at, size, settings.ensemble):
            list(pool.map(partial(finish, tile, luma), np.ndindex(small.grid)))
            scratch.release(out)
            advance(luma.size / prod(out.shape[:4]))
    return replace(field, views=out)


def _join(
    small: LightField,
    place: tuple[int, ...],
    luma: np.ndarray,
    scale: int,
    inner: tuple[slice, slice],
) -> np.ndarray:
    """One large view's pixels, from its enlarged luma and the bicubic of its other channels."""
    if small.is_luma:
        return luma[..., None]
    view = small.views[place].astype(np.float32) / small.peak

    def enlarged(plane: np.ndarray) -> np.ndarray:
        return resize.enlarge(plane, scale)[inner]

    if small.channels >= 3:
        chroma = cv2.transform(np.ascontiguousarray(view[..., :3]), RGB_TO_YCBCR[1:])
        ycbcr = cv2.merge([luma, enlarged(chroma[..., 0]), enlarged(chroma[..., 1])])
        pixels = cv2.transform(ycbcr, YCBCR_TO_RGB)
    else:
        pixels = luma_to_grey(luma)[..., None]
    if small.has_alpha:
        pixels = np.dstack([pixels, enlarged(view[..., -1])])
    if small.is_float:
        return pixels.clip(min(view.min(), 0), max(view.max(), 1))
    return quantize(pixels, small.peak)


def _brightness(field: LightField) -> np.ndarray:
    """Each view's mean grey, [rows, columns], from a sample of its pixels."""
    sample = slice(None, None, max(min(field.height, field.width) // 64, 1))
    return luma_to_grey(field.crop(sample, sample).luma().mean((2, 3), np.float64))


def _is_reversed(level: np.ndarray) -> bool:
    """Pick one of a grid's two standard orders by its content.

    Reversing both view axes keeps a grid standard, but moves a network's result by up to 0.1 dB.
    Any rule will do that flips with the order, so that how views were stored has no effect.
    """
    return bool(((level - level[::-1, ::-1]) * np.indices(level.shape).sum(0)).sum() < -1e-6)


def _stand_ins(level: np.ndarray) -> dict[tuple[int, ...], tuple[int, ...]]:
    """For each black view, the nearest lit one, which the network sees in its place."""
    unlit = (level < _UNLIT * level.max()) & (level.max() > 1e-6)
    lit = np.argwhere(~unlit)
    return {
        tuple(place): tuple(lit[np.square(lit - place).sum(1).argmin()])
        for place in np.argwhere(unlit)
    }
