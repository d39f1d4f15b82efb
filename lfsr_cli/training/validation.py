"""Scoring a network on held-out scenes while it trains."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch

from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import degrade, resize
from lfsr_cli.lightfield import central
from lfsr_cli.models.base import Model
from lfsr_cli.training.samples import PEAK
from lfsr_cli.training.scenes import Scene

_SIDES = {"dpt-lite": 64, "dpt": 24}
"""The central part of each scene that is scored, in input pixels: a second on one core."""
_FAULTS = ("aliased", "blur", "noise", "jpeg")
"""Each is scored on one quarter of that part."""


class Validator:
    """Weighs clean and degraded input as the recipe does.

    On clean input alone, the best step is often one that has just traded robustness for it.
    """

    def __init__(
        self, scenes: Sequence[Scene], model: Model, degraded: float, thorough: bool
    ) -> None:
        side = _SIDES[model.architecture] * (2 if thorough else 1)
        self.scenes = [_cases(scene, side, model.scale, degraded) for scene in scenes]

    @torch.no_grad()
    def gains(self, model: Model, device: torch.device) -> list[float]:
        """Each scene's PSNR above bicubic's, in dB."""
        return [
            sum(case.share * case.gain(model, device) for case in cases) for cases in self.scenes
        ]


class _Case:
    def __init__(
        self, truth: np.ndarray, scale: int, degradation: degrade.Degradation, share: float
    ) -> None:
        small, self.truth = degradation.apply(truth, scale, np.random.default_rng(0))
        self.small = torch.from_numpy(np.ascontiguousarray(small))[None]
        self.bicubic = psnr(resize.enlarge(small, scale), self.truth).mean()
        self.share = share

    def gain(self, model: Model, device: torch.device) -> float:
        large = model.infer(self.small.to(device))[0].cpu().numpy()
        return float(psnr(large, self.truth).mean() - self.bicubic)


def _cases(scene: Scene, side: int, scale: int, degraded: float) -> list[_Case]:
    luma = scene.luma[central(scene.luma.shape, 5)]
    h, w = (min(n // scale, side) * scale for n in luma.shape[2:])
    top, left = (luma.shape[2] - h) // 2, (luma.shape[3] - w) // 2
    truth = luma[:, :, top : top + h, left : left + w] / np.float32(PEAK)
    h, w = (n // (2 * scale) * scale for n in (h, w))
    if not (degraded and h and w):
        return [_Case(truth, scale, degrade.Degradation(), 1)]
    quarters = (truth[:, :, y : y + h, x : x + w] for y, x in product((0, h), (0, w)))
    return [
        _Case(truth, scale, degrade.Degradation(), 1 - degraded),
        *(
            _Case(quarter, scale, degrade.parse(fault), degraded / len(_FAULTS))
            for quarter, fault in zip(quarters, _FAULTS, strict=True)
        ),
    ]
