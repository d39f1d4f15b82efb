"""Fast stand-ins for the layers of `dpt-lite`."""

from itertools import product

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.inference.accelerate import blocks, onednn
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models.epipolar import (
    WINDOW,
    EpipolarBlock,
    PlaneConv,
    RowColumnAttention,
    as_features,
)
from lfsr_cli.models.lite import DPTLite

_TOKENS_AT_ONCE = 12_000
"""The scores of this many tokens stay in the cache."""


def arithmetics(model: DPTLite) -> list[Arithmetic]:
    floats = [Arithmetic.BFLOAT16, Arithmetic.FLOAT32]
    return [Arithmetic.INT8, *floats] if model.config.int8 else floats


def bytes_per_pixel(model: DPTLite) -> int:
    return 10 * model.config.width


def swap(name: str, layer: nn.Module, arithmetic: Arithmetic) -> nn.Module | None:
    dtype = onednn.float_type(arithmetic)
    if isinstance(layer, EpipolarBlock):
        rounds = arithmetic is Arithmetic.INT8 and layer.rounds
        return blocks.in_bytes(layer) if rounds else blocks.in_floats(layer, dtype)
    if isinstance(layer, PlaneConv):
        return FusedConv(layer, dtype)
    if isinstance(layer, RowColumnAttention):
        return BandedAttention(layer)
    if isinstance(layer, nn.Linear):
        return FusedLinear(layer)
    return None


class FusedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, x: Tensor) -> Tensor:
        return onednn.multiply(x, self.weight.mT, self.bias)


class FusedConv(nn.Module):
    def __init__(self, conv: PlaneConv, dtype: torch.dtype) -> None:
        super().__init__()
        self.plane, self.conv = conv.plane, blocks.float_conv(conv, dtype)

    def forward(self, x: Tensor) -> Tensor:
        images, dilation = self.plane.as_images(x.to(self.conv.weight.dtype))
        steps = onednn.Steps.keeping_size(self.conv.weight.shape[2:], dilation)
        return as_features(self.conv(images, steps), x)


class BandedAttention(nn.Module):
    """Attention on one small band of pixels at a time, in place.

    No window crosses the edge of a band that starts at multiples of `WINDOW`.
    """

    def __init__(self, attention: RowColumnAttention) -> None:
        super().__init__()
        self.attention = attention

    def forward(self, x: Tensor, source: Tensor | None = None) -> Tensor:
        _, rows, h, columns, w, _ = x.shape
        width = WINDOW * max(_TOKENS_AT_ONCE // (rows * columns * WINDOW**2), 1)
        inputs = [x] if source is None else [x, source]
        for top, left in product(range(0, h, WINDOW), range(0, w, width)):
            band = np.s_[:, :, top : top + WINDOW, :, left : left + width]
            x[band] = self.attention(*(part[band].float().contiguous() for part in inputs))
        return x
