"""The layers of `dpt-lite`.

Features are [batch, row, y, column, x, channel]. Parallax is a slanted line in the (column, x) and
(row, y) planes. A convolution over either plane, or over (y, x), is a channels-last convolution on
a view of that layout, with no copy.
"""

from enum import Enum, auto

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor, nn

from lfsr_cli.imaging.spans import padded_spans

WINDOW = 8
"""Attention spans this many pixels along an epipolar line."""
NEIGHBOURS = 2
"""Attention spans this many views to either side, so that every grid looks like those trained."""
_VIEWS_AT_ONCE = 6
"""Longer lines of views attend in pieces, so that the cost does not grow with their square."""


class Plane(Enum):
    ROW = auto()
    """(column, x), within one row of views."""
    COLUMN = auto()
    """(row, y), within one column of views."""
    VIEW = auto()
    """(y, x), within one view."""

    def as_images(self, features: Tensor) -> tuple[Tensor, list[int]]:
        """The features as images [count, channel, h, w], and the dilation that stays in the plane.

        Axes that do not belong to the plane are folded into those that do, and stepped over.
        """
        batch, rows, h, columns, w, channels = features.shape
        if self is Plane.ROW:
            shape, dilation = (batch * rows * h, columns, w), [1, 1]
        elif self is Plane.COLUMN:
            shape, dilation = (batch, rows, h * columns * w), [1, columns * w]
        else:
            shape, dilation = (batch * rows, h * columns, w), [columns, 1]
        return features.reshape(*shape, channels).movedim(-1, 1), dilation


def as_features(images: Tensor, like: Tensor) -> Tensor:
    """The inverse of `Plane.as_images`, for images that were made from the features `like`."""
    return images.movedim(1, -1).reshape(*like.shape[:-1], images.shape[1])


class PlaneConv(nn.Conv2d):
    """A 3x3 convolution over one plane of the light field."""

    def __init__(self, plane: Plane, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3)
        self.plane = plane

    def forward(self, x: Tensor) -> Tensor:
        images, dilation = self.plane.as_images(x)
        result = F.conv2d(images, self.weight, self.bias, padding=dilation, dilation=dilation)
        return as_features(result, like=x)


class EpipolarBlock(nn.Module):
    """Convolutions over the three planes, with a residual around them.

    With `ranges`, it also holds the size that each input channel of each convolution stays within,
    which 8-bit arithmetic needs. `rounds` says whether that arithmetic applies to it.
    """

    ranges: Tensor | None

    def __init__(self, width: int, slope: float, ranges: bool = False) -> None:
        super().__init__()
        self.row = PlaneConv(Plane.ROW, width, width)
        self.column = PlaneConv(Plane.COLUMN, width, width)
        self.view = PlaneConv(Plane.VIEW, width, width)
        self.slope = slope
        self.activation = nn.LeakyReLU(slope) if slope else nn.ReLU()
        self.rounds = ranges
        self.register_buffer("ranges", torch.ones(3, width) if ranges else None)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.row(x))
        hidden = self.activation(self.column(hidden))
        return x + self.view(hidden)


class EpipolarAttention(nn.Module):
    """Attention among the views of each row, or each column, in windows of an epipolar line."""

    def __init__(self, plane: Plane, width: int, source_width: int, inner: int) -> None:
        super().__init__()
        self.plane = plane
        self.query = nn.Linear(width, inner)
        self.key_value = nn.Linear(source_width, 2 * inner)
        self.out = nn.Linear(inner, width)
        self.position = nn.Parameter(torch.zeros(2 * NEIGHBOURS + 1, 2 * WINDOW - 1))

    def forward(self, x: Tensor, source: Tensor) -> Tensor:
        queries, pairs = self.query(x), self.key_value(source)
        axis = 4 if self.plane is Plane.ROW else 2
        whole, rest = divmod(x.shape[axis], WINDOW)
        if not (whole and rest):
            return x + self.out(self._attend(queries, pairs))
        sizes = [whole * WINDOW, rest]
        parts = map(self._attend, queries.split(sizes, axis), pairs.split(sizes, axis))
        return x + self.out(torch.cat(list(parts), axis))

    def _attend(self, queries: Tensor, pairs: Tensor) -> Tensor:
        """Attention on lines that are one short window, or a whole number of full ones."""
        if self.plane is Plane.ROW:
            grid, tokens = "b i j view (n p) c", "b i j n (view p) c"
            views, length = queries.shape[3:5]
        else:
            grid, tokens = "b view (n p) i j c", "b n i j (view p) c"
            views, length = queries.shape[1:3]
        window = min(WINDOW, length)
        windows = rearrange(queries, f"{grid} -> {tokens}", p=window)
        q = windows.flatten(0, 3)
        k, v = rearrange(pairs, f"{grid} -> {tokens}", p=window).flatten(0, 3).chunk(2, -1)
        bias = self.bias(views, window).to(q.dtype)
        pieces = []
        for span in padded_spans(slice(0, views), views, _VIEWS_AT_ONCE, NEIGHBOURS, 1):
            read, keep = span.scaled(window)
            scores = torch.baddbmm(
                bias[keep, read], q[:, keep], k[:, read].mT, alpha=q.shape[-1] ** -0.5
            )
            pieces.append(scores.softmax(-1) @ v[:, read])
        attended = torch.cat(pieces, 1) if len(pieces) > 1 else pieces[0]
        return rearrange(attended.view_as(windows), f"{tokens} -> {grid}", p=window)

    def bias(self, views: int, window: int) -> Tensor:
        """What is added to the score of each pair of tokens, for how far apart they are."""
        token = torch.arange(views * window, device=self.position.device)
        view, pixel = token // window, token % window
        views_apart = view[:, None] - view
        pixels_apart = pixel[:, None] - pixel
        bias = self.position[
            views_apart.clamp(-NEIGHBOURS, NEIGHBOURS) + NEIGHBOURS, pixels_apart + WINDOW - 1
        ]
        return (bias * 4).masked_fill(views_apart.abs() > NEIGHBOURS, -torch.inf)


class RowColumnAttention(nn.Module):
    """Row, then column attention: on `x` itself, or with keys and values from `source`."""

    def __init__(self, width: int, source_width: int, inner: int) -> None:
        super().__init__()
        self.row = EpipolarAttention(Plane.ROW, width, source_width, inner)
        self.column = EpipolarAttention(Plane.COLUMN, width, source_width, inner)

    def forward(self, x: Tensor, source: Tensor | None = None) -> Tensor:
        for attention in (self.row, self.column):
            x = attention(x, x if source is None else source)
        return x
