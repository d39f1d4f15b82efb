"""Running a network as BasicLFSR does, so that its scores can stand beside a paper's."""

import time
from os import PathLike

import numpy as np

from lfsr_cli.evaluation.scoring import Enlargement
from lfsr_cli.imaging.exposure import Exposure
from lfsr_cli.inference import passes, pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.inference.precision import Precision
from lfsr_cli.inference.survey import detailed_sample
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.catalog import BICUBIC
from lfsr_cli.models.dpt import DPT
from lfsr_cli.models.store import load_model


def open_enlarger(model: pipeline.ModelSource, scale: int, device: str) -> Enlarger:
    """What runs `model` on each tile just as it is given."""
    if isinstance(model, str | PathLike) and model != BICUBIC:
        model = load_model(model, scale)
    if isinstance(model, DPT):
        model = model.without_border()
    return pipeline.open_enlarger(model, scale, device)


def run(enlarger: Enlarger, small: np.ndarray) -> Enlargement:
    """Enlarge luma [rows, columns, h, w] in its stored order, in that tiling, and in float32.

    Weights that were trained for a normal exposure still get one.
    """
    start = time.perf_counter()
    passes.check_grid(enlarger, small.shape[:2])
    field = LightField(small[..., None], is_luma=True)
    enlarger.prepare(detailed_sample(field, enlarger.grid or 3), Precision.FLOAT32)
    if enlarger.takes_exposure:
        exposure = Exposure.of(small)
        large = exposure.restored(passes.as_published(enlarger, exposure.normal(small)))
    else:
        large = passes.as_published(enlarger, small)
    return Enlargement(large, time.perf_counter() - start, enlarger.arithmetic.value)
