"""`dpt-lite`: a compact detail-preserving Transformer for any grid of views."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from lfsr_cli.errors import ModelError
from lfsr_cli.imaging import resize
from lfsr_cli.models.base import LEAKY_SLOPE, Config, Model
from lfsr_cli.models.epipolar import (
    WINDOW,
    EpipolarAttention,
    EpipolarBlock,
    Plane,
    PlaneConv,
    RowColumnAttention,
)

GAIN = 16
"""Detail is small beside luma: it is multiplied by this going in, and divided coming out."""
_FLAT = 0.1 / 255
"""Where neighbouring pixels differ by less than this, the added detail fades to nothing."""


@dataclass(frozen=True)
class LiteConfig(Config):
    width: int = 32
    blocks: int = 10
    attention_width: int = 16
    self_attention: bool = True
    """Whether the content branch has attention of its own, beside the fusion's."""
    leaky: bool = True
    """Leaky ReLU, or the plain one that 8-bit arithmetic needs."""
    lattice: bool = False
    shifts: bool = False
    int8: bool = False
    """Whether it holds its blocks' ranges, and was trained with their rounding."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.int8 and self.leaky:
            raise ModelError("int8=true needs leaky=false")


class DPTLite(Model):
    config_class = LiteConfig
    architecture = "dpt-lite"
    design: ClassVar[Mapping[str, Any]] = {
        "blocks": 16,
        "self_attention": False,
        "leaky": False,
        "exposure": True,
        "unsharpen": True,
        "lattice": True,
        "shifts": True,
    }
    recipe: ClassVar[Mapping[str, Any]] = {"moved": 0.14, "hexagonal": 0.14, "processed": 0.06}
    subpixel_tensors = ("upsampler.weight", "upsampler.bias")
    validation_side = 64
    margin = 8
    alignment = WINDOW
    config: LiteConfig
    taps: Tensor

    def __init__(self, config: LiteConfig) -> None:
        super().__init__(config)
        self.takes_lattice, self.takes_shifts = config.lattice, config.shifts
        width, inner = config.width, config.attention_width
        slope = LEAKY_SLOPE if config.leaky else 0

        def blocks(count: int, channels: int = width) -> list[nn.Module]:
            return [EpipolarBlock(channels, slope, config.int8) for _ in range(count)]

        third = config.blocks // 3
        self.content = nn.Sequential(
            PlaneConv(Plane.VIEW, 2, width),
            *blocks(third),
            RowColumnAttention(width, width, inner) if config.self_attention else nn.Identity(),
            *blocks(third),
        )
        if isinstance(first := self.content[1], EpipolarBlock):
            # Its input is mostly brightness, beside which the detail would get few levels.
            first.rounds = False
        self.gradient = nn.Sequential(PlaneConv(Plane.VIEW, 3, inner), *blocks(1, inner))
        self.fusion = RowColumnAttention(width, inner, inner)
        self.reconstruction = nn.Sequential(*blocks(config.blocks - 2 * third))
        self.upsampler = PlaneConv(Plane.VIEW, width, config.scale**2)
        self.lattice = nn.ModuleList(
            nn.Linear(2, width, bias=False) for _ in range(3 if config.lattice else 0)
        )
        taps = resize.enlarging_taps(config.scale)
        kernels = np.einsum("ay,bx->abyx", taps, taps).reshape(-1, 1, 5, 5)
        self.register_buffer("taps", torch.tensor(kernels, dtype=torch.float32), persistent=False)

    def forward(self, luma: Tensor, lattice: Tensor | None = None) -> Tensor:
        h, w = luma.shape[-2:]
        padded = luma[..., resize.mirrored_indices(h, 2), :][..., resize.mirrored_indices(w, 2)]
        content, gradient, contrast = _inputs(padded[..., 1:-1, 1:-1].transpose(2, 3))

        middle = len(self.content) // 2
        x = self._placed(self.content[0](content), lattice, depth=0)
        x = self._placed(self.content[1:middle](x), lattice, depth=1)
        x = self.content[middle:](x)
        x = self._placed(self.fusion(x, self.gradient(gradient)), lattice, depth=2)
        x = self.upsampler(self.reconstruction(x))

        strength = contrast / (contrast + _FLAT) if self.config.exposure else contrast.new_ones(())
        large = self._bicubic(padded).addcmul_(x, strength, value=1 / GAIN)
        return rearrange(large, "b u h v w (i j) -> b u v (h i) (w j)", i=self.scale)

    def _placed(self, x: Tensor, lattice: Tensor | None, depth: int) -> Tensor:
        """The features, told where each pixel lies among the lenslets."""
        if lattice is None:
            return x
        return x + self.lattice[depth](rearrange(lattice, "b c h w -> b 1 h 1 w c")).to(x.dtype)

    def _bicubic(self, padded: Tensor) -> Tensor:
        """MATLAB's bicubic of luma with a border of two pixels, its sub-pixels as channels."""
        # Channels-last, like the detail that is added to it. Any other layout is six times as slow.
        images = padded.flatten(0, 2).unsqueeze(-1).movedim(-1, 1)
        with torch.autocast(padded.device.type, enabled=False):
            views = F.conv2d(images, self.taps)
        return rearrange(views.unflatten(0, padded.shape[:3]), "b u v c h w -> b u h v w c")

    def bytes_per_pixel(self) -> int:
        return 64 * self.config.width

    def start_from_bicubic(self) -> None:
        silent: list[nn.Module] = [self.upsampler, self.lattice]
        silent += [m.view for m in self.modules() if isinstance(m, EpipolarBlock)]
        silent += [m.out for m in self.modules() if isinstance(m, EpipolarAttention)]
        for parameter in nn.ModuleList(silent).parameters():
            nn.init.zeros_(parameter)

    def inherit(self, tensors: Mapping[str, Tensor], config: Config) -> dict[str, Tensor]:
        """A network may be deeper than its relative, and may add or drop its optional parts.

        Each block starts from the relative's at the same depth. Where several do, the first is its
        copy, and the others add nothing until they are trained.
        """
        assert isinstance(config, LiteConfig)
        if config.blocks > self.config.blocks:
            raise ModelError(f"it has {config.blocks} blocks, and a network can only grow")
        self.start_from_bicubic()
        inherited = self.state_dict()

        def take(old: str, new: str) -> None:
            for name, tensor in tensors.items():
                moved = new + name.removeprefix(old)
                if name.startswith(f"{old}.") and moved in inherited:
                    inherited[moved] = tensor

        for layer in ("content.0", "gradient", "fusion", "upsampler", "lattice"):
            take(layer, layer)
        take(f"content.{config.blocks // 3 + 1}", f"content.{len(self.content) // 2}")
        for old, new in zip(_stages(config.blocks), _stages(self.config.blocks), strict=True):
            parents = [old[i * len(old) // len(new)] for i in range(len(new) if old else 0)]
            for i, parent in enumerate(parents):
                is_copy = parents.index(parent) == i
                for part in [""] if is_copy else [".row", ".column"]:
                    take(parent + part, new[i] + part)
        return inherited


def _stages(blocks: int) -> list[list[str]]:
    """The names of the blocks before the content's attention, after it, and after the fusion."""
    third = blocks // 3
    return [
        [f"content.{1 + i}" for i in range(third)],
        [f"content.{2 + third + i}" for i in range(third)],
        [f"reconstruction.{i}" for i in range(blocks - 2 * third)],
    ]


def _inputs(padded: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """From luma [batch, row, y, column, x] with a border of one pixel, three sets of features.

    They are the content branch's input, the gradient branch's, and the local contrast.
    """
    centre = padded[:, :, 1:-1, :, 1:-1]
    left, right = padded[:, :, 1:-1, :, :-2], padded[:, :, 1:-1, :, 2:]
    above, below = padded[:, :, :-2, :, 1:-1], padded[:, :, 2:, :, 1:-1]
    high_pass = centre - (left + right + above + below) / 4
    content = torch.stack([centre * 2 - 1, high_pass * GAIN], -1)
    dx, dy = (right - left) * (GAIN / 2), (below - above) * (GAIN / 2)
    gradient = torch.stack([dx, dy, torch.sqrt(dx * dx + dy * dy + 1e-6)], -1)
    return content, gradient, _contrast(padded)


def _contrast(padded: Tensor) -> Tensor:
    """The range of values among each pixel and its eight neighbours, as one channel."""

    def extreme(pick: Any) -> Tensor:
        lines = pick(pick(padded[..., :-2], padded[..., 1:-1]), padded[..., 2:])
        return pick(pick(lines[:, :, :-2], lines[:, :, 1:-1]), lines[:, :, 2:])

    return (extreme(torch.maximum) - extreme(torch.minimum)).unsqueeze(-1)
