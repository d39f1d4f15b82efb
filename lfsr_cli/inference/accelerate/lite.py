"""Fast stand-ins for the layers of `dpt-lite`."""

from functools import cache
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.inference.accelerate import onednn
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models import rounding
from lfsr_cli.models.epipolar import (
    WINDOW,
    EpipolarBlock,
    Plane,
    PlaneConv,
    RowColumnAttention,
    as_features,
)
from lfsr_cli.models.lite import DPTLite

_TOKENS_AT_ONCE = 12_000
"""The scores of this many tokens stay in the cache."""
_VALUES_AT_ONCE = 1 << 17
"""So do this many floats, between the steps of rounding them."""


def arithmetics(model: DPTLite) -> list[Arithmetic]:
    floats = [Arithmetic.BFLOAT16, Arithmetic.FLOAT32]
    return [Arithmetic.INT8, *floats] if model.config.int8 else floats


def bytes_per_pixel(model: DPTLite) -> int:
    return 10 * model.config.width


def swap(name: str, layer: nn.Module, arithmetic: Arithmetic) -> nn.Module | None:
    dtype = onednn.FLOAT_TYPES.get(arithmetic, torch.float32)
    if isinstance(layer, EpipolarBlock):
        return IntegerBlock(layer) if arithmetic is Arithmetic.INT8 else FusedBlock(layer, dtype)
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
    def __init__(self, conv: PlaneConv, dtype: torch.dtype, slope: float | None = None) -> None:
        super().__init__()
        assert conv.bias is not None
        self.plane, self.slope = conv.plane, slope
        self.weight, self.bias = conv.weight.to(dtype), conv.bias.to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        images, dilation = self.plane.as_images(x.to(self.weight.dtype))
        return as_features(onednn.convolve(images, self.weight, self.bias, dilation, self.slope), x)


class FusedBlock(nn.Module):
    def __init__(self, block: EpipolarBlock, dtype: torch.dtype) -> None:
        super().__init__()
        self.row = FusedConv(block.row, dtype, block.slope)
        self.column = FusedConv(block.column, dtype, block.slope)
        self.view = FusedConv(block.view, dtype)

    def forward(self, x: Tensor) -> Tensor:
        hidden, dilation = Plane.VIEW.as_images(self.column(self.row(x)))
        total, _ = Plane.VIEW.as_images(x)
        total = onednn.add_convolved(total, hidden, self.view.weight, self.view.bias, dilation)
        return as_features(total, x)


class IntegerBlock(nn.Module):
    """A block whose convolutions read bytes. The residual stream around it stays in floats."""

    def __init__(self, block: EpipolarBlock) -> None:
        super().__init__()
        assert block.ranges is not None
        steps = rounding.input_steps(block.ranges)
        self.levels_per_unit = 1 / steps[0]
        self.row = _integer_conv(block.row, steps[0], steps[1], rounding.SIGNED_ZERO)
        self.column = _integer_conv(block.column, steps[1], steps[2], 0)
        self.view = _integer_conv(block.view, steps[2], torch.ones(()), 0)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self._rounded(x)
        for conv, plane in ((self.row, Plane.ROW), (self.column, Plane.COLUMN)):
            hidden = as_features(conv.rectified(*plane.as_images(hidden)), x)
        total, _ = Plane.VIEW.as_images(x)
        return as_features(self.view.add_to(total, *Plane.VIEW.as_images(hidden)), x)

    def _rounded(self, x: Tensor) -> Tensor:
        """The features as bytes. OpenCV scales, rounds, clips and converts in one pass."""
        lines = x.flatten(0, 3).flatten(1).numpy()
        count = max(_VALUES_AT_ONCE // lines.shape[1], 1)
        factors = np.tile(self.levels_per_unit.numpy(), (count, x.shape[4]))
        result = torch.empty(lines.shape, dtype=torch.uint8)
        for start in range(0, len(lines), count):
            part, place = lines[start : start + count], result.numpy()[start : start + count]
            cv2.multiply(part, factors[: len(part)], place.view(np.int8), dtype=cv2.CV_8S)
            place += rounding.SIGNED_ZERO  # This wraps around, which makes the bytes unsigned.
        return result.view(x.shape)


def _integer_conv(
    conv: PlaneConv, input_steps: Tensor, output_steps: Tensor, zero: int
) -> onednn.IntegerConv:
    assert conv.bias is not None
    weight, units = rounding.whole_weights(conv.weight, input_steps)
    return onednn.IntegerConv(
        weight.to(torch.int8), units / output_steps, conv.bias / output_steps, zero
    )


class BandedAttention(nn.Module):
    """Attention on one small band of pixels at a time, in place.

    No window crosses the edge of a band that starts at multiples of `WINDOW`.
    """

    def __init__(self, attention: RowColumnAttention) -> None:
        super().__init__()
        self.attention = attention
        for layer in (attention.row, attention.column):
            layer.bias = cache(layer.bias)  # type: ignore[method-assign]

    def forward(self, x: Tensor, source: Tensor | None = None) -> Tensor:
        _, rows, h, columns, w, _ = x.shape
        width = WINDOW * max(_TOKENS_AT_ONCE // (rows * columns * WINDOW**2), 1)
        inputs = [x] if source is None else [x, source]
        for top, left in product(range(0, h, WINDOW), range(0, w, width)):
            band = np.s_[:, :, top : top + WINDOW, :, left : left + width]
            x[band] = self.attention(*(part[band].float().contiguous() for part in inputs))
        return x
