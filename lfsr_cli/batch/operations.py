"""What `upscale`, `convert` and `downscale` each do to a light field in a batch."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.batch.jobs import Advance
from lfsr_cli.errors import OutputError
from lfsr_cli.evaluation.protocol import crop_truth
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging import resize
from lfsr_cli.inference import pipeline, tiling
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.io.output.options import OutputPlan
from lfsr_cli.lightfield import LightField, quantize
from lfsr_cli.models import catalog
from lfsr_cli.system import machine, scratch

_LARGEST_IN_MEMORY = 10**9
"""A larger result goes through a file. A mosaic or an array, which gains less, from twice this."""
_WHOLE_IMAGE_COPIES = {"tiff": 2, "bmp": 3, "jpg": 3, "webp": 6}
"""These encoders hold the whole image, this many times over."""


def _check_encoder_memory(plan: OutputPlan) -> None:
    views = plan.shape[0] * plan.shape[1]
    share = min(machine.threads() / views, 1) if plan.storage.layout == "views" else 1
    needed = plan.size * share * _WHOLE_IMAGE_COPIES.get(plan.storage.format, 0)
    if needed > (free := machine.free_memory()):
        raise OutputError(
            f"writing this {plan.storage.format.upper()} takes {machine.describe_bytes(needed)} of "
            f"memory and {machine.describe_bytes(free)} is free; use --format png"
        )


@dataclass(frozen=True)
class Convert:
    reorient: bool = False
    orientation: str | None = None
    scale = 1

    def describe(self) -> dict[str, Any]:
        return {"command": "convert", **asdict(self)}

    def select(self, field: LightField) -> LightField:
        if not self.reorient:
            return field
        views = to_standard(field.views, self.orientation or find_orientation(field.views))
        # The old names would tell the old places.
        moved = views.strides != field.views.strides
        return (
            replace(field, views=views, storage=replace(field.storage, names=None))
            if moved
            else field
        )

    def scratch(self, field: LightField, plan: OutputPlan) -> int:
        _check_encoder_memory(plan)
        return 0

    def apply(self, field: LightField, scratch_file: Path | None, advance: Advance) -> LightField:
        return field


@dataclass(frozen=True)
class Downscale(Convert):
    factor: int = 4
    views: int | None = None

    def describe(self) -> dict[str, Any]:
        return {"command": "downscale", "scale": self.factor}

    def select(self, field: LightField) -> LightField:
        truth = crop_truth(field, self.views)
        shape = (*truth.grid, truth.height // self.factor, truth.width // self.factor, -1)
        small = np.array(
            [
                np.moveaxis(
                    resize.shrink(np.moveaxis(truth.views[place], -1, 0), self.factor), 0, -1
                )
                for place in np.ndindex(truth.grid)
            ]
        ).reshape(shape)
        # The protocol never rounds, so whole numbers become 16-bit where the format allows.
        views = small if field.is_float else quantize(small / field.peak, 65535)
        deep = field.storage.format if field.storage.format not in ("bmp", "webp") else "png"
        form = replace(truth.storage, format=deep, ppm_peak=None)
        return LightField(views, is_luma=field.is_luma, storage=form)


@dataclass(frozen=True)
class Upscale:
    model: str
    given_scale: int | None
    device: str
    settings: pipeline.Settings

    def __post_init__(self) -> None:
        self.describe()  # A wrong model or device fails once, not once for each input.

    @cached_property
    def enlarger(self) -> Enlarger:
        return pipeline.open_enlarger(self.model, self.given_scale, self.device)

    @property
    def scale(self) -> int:
        return self.enlarger.scale

    def describe(self) -> dict[str, Any]:
        return {"command": "upscale", "scale": self.scale, **self._model, **asdict(self.settings)}

    @cached_property
    def _model(self) -> dict[str, Any]:
        if self.model == catalog.BICUBIC:
            return {"model": self.model}
        weights = catalog.find(self.model, self.given_scale)
        return {"model": weights.architecture, "weights_file_sha256": weights.digest()}

    def select(self, field: LightField) -> LightField:
        tiling.check_grid(self.enlarger, field.grid)
        return field

    def scratch(self, field: LightField, plan: OutputPlan) -> int:
        _check_encoder_memory(plan)
        size = field.views.nbytes * self.scale**2
        largest = _LARGEST_IN_MEMORY * (1 if plan.storage.layout == "views" else 2)
        return size if size > min(largest, machine.free_memory() // 3) else 0

    def apply(self, field: LightField, scratch_file: Path | None, advance: Advance) -> LightField:
        shape = pipeline.enlarged_shape(field, self.scale)
        out = scratch.allocate(scratch_file, shape, field.views.dtype) if scratch_file else None
        return pipeline.enlarge(field, self.enlarger, self.settings, out, advance)
