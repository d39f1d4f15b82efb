"""Scoring a network on held-out scenes while it trains."""

from collections.abc import Sequence

import numpy as np
import torch

from .. import resize
from ..evaluation.metrics import psnr
from ..lightfield import central
from ..models.base import Model
from .samples import PEAK
from .scenes import Scene

_SIDES = {"dpt-lite": 80, "dpt": 24}
"""The central part of each scene that is scored, in input pixels: a second or two on one core."""


class Validator:
    def __init__(self, scenes: Sequence[Scene], model: Model) -> None:
        self.cases = []
        for scene in scenes:
            luma = scene.luma[central(scene.luma.shape, 5)]
            h, w = (
                min(n // model.scale, _SIDES[model.architecture]) * model.scale
                for n in luma.shape[2:]
            )
            top, left = (luma.shape[2] - h) // 2, (luma.shape[3] - w) // 2
            truth = luma[:, :, top : top + h, left : left + w] / np.float32(PEAK)
            small = np.ascontiguousarray(resize.shrink(truth, model.scale))
            bicubic = psnr(resize.enlarge(small, model.scale), truth).mean()
            self.cases.append((torch.from_numpy(small)[None], truth, bicubic))

    @torch.no_grad()
    def gains(self, model: Model, device: torch.device) -> list[float]:
        """Each scene's PSNR above bicubic's, in dB."""
        return [
            float(psnr(model.infer(small.to(device))[0].cpu().numpy(), truth).mean() - bicubic)
            for small, truth, bicubic in self.cases
        ]
