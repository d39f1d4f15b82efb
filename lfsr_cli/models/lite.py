"""`dpt-lite`: a compact detail-preserving Transformer for any grid of views.

Features stay in one layout, [batch, row, y, column, x, channel]. Parallax is a slanted line in the
(column, x) and (row, y) planes, and a convolution over either plane, or over (y, x), is a
channels-last convolution on a view of that layout, with no copy.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from lfsr_cli.imaging import resize
from lfsr_cli.imaging.spans import padded_spans
from lfsr_cli.models import fused
from lfsr_cli.models.base import Config, Model

GAIN = 16
"""Detail is small beside luma: it is multiplied by this going in, and divided coming out."""
WINDOW = 8
"""Attention spans this many pixels along an epipolar line."""
NEIGHBOURS = 2
"""Attention spans this many views to either side, so that every grid looks like those trained."""
_SWEEP_ROWS = 4
"""From this many rows of views on, running a block row by row saves memory."""
_SWEEP_BYTES = 1 << 26
"""On smaller features it is a tenth slower, and there is little to save."""
_VIEWS_AT_ONCE = 6
"""Longer lines of views attend in pieces, so that the cost does not grow with their square."""
_TOKENS_AT_ONCE = 26_000
"""The scores of this many tokens stay in the cache."""


@dataclass(frozen=True)
class LiteConfig(Config):
    width: int = 32
    blocks: int = 10
    attention_width: int = 16


class PlaneConv(nn.Conv2d):
    """A 3x3 convolution over one plane of the light field: `row`, `column` or `view`."""

    def __init__(self, plane: str, inputs: int, outputs: int, activate: bool = False) -> None:
        super().__init__(inputs, outputs, 3)
        self.plane = plane
        self.activate = activate

    def forward(self, x: Tensor, add: Tensor | None = None) -> Tensor:
        b, u, h, v, w, _ = x.shape
        weight: Tensor = self.weight
        shape: tuple[int, ...]
        dilation = None
        if self.plane == "row":
            shape = (b * u * h, v, w)
        elif self.plane == "view":
            shape, weight = (b * u, h, v, w), weight.unsqueeze(3)
        elif torch.is_grad_enabled():
            # Dilation steps along y. The conv3d below is faster, but oneDNN's bfloat16 weight
            # gradient for it is garbage on a grid of two rows (torch 2.13).
            shape, dilation = (b, u, h * v * w), (1, v * w)
        else:
            shape, weight = (b, u, h, v * w), weight.unsqueeze(4)

        def planes(features: Tensor) -> Tensor:
            return features.reshape(*shape, -1).movedim(-1, 1)

        residual = None if add is None else planes(add)
        y = fused.convolve(planes(x), weight, self.bias, dilation, self.activate, residual)
        return y.movedim(1, -1).reshape(b, u, h, v, w, -1)


class EpipolarBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.row = PlaneConv("row", width, width, activate=True)
        self.column = PlaneConv("column", width, width, activate=True)
        self.view = PlaneConv("view", width, width)

    def forward(self, x: Tensor) -> Tensor:
        large = x.nbytes > _SWEEP_BYTES
        if fused.applies(x) and len(x) == 1 and x.shape[1] >= _SWEEP_ROWS and large:
            return self._sweep(x)
        return self.view(self.column(self.row(x)), add=x)

    def _sweep(self, x: Tensor) -> Tensor:
        """The same sums in the memory of `x`, one row of views at a time.

        The column convolution needs three rows. They take turns in a ring, and its taps turn too.
        """
        rows = x.split(1, 1)
        ring = x.new_empty(1, 3, *x.shape[2:])
        planes = ring.flatten(3, 4).movedim(-1, 1)
        ring[:, 2] = 0
        ring[:, :1] = self.row(rows[0])
        for u, row in enumerate(rows):
            ring[:, (u + 1) % 3] = self.row(rows[u + 1])[:, 0] if u + 1 < len(rows) else 0
            taps = self.column.weight.roll(u - 1, 2).unsqueeze(4)
            mixed = fused.convolve(planes, taps, self.column.bias, activate=True, padding=(0, 1, 0))
            self.view(mixed.movedim(1, -1).reshape(row.shape), add=row)
        return x


class EpipolarAttention(nn.Module):
    """Attention among the views of each row, or each column, in windows of an epipolar line."""

    def __init__(self, along: str, width: int, source_width: int, inner: int) -> None:
        super().__init__()
        self.along = along
        self.query = nn.Linear(width, inner)
        self.key_value = nn.Linear(source_width, 2 * inner)
        self.out = nn.Linear(inner, width)
        self.position = nn.Parameter(torch.zeros(2 * NEIGHBOURS + 1, 2 * WINDOW - 1))

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        queries, pairs = self.query(x), self.key_value(source)
        axis = 4 if self.along == "row" else 2
        whole, rest = x.shape[axis] // WINDOW, x.shape[axis] % WINDOW
        if whole and rest:
            sizes = [whole * WINDOW, rest]
            parts = map(self._attend, queries.split(sizes, axis), pairs.split(sizes, axis))
            return x + self.out(torch.cat(list(parts), axis))
        return x + self.out(self._attend(queries, pairs))

    def _attend(self, queries: Tensor, pairs: Tensor) -> Tensor:
        if self.along == "row":
            grid, tokens = "b i j view (n p) c", "b i j n (view p) c"
            views, length = queries.shape[3:5]
        else:
            grid, tokens = "b view (n p) i j c", "b n i j (view p) c"
            views, length = queries.shape[1:3]
        window = min(WINDOW, length)
        q = rearrange(queries, f"{grid} -> {tokens}", p=window)
        k, v = rearrange(pairs, f"{grid} -> {tokens}", p=window).flatten(0, 3).chunk(2, -1)
        bias = self._bias(views, window).to(q.dtype)
        pieces = []
        for span in padded_spans(slice(0, views), views, _VIEWS_AT_ONCE, NEIGHBOURS, 1):
            read, keep = span.scaled(window)
            scores = torch.baddbmm(
                bias[keep, read], q.flatten(0, 3)[:, keep], k[:, read].mT, alpha=q.shape[-1] ** -0.5
            )
            pieces.append(scores.softmax(-1, dtype=torch.float32).to(v.dtype) @ v[:, read])
        attended = (torch.cat(pieces, 1) if pieces[1:] else pieces[0]).view_as(q)
        return rearrange(attended, f"{tokens} -> {grid}", p=window)

    def _bias(self, views: int, window: int) -> Tensor:
        token = torch.arange(views * window, device=self.position.device)
        view, pixel = token // window, token % window
        apart = view[:, None] - view
        bias = self.position[
            apart.clamp(-NEIGHBOURS, NEIGHBOURS) + NEIGHBOURS, pixel[:, None] - pixel + WINDOW - 1
        ]
        return (bias * 4).masked_fill(apart.abs() > NEIGHBOURS, -torch.inf)


class RowColumnAttention(nn.Module):
    """Row, then column attention: on `x` itself, or with keys and values from `source`."""

    def __init__(self, width: int, source_width: int, inner: int) -> None:
        super().__init__()
        self.row = EpipolarAttention("row", width, source_width, inner)
        self.column = EpipolarAttention("column", width, source_width, inner)

    def forward(self, x: Tensor, source: Tensor | None = None) -> Tensor:
        if not fused.applies(x):
            return self._both(x, source)
        # No window crosses the edge of a band that starts at multiples of WINDOW.
        _, rows, h, columns, w, _ = x.shape
        width = WINDOW * max(_TOKENS_AT_ONCE // (rows * columns * WINDOW**2), 1)
        for top, left in product(range(0, h, WINDOW), range(0, w, width)):
            band = np.s_[:, :, top : top + WINDOW, :, left : left + width]
            x[band] = self._both(
                x[band].contiguous(), None if source is None else source[band].contiguous()
            )
        return x

    def _both(self, x: Tensor, source: Tensor | None) -> Tensor:
        for attention in (self.row, self.column):
            x = attention(x, x if source is None else source)
        return x


class DPTLite(Model):
    architecture = "dpt-lite"
    margin = 8
    alignment = WINDOW
    taps: Tensor

    def __init__(self, config: LiteConfig) -> None:
        super().__init__(config)
        width, inner = config.width, config.attention_width
        early = config.blocks // 3
        self.content = nn.Sequential(
            PlaneConv("view", 2, width),
            *(EpipolarBlock(width) for _ in range(early)),
            RowColumnAttention(width, width, inner),
            *(EpipolarBlock(width) for _ in range(early)),
        )
        self.gradient = nn.Sequential(PlaneConv("view", 3, inner), EpipolarBlock(inner))
        self.fusion = RowColumnAttention(width, inner, inner)
        self.reconstruction = nn.Sequential(
            *(EpipolarBlock(width) for _ in range(config.blocks - 2 * early))
        )
        self.upsampler = PlaneConv("view", width, config.scale**2)
        taps = resize.enlarging_taps(config.scale)
        kernels = np.einsum("ay,bx->abyx", taps, taps).reshape(-1, 1, 5, 5)
        self.register_buffer("taps", torch.tensor(kernels, dtype=torch.float32), persistent=False)

    def bytes_per_pixel(self, rows: int, fuses: bool) -> int:
        width = self.upsampler.in_channels
        if not fuses:
            return 64 * width
        return 8 * width + 26 * width // rows if rows >= _SWEEP_ROWS else 18 * width

    def start_from_bicubic(self) -> None:
        last = [self.upsampler, *(m.view for m in self.modules() if isinstance(m, EpipolarBlock))]
        outs = [m.out for m in self.modules() if isinstance(m, EpipolarAttention)]
        for parameter in nn.ModuleList([*last, *outs]).parameters():
            nn.init.zeros_(parameter)

    def forward(self, luma: Tensor) -> Tensor:
        h, w = luma.shape[-2:]
        padded = luma[..., resize.mirrored_indices(h, 2), :][..., resize.mirrored_indices(w, 2)]
        content, gradient = _inputs(padded[..., 1:-1, 1:-1].transpose(2, 3))
        features = self.fusion(self.content(content), self.gradient(gradient))
        features = self.upsampler(self.reconstruction(features))
        with torch.autocast(luma.device.type, enabled=False):
            bicubic = F.conv2d(padded.reshape(-1, 1, h + 4, w + 4), self.taps)
        bicubic = bicubic.view(*luma.shape[:3], -1, h, w).permute(0, 1, 4, 2, 5, 3)
        large = torch.add(bicubic, features, alpha=1 / GAIN)
        return rearrange(large, "b u h v w (i j) -> b u v (h i) (w j)", i=self.scale)


def _inputs(padded: Tensor) -> tuple[Tensor, Tensor]:
    """Each branch's input, from luma [batch, row, y, column, x] with a border of one pixel."""
    centre = padded[:, :, 1:-1, :, 1:-1]
    left, right = padded[:, :, 1:-1, :, :-2], padded[:, :, 1:-1, :, 2:]
    above, below = padded[:, :, :-2, :, 1:-1], padded[:, :, 2:, :, 1:-1]
    high_pass = centre - (left + right + above + below) / 4
    dx, dy = (right - left) * (GAIN / 2), (below - above) * (GAIN / 2)
    content = torch.stack([centre * 2 - 1, high_pass * GAIN], -1)
    return content, torch.stack([dx, dy, torch.sqrt(dx * dx + dy * dy + 1e-6)], -1)
