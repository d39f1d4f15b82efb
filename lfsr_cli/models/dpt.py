"""`dpt`: the Detail-Preserving Transformer (Wang, Zhou, Lu and Di, AAAI 2022).

This is the network that the published checkpoints compute. It departs from the paper's text in
four places, each marked "As published" below; the checkpoints depend on all four.

Features are [batch * 25 views, channel, h, w], the views numbered row by row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from lfsr_cli.errors import ModelError
from lfsr_cli.imaging.resize import mirrored_indices
from lfsr_cli.imaging.spans import sliding_spans
from lfsr_cli.models import fused
from lfsr_cli.models.base import Config, Model

GRID = 5
VIEWS = GRID * GRID
CENTRE = VIEWS // 2
PATCH, STRIDE, TOKEN_CHANNELS = 7, 4, 16
ATTENTION_TILE = 32
"""Attention is global, so `infer` runs it on tiles of the size that the papers test with."""
ATTENTION_MARGIN = 3
BORDER = 4
"""`infer` mirrors this much around each view, so that no view leaks into the next."""


@dataclass(frozen=True)
class DPTConfig(Config):
    width: int = 36
    depth: int = 2
    """The paper's K: pairs of row and column attention in each branch."""
    gradient: bool = True
    fusion: str = "attention"
    """`attention` or `sum`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fusion not in ("attention", "sum"):
            raise ModelError(f"fusion must be attention or sum, not {self.fusion!r}")
        if not 4 <= self.width * (self.depth + 1) <= 1024:
            raise ModelError("width * (depth + 1) must be from 4 to 1024")


def _conv3(inputs: int, outputs: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False)


def _convolved(conv: Any, x: Tensor, activate: bool = False, add: Tensor | None = None) -> Tensor:
    return fused.convolve(x, conv.weight, conv.bias, conv.dilation, activate, add)


def _activated(conv: Any, x: Tensor) -> Tensor:
    return _convolved(conv, x, activate=True)


def _per_view(step: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
    """Run a step that treats views alone on a few at a time, which stay in the cache."""
    if not (inputs[0].is_cpu and torch.is_inference_mode_enabled()):
        return step(*inputs)
    parts = map(step, *(x.split(2) for x in inputs))
    first = next(parts)
    result = first.new_empty(len(inputs[0]), *first.shape[2:], first.shape[1]).movedim(-1, 1)
    for place, part in zip(result.split(2), chain([first], parts), strict=True):
        place.copy_(part)
    return result


def _join(parts: Sequence[Tensor]) -> Tensor:
    """Join channels. As the last axis, slices of channels-last tensors join ten times as fast."""
    return torch.cat([part.movedim(1, -1) for part in parts], -1).movedim(-1, 1)


class Pyramid(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(_conv3(width, width, dilation) for dilation in (1, 2, 4))
        self.out = _conv3(3 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        # Convolving joined channels is summing a convolution of each part, which saves a copy.
        total = x.clone()
        for level, weight in zip(self.levels, self.out.weight.chunk(3, 1), strict=True):
            total = fused.convolve(_activated(level, x), weight, add=total)
        return total


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = _conv3(width, width)
        self.out = _conv3(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return _convolved(self.out, _activated(self.first, x), add=x)


class Alignment(nn.Module):
    """Gathers the side views at the centre, then hands the result back to each of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair = nn.Conv2d(2 * width, width, 1)
        self.pyramid = Pyramid(width)
        self.gather = nn.Conv2d(VIEWS * width, VIEWS * width, 1)
        self.merge = nn.Conv2d(2 * width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        views = rearrange(x, "(b n) c h w -> b n h w c", n=VIEWS)
        sides = torch.cat([views[:, :CENTRE], views[:, CENTRE + 1 :]], 1)
        slots = self._gathered(sides, views[:, CENTRE : CENTRE + 1])
        shares = self._align(slots[:, 1:], sides)
        del sides
        shares = torch.cat([shares[:, :CENTRE], slots[:, :1], shares[:, CENTRE:]], 1)
        del slots
        return _per_view(lambda *pair: _convolved(self.merge, _join(pair)), x, _stacked(shares))

    def _gathered(self, sides: Tensor, centre: Tensor) -> Tensor:
        parts = (self._align(sides, centre.expand_as(sides)), centre)
        collected = torch.cat([part.movedim(1, 3) for part in parts], 3).flatten(3)
        del parts
        slots = _convolved(self.gather, collected.movedim(-1, 1))
        return rearrange(slots, "b (n c) h w -> b n h w c", n=VIEWS)

    def _align(self, a: Tensor, b: Tensor) -> Tensor:
        aligned = _per_view(
            lambda *pair: self.pyramid(_activated(self.pair, _join(pair))), _stacked(a), _stacked(b)
        )
        return aligned.movedim(1, -1).unflatten(0, a.shape[:2])


def _stacked(views: Tensor) -> Tensor:
    return rearrange(views, "b n h w c -> (b n) c h w")


class SequenceAttention(nn.Module):
    """SA-LSA: attention among the patches of all the views in one row, or one column."""

    def __init__(self, along: str, width: int) -> None:
        super().__init__()
        self.sequences = "(b u) (v y x) (i j c)" if along == "row" else "(b v) (u y x) (i j c)"
        self.query = nn.Conv2d(width, TOKEN_CHANNELS, 1)
        self.key = nn.Conv2d(width, TOKEN_CHANNELS, 1)
        self.value = nn.Conv2d(width, TOKEN_CHANNELS, 1)
        self.out = nn.Conv2d(TOKEN_CHANNELS, width, 1)

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        pairs = ((self.query, x), (self.key, source), (self.value, source))
        q, k, v = (self._tokens(_convolved(*pair)) for pair in pairs)
        attended = fused.multiply(torch.softmax(fused.multiply(q, k.mT) * 10, -1), v)
        sizes = {"u": GRID, "v": GRID, "i": PATCH, "j": PATCH, "y": -(-x.shape[2] // STRIDE)}
        patches = rearrange(attended, f"{self.sequences} -> (b u v) (c i j) (y x)", **sizes)
        # As published: patches go back as if the padding had been 3 on every side.
        total, count = (
            F.fold(part, x.shape[-2:], PATCH, padding=PATCH // 2, stride=STRIDE)
            for part in (patches, torch.ones_like(patches[:1, : PATCH * PATCH]))
        )
        mean = (total / count).contiguous(memory_format=torch.channels_last)
        # As published: the input counts twice.
        return _convolved(self.out, mean).add_(x, alpha=2)

    def _tokens(self, x: Tensor) -> Tensor:
        pad_y, pad_x = (PATCH - 1 - (n - 1) % STRIDE for n in x.shape[-2:])
        x = F.pad(x, (pad_x // 2, pad_x - pad_x // 2, pad_y // 2, pad_y - pad_y // 2))
        patches = x.unfold(2, PATCH, STRIDE).unfold(3, PATCH, STRIDE)
        return rearrange(patches, f"(b u v) c y x i j -> {self.sequences}", u=GRID, v=GRID)


class Transformer(nn.Module):
    """Row, then column attention: on `x` itself, or with keys and values from `source`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.row = SequenceAttention("row", width)
        self.column = SequenceAttention("column", width)

    def forward(self, x: Tensor, source: Tensor | None = None) -> Tensor:
        for attention in (self.row, self.column):
            x = attention(x, x if source is None else source)
        return x


class Branch(nn.Module):
    """The content Transformer, or the gradient Transformer."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(1, width, 1, bias=False),
            *(block(width) for block in (Pyramid, Residual, Pyramid, Residual)),
        )
        self.alignment = Alignment(width)
        self.transformers = nn.ModuleList(Transformer(width) for _ in range(depth))

    def encode(self, views: Tensor) -> tuple[Tensor, Tensor]:
        # A 1x1 convolution of one channel is a product, and this one comes out channels-last.
        lift = self.features.get_parameter("0.weight").flatten()
        features = _per_view(
            lambda part: self.features[1:]((part.movedim(1, -1) * lift).movedim(-1, 1)), views
        )
        return features, self.alignment(features)

    def forward(self, features: Tensor, aligned: Tensor) -> Tensor:
        stages = [features]
        for transformer in self.transformers:
            aligned = transformer(aligned)
            stages.append(aligned)
        return _join(stages)


class Distillation(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.sizes = [width // 4, width - width // 4]
        kept, passed = self.sizes
        self.steps = nn.ModuleList(_conv3(inputs, width) for inputs in (width, passed, passed))
        self.last = _conv3(passed, kept)
        self.out = nn.Conv2d(4 * kept, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        distilled, rest = [], x
        for step in self.steps:
            kept, rest = _activated(step, rest).split(self.sizes, 1)
            distilled.append(kept)
        return x + _activated(self.out, _join([*distilled, _activated(self.last, rest)]))


class Upsampler(nn.Module):
    def __init__(self, inputs: int, width: int, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.expand = nn.Conv2d(inputs, width * scale**2, 1, bias=False)
        self.project = nn.Conv2d(width, 1, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        # Expansion, pixel shuffle and projection are all linear: one small convolution does them.
        expand = self.expand.weight.unflatten(0, (-1, self.scale**2))
        folded = (expand * self.project.weight.view(-1, 1, 1, 1, 1)).sum(0)
        return F.pixel_shuffle(F.conv2d(x, folded), self.scale)


class DPT(Model):
    architecture = "dpt"
    grid = GRID
    margin = 8
    tile_memory = 2 << 30

    def __init__(self, config: DPTConfig) -> None:
        super().__init__(config)
        joined = config.width * (config.depth + 1)
        self.content = Branch(config.width, config.depth)
        self.gradient = Branch(config.width, config.depth) if config.gradient else None
        attends = config.gradient and config.fusion == "attention"
        self.fusion = Transformer(joined) if attends else None
        self.reconstruction = nn.Sequential(*(Distillation(joined) for _ in range(5)))
        self.upsampler = Upsampler(joined, config.width, config.scale)

    def bytes_per_pixel(self, rows: int, fuses: bool) -> int:
        return (20 if fuses else 30) * self.upsampler.expand.in_channels

    @torch.no_grad()
    def start_from_bicubic(self) -> None:
        for module in self.modules():
            if isinstance(module, Pyramid | Residual | SequenceAttention | Distillation):
                for parameter in module.out.parameters():
                    parameter.mul_(0.1)
            if isinstance(module, Alignment):
                # The attention layers that follow multiply this by up to 64.
                for parameter in module.merge.parameters():
                    parameter.mul_(1 / 16)
        self._start_from_differences()
        self.upsampler.expand.weight.zero_()
        self.upsampler.project.weight.mul_(0.5)

    def _start_from_differences(self) -> None:
        """Make the first features differences between neighbouring pixels.

        The convolutions have no bias, so on plain luma its mean alone would set every ReLU, and the
        network would learn little but a linear filter. Each kernel is some neighbours less the
        centre: the zero padding then gives a negative response, which the ReLU damps.
        """
        state = self.content.features.state_dict()
        lift, first, out = state["0.weight"], state["1.levels.0.weight"], state["1.out.weight"]
        lift.zero_()
        lift[0] = 1 / 8
        kernels = torch.rand(len(first), 3, 3) ** 6
        kernels[:, 1, 1] = 0
        kernels /= kernels.sum((1, 2), keepdim=True)
        kernels[:, 1, 1] = -1
        first[:, 0] = 128 * kernels
        out[:, : len(first)] *= 30

    def forward(self, luma: Tensor) -> Tensor:
        joined = self._attend(*self._encode(luma))
        return self._finish(luma, self.upsampler(self.reconstruction(joined)))

    def infer(self, luma: Tensor) -> Tensor:
        """Run the convolutions once over the whole tile, and only the attention on overlaps."""
        h, w = luma.shape[-2:]
        luma = luma[..., mirrored_indices(h, BORDER), :][..., mirrored_indices(w, BORDER)]
        encoded = self._encode(luma)
        shape = (len(encoded[0]), *luma.shape[-2:], self.upsampler.expand.in_channels)
        joined = encoded[0].new_empty(shape).movedim(-1, 1)
        spans = (sliding_spans(n, ATTENTION_TILE, ATTENTION_MARGIN) for n in luma.shape[-2:])
        for y, x in product(*spans):
            tile = self._attend(*(part[..., y.read, x.read] for part in encoded))
            joined[..., y.keep, x.keep] = tile[..., y.inner, x.inner]
        del encoded
        detail = _per_view(lambda part: self.upsampler(self.reconstruction(part)), joined)
        edge = BORDER * self.scale
        return self._finish(luma, detail)[..., edge:-edge, edge:-edge]

    def _encode(self, luma: Tensor) -> tuple[Tensor, ...]:
        if luma.shape[1:3] != (GRID, GRID):
            raise ModelError(f"dpt takes 5x5 views, not {luma.shape[1]}x{luma.shape[2]}")
        content = self.content.encode(luma.reshape(-1, 1, *luma.shape[-2:]))
        if self.gradient is None:
            return content
        return content + self.gradient.encode(_gradient_map(luma))

    def _attend(self, *encoded: Tensor) -> Tensor:
        joined: Tensor = self.content(*encoded[:2])
        if self.gradient is not None:
            gradient = self.gradient(*encoded[2:])
            joined = joined + gradient if self.fusion is None else self.fusion(joined, gradient)
        return joined

    def _finish(self, luma: Tensor, detail: Tensor) -> Tensor:
        # As published: torch's bicubic, not MATLAB's, and across the borders of tiled views.
        bicubic = F.interpolate(_tiled(luma), scale_factor=self.scale, mode="bicubic")
        return (_untiled(bicubic) + detail).view(*luma.shape[:3], *detail.shape[-2:])


def _tiled(luma: Tensor) -> Tensor:
    return rearrange(luma, "b u v h w -> b 1 (u h) (v w)")


def _untiled(image: Tensor) -> Tensor:
    return rearrange(image, "b 1 (u h) (v w) -> (b u v) 1 h w", u=GRID, v=GRID)


def _gradient_map(luma: Tensor) -> Tensor:
    # As published: taken across the borders of tiled views, and moved one pixel down and right.
    image = F.pad(_tiled(luma), (2, 0, 2, 0))
    dx = image[..., 1:-1, 2:] - image[..., 1:-1, :-2]
    dy = image[..., 2:, 1:-1] - image[..., :-2, 1:-1]
    return _untiled(torch.sqrt(dx * dx + dy * dy + 1e-6))
