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
from lfsr_cli.models import dpt_start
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
    magnification,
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
    recipe: ClassVar[Mapping[str, Any]] = {
        "rate": 1e-3,
        "batch": 2,
        "scored": 0.2,
        "degraded": 0.15,
    }
    paces: ClassVar[Mapping[str, float]] = {
        # The attention layers magnify these, and what they add themselves, up to 64 times.
        r"\.merge\.": 0.1,
        r"\.(query|key|value)\.|(row|column|fusion)\.out\.": 0.05,
        # Most of its 810,000 weights should stay near zero.
        r"\.gather\.": 0.1,
        # It sets the size of the detail, which is small beside the features.
        r"\.project\.": 0.01,
    }
    takes_views = True
    subpixel_tensors = ("upsampler.expand.weight",)
    validation_side = 24
    config: DPTConfig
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

    def forward(self, luma: Tensor, views: Tensor | None = None) -> Tensor:
        joined = self._attend(*self._encode(luma))
        return self._finish(luma, joined) if views is None else self._some(luma, joined, views)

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

    def _some(self, luma: Tensor, joined: Tensor, views: Tensor) -> Tensor:
        """`_finish` for a few views, each with a bicubic of its own, into which no other leaks."""
        chosen = joined.movedim(1, -1)[views].movedim(-1, 1)
        small = luma.flatten(0, 2)[views, None]
        bicubic = F.interpolate(small, scale_factor=self.scale, mode="bicubic")
        large: Tensor = bicubic + self.upsampler(self.reconstruction(chosen))
        return large.squeeze(1)

    def bytes_per_pixel(self) -> int:
        return 30 * self.joined_width + 8 * self.upsampler.expand.out_channels

    def start_from_bicubic(self) -> None:
        dpt_start.start(self)

    def inherit(self, tensors: Mapping[str, Tensor], config: Config) -> dict[str, Tensor]:
        """A content branch that was trained alone may gain the gradient branch and its fusion."""
        assert isinstance(config, DPTConfig)
        if config.gradient or self.fusion is None:
            return dict(tensors)
        self.start_from_bicubic()
        added = {
            name: tensor
            for name, tensor in self.state_dict().items()
            if name.startswith(("gradient.", "fusion."))
        }
        # The reconstruction has no biases, so its result grows just as its input does.
        project = tensors["upsampler.project.weight"] / magnification(self.fusion)
        return {**tensors, **added, "upsampler.project.weight": project}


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
