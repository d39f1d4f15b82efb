"""The layers of `dpt`, under the paper's names.

Features are [batch * 25 views, channel, h, w], the views numbered row by row.
"""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from lfsr_cli.models.base import LEAKY_SLOPE

GRID = 5
VIEWS = GRID * GRID
CENTRE = VIEWS // 2
SIDES = [view for view in range(VIEWS) if view != CENTRE]
PATCH, STRIDE, TOKEN_CHANNELS = 7, 4, 16
_SEQUENCES = {"row": "(b u) (v y x)", "column": "(b v) (u y x)", "view": "(b u v) (y x)"}
"""Which of the tokens at (y, x) in the views at (u, v) attend to each other."""
_PATCHES = "(y x i j) (b u v) c"
"""Pixel (i, j) of the patch at (y, x), in all the views."""


class Conv(nn.Conv2d):
    """A convolution that keeps the size. Only the 1x1 ones have a bias, unless told otherwise."""

    def __init__(
        self, inputs: int, outputs: int, size: int, dilation: int = 1, bias: bool = True
    ) -> None:
        padding = dilation * (size // 2)
        super().__init__(inputs, outputs, size, 1, padding, dilation, bias=bias and size == 1)


class LeakyConv(Conv):
    """A convolution, then leaky ReLU."""

    def forward(self, x: Tensor) -> Tensor:
        return F.leaky_relu(super().forward(x), LEAKY_SLOPE)


def join(parts: Sequence[Tensor]) -> Tensor:
    """Join channels. As the last axis, slices of channels-last tensors join ten times as fast."""
    return torch.cat([part.movedim(1, -1) for part in parts], -1).movedim(-1, 1)


class ResidualASPP(nn.Module):
    """Residual atrous spatial pyramid pooling: three dilations side by side."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(LeakyConv(width, width, 3, dilation) for dilation in (1, 2, 4))
        self.out = Conv(3 * width, width, 3)

    def forward(self, x: Tensor) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)  # Convolutions are fastest so.
        return x + self.out(join([level(x) for level in self.levels]))


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = LeakyConv(width, width, 3)
        self.out = Conv(width, width, 3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.out(self.first(x))


class AngularAlignment(nn.Module):
    """Gathers the side views at the centre, then hands the result back to each of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pair = LeakyConv(2 * width, width, 1)
        self.pyramid = ResidualASPP(width)
        self.gather = Conv(VIEWS * width, VIEWS * width, 1)
        self.merge = Conv(2 * width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        views = rearrange(x, "(b n) c h w -> n b h w c", n=VIEWS)
        centre, sides = views[CENTRE : CENTRE + 1], views[SIDES]
        collected = torch.cat([self._align(sides, centre.expand_as(sides)), centre])
        gathered = self.gather(rearrange(collected, "n b h w c -> b h w (n c)").movedim(-1, 1))
        slots = rearrange(gathered, "b (n c) h w -> n b h w c", n=VIEWS)
        handed = self._align(slots[1:], sides)
        shares = torch.cat([handed[:CENTRE], slots[:1], handed[CENTRE:]])
        return self.merge(_paired(views.transpose(0, 1), shares.transpose(0, 1)))

    def _align(self, a: Tensor, b: Tensor) -> Tensor:
        aligned = self.pyramid(self.pair(_paired(a, b)))
        return rearrange(aligned, "(n b) c h w -> n b h w c", n=len(a))


def _paired(a: Tensor, b: Tensor) -> Tensor:
    """Images with the channels of both, from features [*, *, h, w, channel].

    Unlike `join`, it flattens last, so that a view which is only repeated is not copied twice.
    """
    return torch.cat([a, b], -1).flatten(0, 1).movedim(-1, 1)


class SALSA(nn.Module):
    """Spatial-angular locally-enhanced self-attention.

    Its tokens are the patches of all the views in one row, or in one column. The ablation with
    image-wise fusion has those of one view.
    """

    def __init__(self, along: str, width: int) -> None:
        super().__init__()
        self.sequences = f"{_SEQUENCES[along]} (i j c)"
        self.query = Conv(width, TOKEN_CHANNELS, 1)
        self.key = Conv(width, TOKEN_CHANNELS, 1)
        self.value = Conv(width, TOKEN_CHANNELS, 1)
        self.attention = DotProductAttention()
        self.out = Conv(TOKEN_CHANNELS, width, 1)

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        queries = self._tokens(self.query(x))
        keys, values = self._tokens(self.key(source)), self._tokens(self.value(source))
        attended = self._features(self.attention(queries, keys, values), x.shape[-2:])
        # As published: the input counts twice.
        return torch.add(self.out(attended), x, alpha=2)

    def _tokens(self, x: Tensor) -> Tensor:
        h, w = x.shape[-2:]
        top, left = ((PATCH - 1 - (n - 1) % STRIDE) // 2 for n in (h, w))
        padding = (0, 0, 0, 0, left, PATCH - 1 - left, top, PATCH - 1 - top)
        pixels = F.pad(rearrange(x, "n c h w -> h w n c"), padding).flatten(0, 1)
        patches = pixels.index_select(0, _patch_pixels(h, w, x.device))
        return rearrange(patches, f"{_PATCHES} -> {self.sequences}", **_counts(h))

    def _features(self, tokens: Tensor, size: Sequence[int]) -> Tensor:
        """Put the patches back in views of this size, averaging where they overlap."""
        h, w = size
        patches = rearrange(tokens, f"{self.sequences} -> {_PATCHES}", **_counts(h)).contiguous()
        places = _patch_pixels(h, w, tokens.device)

        def fold(values: Tensor) -> Tensor:
            pixels = values.new_zeros(h + PATCH - 1, w + PATCH - 1, *values.shape[1:])
            total = pixels.flatten(0, 1).index_add(0, places, values).view_as(pixels)
            # As published: patches go back as if the padding had been 3 on every side.
            return total[PATCH // 2 : PATCH // 2 + h, PATCH // 2 : PATCH // 2 + w]

        mean = fold(patches) / fold(torch.ones_like(patches[:, :1, :1]))
        return mean.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


def _patch_pixels(h: int, w: int, device: torch.device) -> Tensor:
    """Where each pixel of each patch lies in a view that is padded by a patch, less one pixel.

    These replace torch's `unfold` and `fold`, which are slow to train through on a CPU.
    """
    within = torch.arange(PATCH, device=device)
    ys, xs = (torch.arange(0, n, STRIDE, device=device)[:, None] + within for n in (h, w))
    return (ys[:, None, :, None] * (w + PATCH - 1) + xs[:, None]).flatten()


def _counts(h: int) -> dict[str, int]:
    return {"u": GRID, "v": GRID, "i": PATCH, "j": PATCH, "y": -(-h // STRIDE)}


class DotProductAttention(nn.Module):
    SHARPNESS = 10

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return torch.softmax(queries @ keys.mT * self.SHARPNESS, -1) @ values


class VanillaAttention(nn.Module):
    """The ablation of SA-LSA: every pixel is a token, which knows nothing of its neighbours."""

    def __init__(self, along: str, width: int) -> None:
        super().__init__()
        self.sequences = f"{_SEQUENCES[along]} c"
        self.query, self.key, self.value, self.out = (Conv(width, width, 1) for _ in range(4))

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        sizes = {"u": GRID, "v": GRID, "y": x.shape[2]}
        # With an axis for its one head, torch never holds all the scores at once.
        queries, keys, values = (
            rearrange(features, f"(b u v) c y x -> {self.sequences}", **sizes).contiguous()[:, None]
            for features in (self.query(x), self.key(source), self.value(source))
        )
        tokens = F.scaled_dot_product_attention(queries, keys, values)[:, 0]
        attended = rearrange(tokens, f"{self.sequences} -> (b u v) c y x", **sizes)
        return torch.add(self.out(attended), x, alpha=2)


Attention = SALSA | VanillaAttention


def magnification(part: nn.Module | None) -> int:
    """How much larger features leave this part: each attention layer in it doubles them."""
    layers = part.modules() if part else []
    return 1 << sum(isinstance(layer, Attention) for layer in layers)


class Transformer(nn.Module):
    """Row, then column attention: on `x` itself, or with keys and values from `source`."""

    def __init__(self, width: int, attention: Callable[[str, int], nn.Module] = SALSA) -> None:
        super().__init__()
        self.row = attention("row", width)
        self.column = attention("column", width)

    def forward(self, x: Tensor, source: Tensor | None = None) -> Tensor:
        for attention in (self.row, self.column):
            x = attention(x, x if source is None else source)
        return x


class IMDB(nn.Module):
    """An information multi-distillation block: each step keeps a quarter of its channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.sizes = [width // 4, width - width // 4]
        kept, passed = self.sizes
        self.steps = nn.ModuleList(LeakyConv(n, width, 3) for n in (width, passed, passed))
        self.last = LeakyConv(passed, kept, 3)
        self.out = LeakyConv(4 * kept, width, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        distilled, rest = [], x
        for step in self.steps:
            kept, rest = step(rest).split(self.sizes, 1)
            distilled.append(kept)
        return x + self.out(join([*distilled, self.last(rest)]))


class Upsampler(nn.Module):
    def __init__(self, inputs: int, width: int, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.expand = Conv(inputs, width * scale**2, 1, bias=False)
        self.project = Conv(width, 1, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.project(F.pixel_shuffle(self.expand(x), self.scale))
