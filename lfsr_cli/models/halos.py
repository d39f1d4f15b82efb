"""A small network that tells from the halos along its edges whether a picture was sharpened.

An enlarging network sees too little at once for that: one halo may be the scene's own. This one
weighs the edges of a whole picture together. `scripts/train_halos.py` trains it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from lfsr_cli.imaging.filters import blurred
from lfsr_cli.models import catalog

_WIDTH = 32
_LAYERS = 4
_GRAIN = 1 / 255


class Reading(NamedTuple):
    """For each picture: the log of the odds that it was sharpened, and if so, how."""

    log_odds: Tensor
    amount: Tensor
    radius: Tensor


class HaloReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, _WIDTH, 3)
        self.layers = nn.ModuleList(nn.Conv2d(_WIDTH, _WIDTH, 3) for _ in range(_LAYERS))
        self.importance = nn.Linear(_WIDTH, 1, bias=False)
        self.verdict = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 3))

    def forward(self, windows: Tensor) -> Reading:
        """Read pictures from the `features` of some windows of each: [picture, window, h, w, 3]."""
        x = self.first(windows.flatten(0, 1).movedim(-1, 1)).relu()
        for layer in self.layers:
            x = x[..., 1:-1, 1:-1] + layer(x).relu()
        pixels = x.movedim(1, -1).reshape(len(windows), -1, _WIDTH)
        summary = self.importance(pixels).mT.softmax(-1) @ pixels
        log_odds, amount, radius = self.verdict(summary[:, 0]).float().unbind(1)
        return Reading(log_odds, amount=0.1 + 1.9 * amount.sigmoid(), radius=2 ** radius.tanh())


def details(luma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A picture's coarse detail, and its fine detail."""
    return luma - blurred(luma, 2), luma - blurred(luma, 0.7)


def features(luma: np.ndarray) -> np.ndarray:
    """A window's coarse and fine detail, each over the contrast nearby, and that contrast."""
    coarse, fine = details(luma)
    contrast = np.sqrt(blurred(np.square(coarse), 2)) + _GRAIN
    return np.dstack([coarse / contrast, 3 * fine / contrast, np.log(40 * contrast) / 2])


@cache
def shipped_reader() -> HaloReader:
    with torch.random.fork_rng(devices=[]):
        reader = HaloReader()
    reader.load_state_dict(safetensors.torch.load_file(catalog.shipped_file("halos")))
    return reader.eval()
