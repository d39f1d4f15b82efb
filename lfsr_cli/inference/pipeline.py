"""Upscaling a light field: orient, split into YCbCr, enlarge in tiles, join again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from lfsr_cli.errors import ModelError
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.exposure import within_reach
from lfsr_cli.imaging.filters import each_view
from lfsr_cli.inference import color, passes, shifts, tiling
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.inference.precision import Precision
from lfsr_cli.inference.survey import Survey, detailed_sample, is_reversed, survey
from lfsr_cli.lightfield import LightField
from lfsr_cli.models import catalog
from lfsr_cli.system import scratch

ModelSource = str | PathLike[str] | Callable[..., Any]
"""A shipped model's name, `bicubic`, a weights file, one of our networks, or a user's own."""


@dataclass(frozen=True)
class Settings:
    tile: int | None = None
    orientation: str | None = None
    ensemble: bool = False
    precision: Precision = Precision.AUTO


class Enlarged(NamedTuple):
    field: LightField
    found: Survey
    """What was measured on the input, and so which steps ran."""


def open_enlarger(model: ModelSource, scale: int | None, device: str) -> Enlarger:
    """What runs `model`. Only a network loads torch."""
    if isinstance(model, str) and model == catalog.BICUBIC:
        return Enlarger(catalog.checked_scale(scale) or catalog.DEFAULT_SCALE)
    from lfsr_cli.inference.network import open_network
    from lfsr_cli.inference.own import OwnEnlarger, as_network
    from lfsr_cli.models.base import Model
    from lfsr_cli.models.store import load_model

    network = load_model(model, scale) if isinstance(model, str | PathLike) else model
    if not isinstance(network, Model):
        return OwnEnlarger(as_network(network), scale or catalog.DEFAULT_SCALE, device)
    if scale not in (None, network.scale):
        raise ModelError(f"this model enlarges x{network.scale}, not x{scale}")
    return open_network(network, device)


def enlarged_shape(field: LightField, scale: int) -> tuple[int, ...]:
    return (*field.grid, field.height * scale, field.width * scale, field.channels)


def enlarge(
    field: LightField,
    enlarger: Enlarger,
    settings: Settings,
    out: np.ndarray | None = None,
    advance: Callable[[float], None] = lambda share: None,
) -> Enlarged:
    """Enlarge `field`, into `out` if given. `advance` is told each share of the work done."""
    passes.check_grid(enlarger, field.grid)
    if out is None:
        out = np.empty(enlarged_shape(field, enlarger.scale), field.views.dtype)
    small, large = _in_standard_order(field, out, settings.orientation)
    found = survey(small, enlarger)
    sample = detailed_sample(small, enlarger.grid or 3)
    if found.exposure:
        sample = within_reach(found.exposure.normal(sample))
    enlarger.prepare(sample, settings.precision)

    shape = small.views.shape[:4]
    size = (settings.tile,) * 2 if settings.tile else tiling.tile_size(enlarger, shape)
    job = _Job(small, large, enlarger, found, settings.ensemble)
    for share in tiling.run_tiles(enlarger, shape, size, job.enlarge_tile):
        scratch.release(out)
        advance(share)
    return Enlarged(replace(field, views=out, lattice=None), found)


def _in_standard_order(
    field: LightField, out: np.ndarray, given: str | None
) -> tuple[LightField, np.ndarray]:
    """The input and the place for its result, with their views in the order that networks take."""
    orientation = given or find_orientation(field.views)
    views, large = to_standard(field.views, orientation), to_standard(out, orientation)
    small = LightField(views, field.peak, field.is_luma, lattice=field.lattice)
    if not given and is_reversed(small):
        both = np.s_[::-1, ::-1]
        return small.select(*both), large[both]
    return small, large


@dataclass(frozen=True)
class _Job:
    """The path of one tile from `small` into `large`."""

    small: LightField
    large: np.ndarray
    enlarger: Enlarger
    found: Survey
    ensemble: bool

    def enlarge_tile(self, tile: tiling.Tile) -> None:
        scale = self.enlarger.scale
        part = self.small.crop(tile.y.read, tile.x.read)
        luma = part.luma()
        for unlit, lit in self.found.stand_ins.items():
            luma[unlit] = luma[lit]
        if self.found.sharpening:
            luma = each_view(luma, self.found.sharpening.undone)
        enlarged = self._at_normal_exposure(luma, tile)

        y, x = tile.y.scaled(scale), tile.x.scaled(scale)
        inner = y.inner, x.inner
        for place in np.ndindex(part.grid):
            is_unlit = place in self.found.stand_ins
            view = resize.enlarge(part.view_luma(*place), scale) if is_unlit else enlarged[place]
            self.large[place][y.keep, x.keep] = color.large_view(
                part, place, view[inner], scale, inner
            )

    def _at_normal_exposure(self, luma: np.ndarray, tile: tiling.Tile) -> np.ndarray:
        exposure = self.found.exposure
        if exposure is None:
            return self._through_network(luma, tile)
        normal = exposure.normal(luma)
        usual = within_reach(normal)
        large = self._through_network(usual, tile)
        for place in np.ndindex(luma.shape[:2]):
            if (outliers := normal[place] - usual[place]).any():
                large[place] += resize.enlarge(outliers, self.enlarger.scale)
            large[place] = exposure.restored(large[place])
        return large

    def _through_network(self, luma: np.ndarray, tile: tiling.Tile) -> np.ndarray:
        lattice = self.found.lattice
        here = lattice.cropped(tile.y.read.start, tile.x.read.start) if lattice else None
        run = partial(
            passes.ensemble if self.ensemble else passes.once, self.enlarger, lattice=here
        )
        if self.found.disparities is None:
            return run(luma)
        return shifts.enlarge(run, luma, self.found.disparities, self.enlarger.scale)
