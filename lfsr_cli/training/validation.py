"""Scoring a network on held-out scenes while it trains."""

from collections.abc import Sequence
from itertools import cycle, product

import numpy as np
import torch

from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import degrade, resize
from lfsr_cli.inference import pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.inference.network import open_network
from lfsr_cli.inference.precision import Precision
from lfsr_cli.lightfield import LightField, central
from lfsr_cli.models.base import Model
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import PEAK
from lfsr_cli.training.scenes import Scene

_FAULTS = {
    "degraded": ("aliased", "blur", "noise", "jpeg"),
    "processed": ("noise=3,shared", "pattern"),
    "moved": ("jitter=2", "unequal"),
    "hexagonal": ("hexagonal", "hexagonal=1.15,noise=3,shared"),
}
"""What stands for each of the recipe's shares. Each fault is scored on a quarter of the region."""


class Validator:
    """Weighs clean and faulty input as the recipe does.

    On clean input alone, the best step is often one that has just traded robustness for it.
    """

    def __init__(
        self, scenes: Sequence[Scene], model: Model, recipe: Recipe, thorough: bool
    ) -> None:
        side = model.validation_side * (2 if thorough else 1)
        self.scenes = [_cases(scene, side, model.scale, recipe) for scene in scenes]

    def gains(self, model: Model, device: torch.device) -> list[float]:
        """Each scene's PSNR above bicubic's, in dB."""
        enlarger = open_network(model, str(device))
        return [
            float(np.average([c.gain(enlarger) for c in cases], weights=[c.share for c in cases]))
            for cases in self.scenes
        ]


class _Case:
    def __init__(
        self, truth: np.ndarray, scale: int, degradation: degrade.Degradation, share: float
    ) -> None:
        small, self.truth = degradation.apply(truth, scale, np.random.default_rng(0))
        self.small = LightField(small[..., None], is_luma=True)
        self.bicubic = psnr(resize.enlarge(small, scale), self.truth).mean()
        self.share = share

    def gain(self, enlarger: Enlarger) -> float:
        settings = pipeline.Settings(precision=Precision.FLOAT32)
        large = pipeline.enlarge(self.small, enlarger, settings).field.views[..., 0]
        return float(psnr(large, self.truth).mean() - self.bicubic)


def _cases(scene: Scene, side: int, scale: int, recipe: Recipe) -> list[_Case]:
    """The scene's central region, clean, and its quarters with each fault."""
    luma = scene.luma[central(scene.luma.shape, 5)]
    h, w = (min(n // scale, side) * scale for n in luma.shape[2:])
    top, left = (luma.shape[2] - h) // 2, (luma.shape[3] - w) // 2
    truth = luma[:, :, top : top + h, left : left + w] / np.float32(PEAK)

    h, w = (n // (2 * scale) * scale for n in (h, w))
    quarters = cycle(truth[:, :, y : y + h, x : x + w] for y, x in product((0, h), (0, w)))
    cases, clean_share = [], 1.0
    for kind, faults in _FAULTS.items():
        share = getattr(recipe, kind)
        if share and min(h, w) >= 4 * scale:
            clean_share *= 1 - share
            for fault, quarter in zip(faults, quarters, strict=False):
                cases.append(_Case(quarter, scale, degrade.parse(fault), share / len(faults)))
    return [_Case(truth, scale, degrade.Degradation(), clean_share), *cases]
