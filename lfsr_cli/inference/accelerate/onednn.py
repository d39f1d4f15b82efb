"""oneDNN's kernels, through the private operators that torch's own compiler emits.

They join a convolution with the step that follows it, which saves a pass over memory.
"""

import platform
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from lfsr_cli.inference.precision import Arithmetic

FLOAT_TYPES = {Arithmetic.FLOAT32: torch.float32, Arithmetic.BFLOAT16: torch.bfloat16}
_STRIDE = [1, 1]


@cache
def supports(arithmetic: Arithmetic) -> bool:
    """Whether this processor is fast at it, and this release of torch has the operators."""
    if platform.machine() not in ("x86_64", "AMD64") or not torch.backends.mkldnn.is_available():
        return False
    try:
        with torch.inference_mode():
            return _works(arithmetic)
    except (AttributeError, RuntimeError):
        return False


def float_type(arithmetic: Arithmetic) -> torch.dtype:
    """The type of a network's floats. Beside 8-bit layers, that is the fastest there is."""
    if arithmetic is Arithmetic.INT8 and supports(Arithmetic.BFLOAT16):
        return torch.bfloat16
    return FLOAT_TYPES.get(arithmetic, torch.float32)


def _works(arithmetic: Arithmetic) -> bool:
    """Try each operator on a sum whose answer is known."""
    ones = torch.ones(1, 4, 2, 2).contiguous(memory_format=torch.channels_last)
    weight, steps = torch.ones(4, 4, 1, 1), Steps.keeping_size((1, 1))
    if arithmetic is Arithmetic.INT8:
        conv = IntegerConv(weight.to(torch.int8), torch.ones(4), torch.zeros(4), 0)
        result = conv.add_to(ones.clone(), conv(ones.to(torch.uint8), steps), steps)
        return torch.backends.cpu.get_cpu_capability() != "DEFAULT" and bool((result == 17).all())
    # Without the instructions, oneDNN would emulate bfloat16, slowly.
    if arithmetic is Arithmetic.BFLOAT16 and not (
        torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    ):
        return False
    ones = ones.to(FLOAT_TYPES[arithmetic])
    floats = FloatConv(weight.to(ones.dtype), slope=0)
    result = floats.add_to(ones.clone(), floats(ones, steps), steps)
    return bool((result == 17).all() and (multiply(ones[0, 0], ones[0, 0]) == 2).all())


class Steps(NamedTuple):
    """How a convolution walks over its images, along their height and their width."""

    padding: Sequence[int]
    dilation: Sequence[int]

    @classmethod
    def keeping_size(cls, kernel: Sequence[int], dilation: Sequence[int] = (1, 1)) -> "Steps":
        padding = [size // 2 * step for size, step in zip(kernel, dilation, strict=True)]
        return cls(padding, dilation)


class FloatConv(NamedTuple):
    """A convolution of channels-last images. Leaky ReLU follows it if there is a `slope`."""

    weight: Tensor
    bias: Tensor | None = None
    slope: float | None = None

    def __call__(self, x: Tensor, steps: Steps) -> Tensor:
        after = ("none", []) if self.slope is None else ("leaky_relu", [self.slope])
        return torch.ops.mkldnn._convolution_pointwise(x, *self._settings(steps), *after, "")

    def add_to(self, total: Tensor, x: Tensor, steps: Steps) -> Tensor:
        """Add the result, without ReLU, to `total` in place."""
        return torch.ops.mkldnn._convolution_pointwise_.binary(
            total, x, *self._settings(steps), "add", None, None, [], None
        )

    def _settings(self, steps: Steps) -> tuple[object, ...]:
        return self.weight, self.bias, steps.padding, _STRIDE, steps.dilation, 1


class IntegerConv:
    """A convolution of uint8 images, less `zero`, with int8 weights.

    Each output channel's sum is multiplied by its entry of `scales`, and `bias` is added.
    """

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor, zero: int) -> None:
        self.zero = zero
        padding, dilation = Steps.keeping_size(weight.shape[2:])
        packed = torch.ops.onednn.qconv_prepack(
            weight, scales, 1.0, zero, _STRIDE, padding, dilation, 1, None
        )
        self.weights = (packed, scales, torch.zeros(len(scales), dtype=torch.long))
        self.bias = bias

    def __call__(self, x: Tensor, steps: Steps) -> Tensor:
        """The result, rounded and clipped to uint8, which is ReLU too."""
        return torch.ops.onednn.qconv_pointwise(
            *(x, 1.0, self.zero, *self.weights, self.bias, _STRIDE, *steps, 1),
            *(1.0, 0, None, "none", [], ""),
        )

    def add_to(self, total: Tensor, x: Tensor, steps: Steps) -> Tensor:
        """Add the result to the floats `total`, in place."""
        return torch.ops.onednn.qconv2d_pointwise.binary(
            *(x, 1.0, self.zero, *self.weights, total, self.bias, _STRIDE, *steps, 1),
            *(1.0, 0, total.dtype, 1.0, 0, "sum", 1.0, "none", [], ""),
        )


def multiply(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """The product of two matrices. oneDNN is twice as fast as MKL on AMD processors."""
    return torch.ops.mkldnn._linear_pointwise(a, b.mT, bias, "none", [], "")
