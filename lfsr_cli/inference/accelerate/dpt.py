"""Fast stand-ins for the layers of `dpt`."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.inference.accelerate import onednn
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models.base import LEAKY_SLOPE
from lfsr_cli.models.dpt import DPT
from lfsr_cli.models.dpt_layers import (
    Conv,
    DotProductAttention,
    LeakyConv,
    ResidualASPP,
    Upsampler,
)

_PER_VIEW = ("features", "pyramid", "reconstruction")
"""The layers that treat each view alone."""


def arithmetics(model: DPT) -> list[Arithmetic]:
    """Its sharp attention magnifies rounding, and the published weights were not trained for it."""
    return [Arithmetic.FLOAT32]


def bytes_per_pixel(model: DPT) -> int:
    return 20 * model.joined_width


def swap(name: str, layer: nn.Module, arithmetic: Arithmetic) -> nn.Module | None:
    if name in _PER_VIEW:
        return ViewByView(layer)
    if isinstance(layer, ResidualASPP):
        return SummedASPP(layer)
    if isinstance(layer, Conv):
        return FusedConv(layer)
    if isinstance(layer, DotProductAttention):
        return FastAttention()
    if isinstance(layer, Upsampler):
        return FoldedUpsampler(layer)
    return None


class FusedConv(nn.Module):
    def __init__(self, conv: Conv) -> None:
        super().__init__()
        self.conv = conv
        self.slope = LEAKY_SLOPE if isinstance(conv, LeakyConv) else None

    def forward(self, x: Tensor) -> Tensor:
        conv = self.conv
        if conv.in_channels == 1:
            # A 1x1 convolution of one channel is a product, and this one comes out channels-last.
            return (x.movedim(1, -1) * conv.weight.flatten()).movedim(-1, 1)
        steps = onednn.Steps.keeping_size(conv.kernel_size, conv.dilation)
        return onednn.FloatConv(conv.weight, conv.bias, self.slope)(x, steps)


class SummedASPP(nn.Module):
    """Convolving joined channels is summing a convolution of each part, which saves a copy."""

    def __init__(self, aspp: ResidualASPP) -> None:
        super().__init__()
        self.levels = nn.ModuleList(FusedConv(m) for m in aspp.levels if isinstance(m, Conv))
        self.parts = [part.contiguous() for part in aspp.out.weight.chunk(3, 1)]

    def forward(self, x: Tensor) -> Tensor:
        total = x.clone(memory_format=torch.channels_last)
        for level, weight in zip(self.levels, self.parts, strict=True):
            steps = onednn.Steps.keeping_size(weight.shape[2:])
            total = onednn.FloatConv(weight).add_to(total, level(x), steps)
        return total


class ViewByView(nn.Module):
    """Runs a layer on one view at a time, which stays in the cache."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        first = self.layer(x[:1])
        result = first.new_empty(len(x), *first.shape[2:], first.shape[1]).movedim(-1, 1)
        result[:1] = first
        for view in range(1, len(x)):
            result[view : view + 1] = self.layer(x[view : view + 1])
        return result


class FastAttention(nn.Module):
    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        attended = []
        for q, k, v in zip(queries, keys, values, strict=True):
            scores = onednn.multiply(q, k.mT) * DotProductAttention.SHARPNESS
            attended.append(onednn.multiply(scores.softmax(-1), v))
        return torch.stack(attended)


class FoldedUpsampler(nn.Module):
    """Expansion, pixel shuffle and projection are all linear: one small convolution does them."""

    def __init__(self, upsampler: Upsampler) -> None:
        super().__init__()
        self.scale = upsampler.scale
        expand = upsampler.expand.weight.unflatten(0, (-1, self.scale**2))
        self.weight = (expand * upsampler.project.weight.view(-1, 1, 1, 1, 1)).sum(0)

    def forward(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(F.conv2d(x, self.weight), self.scale)
