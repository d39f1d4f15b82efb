"""Convolutions joined with the step that follows them, where oneDNN offers that.

These are the kernels that torch's compiler emits. They give the same numbers as the separate steps,
save a pass over memory each, and avoid the slow path that torch picks for a batch of one.
"""

import platform
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.models.base import SLOPE

AVAILABLE = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


def applies(x: Tensor) -> bool:
    plain = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return AVAILABLE and plain and torch.is_inference_mode_enabled()


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    dilation: Sequence[int] | None = None,
    activate: bool = False,
    add: Tensor | None = None,
    padding: Sequence[int] | None = None,
) -> Tensor:
    """A convolution in two or three dimensions, then leaky ReLU or an addition.

    It keeps the size unless `padding` is given. Where `applies`, the sum is made in `add`.
    """
    ones = [1] * (weight.ndim - 2)
    dilation = dilation or ones
    padding = padding or [n // 2 * step for n, step in zip(weight.shape[2:], dilation, strict=True)]
    if applies(x):
        settings = (weight, bias, padding, ones, dilation, 1)
        if add is not None:
            return torch.ops.mkldnn._convolution_pointwise_.binary(
                add, x, *settings, "add", None, None, [], None
            )
        after = ("leaky_relu", [SLOPE]) if activate else ("none", [])
        return torch.ops.mkldnn._convolution_pointwise(x, *settings, *after, "")
    y = (F.conv2d if weight.ndim == 4 else F.conv3d)(x, weight, bias, 1, padding, dilation)
    if add is not None:
        return add + y
    return F.leaky_relu_(y, SLOPE) if activate else y


def multiply(a: Tensor, b: Tensor) -> Tensor:
    """The products of two batches of matrices. oneDNN is twice as fast as MKL on AMD processors."""
    if not applies(a):
        return a @ b
    linear = torch.ops.mkldnn._linear_pointwise
    return torch.stack([linear(x, y.mT, None, "none", [], "") for x, y in zip(a, b, strict=True)])
