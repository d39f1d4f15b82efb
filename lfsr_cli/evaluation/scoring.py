"""Scoring models, or finished results, on one scene."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.evaluation import metrics
from lfsr_cli.imaging.color import grey_to_luma
from lfsr_cli.inference import pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.lightfield import LightField, central


@dataclass(frozen=True)
class Score:
    dataset: str
    scene: str
    model: str
    scale: int
    psnr: float
    ssim: float
    ssim_paper: float
    bicubic_psnr: float
    seconds: float | None
    """The model's own time; None for a result that was made elsewhere."""
    epi_psnr: float | None
    view_psnr: list[list[float]]
    arithmetic: str | None
    """What the model ran in; None for a result that was made elsewhere."""
    note: str | None
    """What must be said beside these figures."""

    @property
    def worst_view_psnr(self) -> float:
        return min(map(min, self.view_psnr))


class Enlargement(NamedTuple):
    """What a method made, as luma [rows, columns, h, w], and how, if that is known."""

    luma: np.ndarray
    seconds: float | None = None
    arithmetic: str | None = None


def run_model(enlarger: Enlarger, small: np.ndarray, settings: pipeline.Settings) -> Enlargement:
    """Enlarge luma as `upscale` does."""
    start = time.perf_counter()
    field = LightField(small[..., None], is_luma=True)
    large = pipeline.enlarge(field, enlarger, settings).field.views[..., 0]
    return Enlargement(large, time.perf_counter() - start, enlarger.arithmetic.value)


def match_result(
    path: Path, result: LightField, whole: tuple[int, ...], truth: np.ndarray
) -> Enlargement:
    """A finished result's luma, for the views and pixels of `truth`.

    Its grid and its size may each be that of the `whole` truth or that of the protocol's crop.
    """
    if result.grid not in (whole[:2], truth.shape[:2]) or (
        (result.height, result.width) not in (whole[2:4], truth.shape[2:])
    ):
        raise InputError(
            f"{path}: the result is {_describe(result.views.shape)} but the truth is "
            f"{_describe(whole)}, of which {_describe(truth.shape)} are scored"
        )
    scored = result.select(*central(result.grid, max(truth.shape[:2])))
    scored = scored.crop(slice(truth.shape[2]), slice(truth.shape[3]))
    if scored.channels > 1:
        return Enlargement(scored.luma())
    # Scripts save luma as if it were grey. The two differ by far more than any method errs.
    values = scored.views[..., 0].astype(np.float32) / scored.peak
    readings = (values, grey_to_luma(values))
    return Enlargement(max(readings, key=lambda luma: metrics.psnr(luma, truth).mean()))


def _describe(shape: tuple[int, ...]) -> str:
    return f"{shape[0]}x{shape[1]} views of {shape[3]}x{shape[2]}"


def measure(result: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    """The figures of a `Score` that come from comparing the two."""
    views = metrics.psnr(result, truth)
    ssim, ssim_paper = metrics.ssim(result, truth)
    return {
        "psnr": float(views.mean()),
        "ssim": ssim,
        "ssim_paper": ssim_paper,
        "epi_psnr": metrics.epipolar_psnr(result, truth),
        "view_psnr": views.round(3).tolist(),
    }
