"""What `upscale`, `convert` and `downscale` each do to a light field in a batch."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.batch.jobs import Advance, Task
from lfsr_cli.choices import Orientation
from lfsr_cli.evaluation.protocol import crop_truth
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging import resize
from lfsr_cli.inference import passes, pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.io.formats import IMAGE_FORMATS
from lfsr_cli.io.output.plan import Outline
from lfsr_cli.lightfield import LightField, quantize
from lfsr_cli.models import catalog
from lfsr_cli.system import scratch

_DEEP_PEAK = 65535


@dataclass(frozen=True)
class Convert:
    reorient: bool = False
    orientation: Orientation | None = None

    def describe(self) -> dict[str, Any]:
        return {"command": "convert", **asdict(self)}

    def task_for(self, field: LightField) -> Task:
        # Reorienting copies nothing, and the result's grid depends on it.
        result = self._reoriented(field) if self.reorient else field
        return Task(Outline.of(result), lambda scratch_file, advance: result)

    def _reoriented(self, field: LightField) -> LightField:
        views = to_standard(field.views, self.orientation or find_orientation(field.views))
        if views.strides == field.views.strides:  # No view has moved.
            return field
        # The old names would tell the old places.
        return replace(field, views=views, storage=replace(field.storage, names=None))


@dataclass(frozen=True)
class Downscale:
    factor: int = 4
    views: int | None = None

    def describe(self) -> dict[str, Any]:
        return {"command": "downscale", "scale": self.factor}

    def task_for(self, field: LightField) -> Task:
        truth = crop_truth(field, self.views)
        # The protocol never rounds, so whole numbers become 16-bit, in a format that holds them.
        storage = replace(truth.storage, ppm_peak=None)
        if storage.format in IMAGE_FORMATS and IMAGE_FORMATS[storage.format].bits < 16:
            storage = replace(storage, format="png")
        outline = replace(
            Outline.of(truth),
            height=truth.height // self.factor,
            width=truth.width // self.factor,
            peak=1 if truth.is_float else _DEEP_PEAK,
            storage=storage,
        )

        def compute(scratch_file: Path | None, advance: Advance) -> LightField:
            small = np.array([[self._shrink(view) for view in row] for row in truth.views])
            if not truth.is_float:
                small = quantize(small / truth.peak, _DEEP_PEAK)
            return LightField(small, is_luma=truth.is_luma, storage=storage)

        return Task(outline, compute)

    def _shrink(self, view: np.ndarray) -> np.ndarray:
        """A view [h, w, channels] at its small size, as floats."""
        planes = np.moveaxis(view, -1, 0)
        return np.moveaxis(resize.shrink(planes, self.factor), 0, -1)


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
        settings = asdict(self.settings)
        del settings["precision"]  # A cluster's processors differ, and their results are alike.
        return {"command": "upscale", "scale": self.scale, **self._model, **settings}

    @cached_property
    def _model(self) -> dict[str, Any]:
        if self.model == catalog.BICUBIC:
            return {"model": self.model}
        weights = catalog.find(self.model, self.given_scale)
        return {"model": weights.architecture, "weights_file_sha256": weights.digest()}

    def task_for(self, field: LightField) -> Task:
        passes.check_grid(self.enlarger, field.grid)

        def compute(scratch_file: Path | None, advance: Advance) -> LightField:
            shape = pipeline.enlarged_shape(field, self.scale)
            out = scratch.allocate(scratch_file, shape, field.views.dtype) if scratch_file else None
            return pipeline.enlarge(field, self.enlarger, self.settings, out, advance)

        return Task(
            Outline.of(field, self.scale),
            compute,
            scratch_bytes=field.views.nbytes * self.scale**2,
            remarks=lambda: {"precision": self.enlarger.arithmetic},
        )
