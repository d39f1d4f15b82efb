"""`EpipolarBlock` on the kernels of `winograd.cpp`, in float32 on one core."""

import ctypes
import subprocess
import tempfile
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lfsr_cli.models.epipolar import EpipolarBlock, Plane

_AXES = {Plane.ROW: (3, 4), Plane.COLUMN: (1, 2), Plane.VIEW: (2, 4)}
_TILE = 4
_LONGEST_WHOLE = 5
"""An axis up to this long is one tile. A longer tile would lose too much precision."""


@cache
def _kernels(channels: int, down: int, whole: bool) -> tuple[ctypes.CDLL, Tensor]:
    """The library for one shape of tile, and its matrix for the weights."""
    sizes = [f"-DCHANNELS={channels}", f"-DDOWN={down}", f"-DWHOLE={whole:d}"]
    options = ["-std=c++17", "-O2", "-march=native", "-fno-signed-zeros", "-ffinite-math-only"]
    with tempfile.NamedTemporaryFile(suffix=".so") as built:
        source = Path(__file__).with_name("winograd.cpp")
        command = ["g++", *options, *sizes, "-shared", "-fPIC", str(source), "-o", built.name]
        subprocess.run(command, check=True)
        library = ctypes.CDLL(built.name)
    matrix = torch.empty((down + 2) * (_TILE + 2), 9)
    library.weight_transform(*_pointers(matrix))
    return library, matrix


def _pointers(*tensors: Tensor | None) -> list[ctypes.c_void_p]:
    return [ctypes.c_void_p(None if t is None else t.data_ptr()) for t in tensors]


class _Convolution:
    def __init__(self, plane: Plane, size: torch.Size, weight: Tensor, bias: Tensor) -> None:
        y, x = _AXES[plane]
        parts = [size[:y], [size[y]], size[y + 1 : x], [size[x]], size[x + 1 : -1]]
        self.shape = torch.tensor([prod(part) for part in parts])
        whole = size[y] <= _LONGEST_WHOLE
        self.library, self.matrix = _kernels(size[-1], size[y] if whole else _TILE, whole)
        self.weight, self.bias = weight, bias

    def _points(self, weight: Tensor) -> Tensor:
        return self.matrix @ weight.reshape(-1, 9).T

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        points, result = self._points(self.weight.transpose(0, 1)), torch.empty_like(x)
        self.library.forward(*_pointers(self.shape, x, points, self.bias, residual, result))
        return result

    def backward(
        self, x: Tensor, rectified: Tensor | None, d_result: Tensor, bypass: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        points = self._points(self.weight)
        d_x = torch.empty_like(x)
        d_points, d_bias = torch.zeros_like(points), torch.zeros_like(self.bias)
        given = _pointers(self.shape, x, points, rectified, d_result, bypass)
        self.library.backward(*given, *_pointers(d_x, d_points, d_bias))
        d_weight = (d_points.T @ self.matrix).view_as(self.weight).transpose(0, 1)
        return d_x, d_weight, d_bias


class _Block(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *parameters: Tensor) -> Tensor:
        layers = zip(Plane, parameters[::2], parameters[1::2], strict=True)
        row, column, view = ctx.layers = [_Convolution(p, x.shape, w, b) for p, w, b in layers]
        first = row.forward(x)
        second = column.forward(first)
        ctx.save_for_backward(x, first, second)
        return view.forward(second, residual=x)

    @staticmethod
    def backward(ctx: Any, d_result: Tensor) -> tuple[Tensor, ...]:
        (x, first, second), (row, column, view) = ctx.saved_tensors, ctx.layers
        d_result = d_result.contiguous()
        d_second, *d_view = view.backward(second, None, d_result)
        d_first, *d_column = column.backward(first, second, d_second)
        d_x, *d_row = row.backward(x, first, d_first, bypass=d_result)
        return d_x, *d_row, *d_column, *d_view


plain_forward = EpipolarBlock.forward


def forward(block: EpipolarBlock, x: Tensor) -> Tensor:
    """Validation, leaky ReLU and rounding for 8 bits keep to torch's own kernels."""
    if block.slope or block.rounds or not torch.is_grad_enabled():
        return plain_forward(block, x)
    with torch.autocast("cpu", enabled=False):
        return _Block.apply(x.float().contiguous(), *block.parameters())
