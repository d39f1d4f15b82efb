"""Fast stand-ins for `EpipolarBlock`, in floats and in 8 bits."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.inference.accelerate.onednn import FloatConv, IntegerConv, Steps
from lfsr_cli.models import rounding
from lfsr_cli.models.epipolar import EpipolarBlock, Plane, PlaneConv, as_features

Conv = FloatConv | IntegerConv

_BYTES_AT_ONCE = 1 << 22
"""A band of this size stays in the cache, and the allocator reuses its memory for the next."""
_LEAST_LINES = 4
_VALUES_AT_ONCE = 1 << 17
"""This many floats stay in the nearest cache, between the steps of rounding them."""


class BandedBlock(nn.Module):
    """Works down the views in bands of lines, and adds to its input in place.

    `load` gives a band of the features the type that the convolutions read.
    """

    def __init__(
        self, load: Callable[[Tensor], Tensor], size: int, row: Conv, column: Conv, view: Conv
    ) -> None:
        super().__init__()
        self.load, self.size, self.row, self.column, self.view = load, size, row, column, view

    def forward(self, x: Tensor) -> Tensor:
        lines = max(_BYTES_AT_ONCE // (x[:, :, 0].numel() * self.size), _LEAST_LINES)
        bands = x.split(lines, 2)
        rowed = _with_neighbours(map(self._along_rows, bands), len(bands))
        columned = _with_neighbours(map(self._along_columns, rowed), len(bands))
        done = 0
        for band in columned:
            count = band.shape[2] - 2
            self._add_within_views(x[:, :, done : done + count], band)
            done += count
        return x

    def _along_rows(self, band: Tensor) -> Tensor:
        images, dilation = Plane.ROW.as_images(self.load(band))
        return as_features(self.row(images, Steps((1, 1), dilation)), band)

    def _along_columns(self, band: Tensor) -> Tensor:
        images, dilation = Plane.COLUMN.as_images(band)
        return as_features(self.column(images, Steps((1, 0), dilation)), band[:, :, 1:-1])

    def _add_within_views(self, total: Tensor, band: Tensor) -> None:
        """One row of views at a time, since only there do the lines of `total` lie together."""
        for row in np.ndindex(total.shape[:2]):
            target, _ = Plane.VIEW.as_images(total[row][None, None])
            images, dilation = Plane.VIEW.as_images(band[row][None, None])
            self.view.add_to(target, images, Steps((0, 1), dilation))


def _with_neighbours(bands: Iterable[Tensor], count: int) -> Iterator[Tensor]:
    """Each of `count` bands, after the last two lines before it. Beyond the edges lie zeros."""
    above = None
    for number, band in enumerate(bands, 1):
        edge = torch.zeros_like(band[:, :, :1])
        below = [edge] if number == count else []
        joined = torch.cat([edge if above is None else above, band, *below], 2)
        above = joined[:, :, -2:]
        yield joined


def in_floats(block: EpipolarBlock, dtype: torch.dtype) -> BandedBlock:
    return BandedBlock(
        Tensor.contiguous,
        dtype.itemsize,
        row=float_conv(block.row, dtype, block.slope),
        column=float_conv(block.column, dtype, block.slope),
        view=float_conv(block.view, dtype),
    )


def float_conv(conv: PlaneConv, dtype: torch.dtype, slope: float | None = None) -> FloatConv:
    assert conv.bias is not None
    return FloatConv(conv.weight.to(dtype), conv.bias.to(dtype), slope)


def in_bytes(block: EpipolarBlock) -> BandedBlock:
    """Its convolutions read bytes. The residual stream around it stays in floats."""
    assert block.ranges is not None
    steps = rounding.input_steps(block.ranges)
    return BandedBlock(
        partial(_rounded, 1 / steps[0].numpy()),
        1,
        row=_integer_conv(block.row, steps[0], steps[1], rounding.SIGNED_ZERO),
        column=_integer_conv(block.column, steps[1], steps[2], 0),
        view=_integer_conv(block.view, steps[2], torch.ones(()), 0),
    )


def _rounded(levels_per_unit: np.ndarray, x: Tensor) -> Tensor:
    """The features as bytes. OpenCV scales, rounds, clips and converts in one pass."""
    result = torch.empty(x.shape, dtype=torch.uint8)
    length = x.shape[4] * x.shape[5]
    count = max(_VALUES_AT_ONCE // length, 1)
    factors = np.tile(levels_per_unit, (count, x.shape[4]))
    for row in np.ndindex(x.shape[:2]):
        lines, places = x[row].reshape(-1, length), result[row].reshape(-1, length).numpy()
        for start in range(0, len(lines), count):
            part = lines[start : start + count].float().numpy()
            place = places[start : start + count]
            cv2.multiply(part, factors[: len(part)], place.view(np.int8), dtype=cv2.CV_8S)
            place += rounding.SIGNED_ZERO  # This wraps around, which makes the bytes unsigned.
    return result


def _integer_conv(
    conv: PlaneConv, input_steps: Tensor, output_steps: Tensor, zero: int
) -> IntegerConv:
    assert conv.bias is not None
    weight, units = rounding.whole_weights(conv.weight, input_steps)
    return IntegerConv(weight.to(torch.int8), units / output_steps, conv.bias / output_steps, zero)
