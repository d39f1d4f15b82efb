"""`dpt`: the Detail-Preserving Transformer (Wang, Zhou, Lu and Di, AAAI 2022).

This is the network that the published checkpoints compute. It departs from the paper's text in
four places, each marked "As published" here or in `dpt_layers`; the checkpoints depend on all four.
"""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from lfsr_cli.errors import ModelError
from lfsr_cli.imaging.resize import mirrored_indices
from lfsr_cli.imaging.spans import sliding_spans
from lfsr_cli.models.base import Config, Model
from lfsr_cli.models.dpt_layers import (
    GRID,
    IMDB,
    SALSA,
    AngularAlignment,
    Conv,
    ResidualASPP,
    ResidualBlock,
    Transformer,
    Upsampler,
    VanillaAttention,
    join,
)

ATTENTION_TILE = 32
"""Attention is global, so `infer` runs it on tiles of the size that the papers test with."""
ATTENTION_MARGIN = 3

_ATTENTIONS = {"local": SALSA, "vanilla": VanillaAttention}
_CHOICES = {
    "fusion": ("attention", "image", "sum"),
    "attention": tuple(_ATTENTIONS),
    "branches": ("transformer", "convolution"),
}


@dataclass(frozen=True)
class DPTConfig(Config):
    """The defaults are the paper's network, and the other choices its ablations."""

    width: int = 36
    depth: int = 2
    """The paper's K: pairs of row and column attention in each branch."""
    gradient: bool = True
    fusion: str = "attention"
    attention: str = "local"
    branches: str = "transformer"

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, allowed in _CHOICES.items():
            if (value := getattr(self, name)) not in allowed:
                raise ModelError(f"{name} must be {' or '.join(allowed)}, not {value!r}")
        if not 4 <= self.width * (self.depth + 1) <= 1024:
            raise ModelError("width * (depth + 1) must be from 4 to 1024")

    def new_block(self) -> nn.Module:
        """One of a branch's K blocks."""
        if self.branches == "convolution":
            return ResidualBlock(self.width)
        return Transformer(self.width, _ATTENTIONS[self.attention])

    def new_fusion(self, width: int) -> nn.Module | None:
        """What joins the two branches; None if they are summed, or there is only one."""
        if not self.gradient or self.fusion == "sum":
            return None
        attention = _ATTENTIONS[self.attention]
        return attention("view", width) if self.fusion == "image" else Transformer(width, attention)


class Branch(nn.Module):
    """The content Transformer, or the gradient Transformer."""

    def __init__(self, config: DPTConfig) -> None:
        super().__init__()
        width = config.width
        self.features = nn.Sequential(
            Conv(1, width, 1, bias=False),
            *(block(width) for block in (ResidualASPP, ResidualBlock, ResidualASPP, ResidualBlock)),
        )
        self.alignment = AngularAlignment(width)
        self.transformers = nn.ModuleList(config.new_block() for _ in range(config.depth))

    def encode(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """The convolutional part: each view's own features, and those aligned among the views."""
        features = self.features(views)
        return features, self.alignment(features)

    def forward(self, features: Tensor, aligned: Tensor) -> Tensor:
        stages = [features]
        for transformer in self.transformers:
            aligned = transformer(aligned)
            stages.append(aligned)
        return join(stages)


class DPT(Model):
    config_class = DPTConfig
    architecture = "dpt"
    # Its bicubic leaks between views. Without a border, mending that would be all it learns.
    recipe: ClassVar[Mapping[str, Any]] = {
        "rate": 8e-4,
        "batch": 2,
        "border": 2,
        "degraded": 0.0,
        "synthetic": 0.15,
    }
    subpixel_tensors = ("upsampler.expand.weight",)
    validation_side = 24
    grid = GRID
    margin = 8
    tile_memory = 3 << 29
    worth_halving = 192
    border = 4
    """`infer` mirrors this much around each view, so that no view leaks into the next."""

    def __init__(self, config: DPTConfig) -> None:
        super().__init__(config)
        self.joined_width = joined = config.width * (config.depth + 1)
        self.content = Branch(config)
        self.gradient = Branch(config) if config.gradient else None
        self.fusion = config.new_fusion(joined)
        self.reconstruction = nn.Sequential(*(IMDB(joined) for _ in range(5)))
        self.upsampler = Upsampler(joined, config.width, config.scale)

    def forward(self, luma: Tensor) -> Tensor:
        return self._finish(luma, self._attend(*self._encode(luma)))

    def infer(self, luma: Tensor, *lattice: Tensor) -> Tensor:
        """Run the convolutions once over the whole tile, and only the attention on overlaps."""
        (h, w), border = luma.shape[-2:], self.border
        luma = luma[..., mirrored_indices(h, border), :][..., mirrored_indices(w, border)]
        large = self._finish(luma, self._attend_in_windows(self._encode(luma)))
        ys, xs = (slice(border * self.scale, (border + n) * self.scale) for n in (h, w))
        return large[..., ys, xs]

    def without_border(self) -> "DPT":
        """The same weights, with an `infer` that is `forward` on the papers' tiles."""
        twin = copy.copy(self)
        twin.border = 0
        return twin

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

    def _attend_in_windows(self, encoded: tuple[Tensor, ...]) -> Tensor:
        views, _, h, w = encoded[0].shape
        joined = encoded[0].new_empty(views, h, w, self.joined_width).movedim(-1, 1)
        for y, x in product(*(sliding_spans(n, ATTENTION_TILE, ATTENTION_MARGIN) for n in (h, w))):
            window = self._attend(*(part[..., y.read, x.read] for part in encoded))
            joined[..., y.keep, x.keep] = window[..., y.inner, x.inner]
        return joined

    def _finish(self, luma: Tensor, joined: Tensor) -> Tensor:
        detail = self.upsampler(self.reconstruction(joined))
        # As published: torch's bicubic, not MATLAB's, and across the borders of tiled views.
        bicubic = F.interpolate(_tiled(luma), scale_factor=self.scale, mode="bicubic")
        return (_untiled(bicubic) + detail).view(*luma.shape[:3], *detail.shape[-2:])

    def bytes_per_pixel(self) -> int:
        return 30 * self.joined_width + 8 * self.upsampler.expand.out_channels

    @torch.no_grad()
    def start_from_bicubic(self) -> None:
        for module in self.modules():
            if isinstance(module, ResidualASPP | ResidualBlock | SALSA | VanillaAttention | IMDB):
                for parameter in module.out.parameters():
                    parameter.mul_(0.1)
            if isinstance(module, Branch):
                # Each attention layer that follows doubles the aligned features.
                doublings = 2 * sum(isinstance(m, Transformer) for m in module.transformers)
                for parameter in module.alignment.merge.parameters():
                    parameter.div_(2**doublings)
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
