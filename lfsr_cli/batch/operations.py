"""What `upscale`, `convert` and `downscale` each do to a light field in a batch."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.batch.task import Advance, Made, Operation, Task
from lfsr_cli.choices import Orientation
from lfsr_cli.evaluation.protocol import crop_truth
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging import resize
from lfsr_cli.inference import pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.inference.survey import Survey
from lfsr_cli.io.formats import IMAGE_FORMATS
from lfsr_cli.io.output.plan import Outline
from lfsr_cli.lightfield import LightField, quantize
from lfsr_cli.models import catalog
from lfsr_cli.system import scratch

_DEEP_PEAK = 65535


@dataclass(frozen=True)
class Convert(Operation):
    reorient: bool = False
    orientation: Orientation | None = None

    def describe(self) -> dict[str, Any]:
        return {"command": "convert", **asdict(self)}

    def task_for(self, field: LightField) -> Task:
        # Reorienting copies nothing, and the result's grid depends on it.
        result = self._reoriented(field) if self.reorient else field
        return Task(Outline.of(result), lambda scratch_folder, advance: Made(result))

    def _reoriented(self, field: LightField) -> LightField:
        orientation = self.orientation or find_orientation(field.views)
        views = to_standard(field.views, orientation)
        if views.strides == field.views.strides:  # No view has moved.
            return field
        # The old names would tell the old places. Only views that do not exist keep theirs.
        names = field.storage.names
        if names is not None:
            names = to_standard(np.where(names == "", names, np.array(None)), orientation)
        return replace(field, views=views, storage=replace(field.storage, names=names))


@dataclass(frozen=True)
class Downscale(Operation):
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

        def compute(scratch_folder: Path | None, advance: Advance) -> Made:
            small = np.array([[self._shrink(view) for view in row] for row in truth.views])
            if not truth.is_float:
                small = quantize(small / truth.peak, _DEEP_PEAK)
            return Made(LightField(small, is_luma=truth.is_luma, storage=storage))

        return Task(outline, compute)

    def _shrink(self, view: np.ndarray) -> np.ndarray:
        """A view [h, w, channels] at its small size, as floats."""
        planes = np.moveaxis(view, -1, 0)
        return np.moveaxis(resize.shrink(planes, self.factor), 0, -1)


class Upscale(Operation):
    """`open_enlarger` loads torch, so it is called only once an input is ready to be enlarged."""

    def __init__(
        self,
        model: str,
        scale: int | None,
        settings: pipeline.Settings,
        open_enlarger: Callable[[], Enlarger],
    ) -> None:
        self.settings = settings
        self.enlarger = cache(open_enlarger)
        if model == catalog.BICUBIC:
            self.scale = scale or catalog.DEFAULT_SCALE
            self._model = {"model": model}
        else:
            weights = catalog.find(model, scale)
            self.scale = weights.scale
            self._model = {"model": weights.architecture, "weights_file_sha256": weights.digest()}

    def describe(self) -> dict[str, Any]:
        settings = asdict(self.settings)
        del settings["precision"]  # A cluster's processors differ, and their results are alike.
        return {"command": "upscale", "scale": self.scale, **self._model, **settings}

    def load(self) -> None:
        self.enlarger()

    def task_for(self, field: LightField) -> Task:
        def compute(scratch_folder: Path | None, advance: Advance) -> Made:
            out = None
            if scratch_folder:
                shape = pipeline.enlarged_shape(field, self.scale)
                out = scratch.allocate(scratch_folder, shape, field.views.dtype)
            large, found = pipeline.enlarge(field, self.enlarger(), self.settings, out, advance)
            return Made(large, _how_it_ran(self.enlarger(), found))

        scratch_bytes = field.views.nbytes * self.scale**2
        return Task(Outline.of(field, self.scale), compute, scratch_bytes)


def _how_it_ran(enlarger: Enlarger, found: Survey) -> dict[str, Any]:
    device = getattr(enlarger, "device", "cpu")  # Bicubic has none.
    undone = {"unsharpened": round(found.sharpening.amount, 2)} if found.sharpening else {}
    return {"device": str(device), "precision": enlarger.arithmetic, **undone}
