"""The weights that a new `dpt` starts from.

From random ones it is slow to find that other views hold detail, since they meet only in one
large matrix. So the first layers are set by hand, and each view starts out knowing how it differs
from its neighbours. Signed values travel as two channels, x and -x, so that both pass a ReLU.
"""

from itertools import product
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from lfsr_cli.models.base import LEAKY_SLOPE
from lfsr_cli.models.dpt_layers import (
    CENTRE,
    GRID,
    IMDB,
    SIDES,
    VIEWS,
    AngularAlignment,
    Attention,
    Conv,
    ResidualASPP,
    ResidualBlock,
    magnification,
)

if TYPE_CHECKING:
    from lfsr_cli.models.dpt import DPT

_SIGNS = torch.tensor([1.0, -1.0])
_BOTH_SIGNS = torch.outer(_SIGNS, _SIGNS)
"""Maps one pair of channels to another."""
_LUMA_GAIN, _DETAIL_GAIN = 0.25, 6
_DETAIL = 1 / 4
"""The size of a new network's detail beside that of its last features."""
_NEIGHBOURS = [
    (steps * down, steps * right)
    for steps in (1, 2)
    for down, right in product((-1, 0, 1), repeat=2)
    if down or right
]


@torch.no_grad()
def start(model: "DPT") -> None:
    """Set a new network's weights. It then adds nothing to bicubic."""
    for module in model.modules():
        if isinstance(module, ResidualASPP | ResidualBlock | IMDB):
            module.out.weight.mul_(0.1)
        if isinstance(module, Attention):
            _start_quiet(module)
    lift, pyramid, *_ = model.content.features
    assert isinstance(lift, Conv) and isinstance(pyramid, ResidualASPP)
    _start_from_differences(lift, pyramid)
    _start_from_neighbours(model.content.alignment, 1 / magnification(model.content))
    if model.gradient is not None:
        for parameter in model.gradient.alignment.merge.parameters():
            parameter.div_(magnification(model.gradient))
    model.upsampler.expand.weight.zero_()
    model.upsampler.project.weight.fill_(_DETAIL / model.config.width / magnification(model.fusion))


def _start_from_differences(lift: Conv, pyramid: ResidualASPP) -> None:
    """Make the first features differences between neighbouring pixels.

    The convolutions have no bias, so on plain luma its mean alone would set every ReLU, and the
    network would learn little but a linear filter. Channels 0 and 1 become each pixel's difference
    from the four beside it, and the last holds the luma.
    """
    width = lift.out_channels
    lift.weight.zero_()
    lift.weight[-1] = _LUMA_GAIN

    kernels = torch.rand(width, 3, 3) ** 6
    kernels[:2] = torch.tensor([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
    kernels[:, 1, 1] = 0
    kernels /= kernels.sum((1, 2), keepdim=True)
    kernels[:, 1, 1] = -1
    kernels[1:2] *= -1
    pyramid.get_parameter("levels.0.weight")[:, -1] = kernels * _DETAIL_GAIN / _LUMA_GAIN

    out = pyramid.out.weight
    out[:, :width] *= 30
    out[:2] = out[-1] = 0
    _fill_corner(out[..., 1, 1], _BOTH_SIGNS)


def _start_from_neighbours(alignment: AngularAlignment, gain: float) -> None:
    """Make the aligned features `gain` times each view's differences from its neighbours."""
    width = alignment.merge.out_channels
    for layer in (alignment.pair, alignment.gather, alignment.merge):
        for parameter in layer.parameters():
            parameter.zero_()
    alignment.pair.weight[:, :width, 0, 0] = torch.eye(width)

    # A pair of channels subtracts to this many times its value. Only side views pass a ReLU.
    spread = torch.full((VIEWS,), 1 + LEAKY_SLOPE)
    spread[CENTRE] = 2
    differences = _differences() / spread / spread[:, None, None]
    differences = differences[[CENTRE, *SIDES]][..., [*SIDES, CENTRE]]
    gather = alignment.gather.weight.view(VIEWS, width, VIEWS, width).transpose(1, 2)
    _fill_corner(gather, torch.kron(differences.mT[..., None].contiguous(), _BOTH_SIGNS))

    merge = alignment.merge.weight[:, width:, 0, 0]
    merge.normal_(std=gain / 12)
    _fill_corner(merge, gain * torch.kron(torch.eye(len(_NEIGHBOURS)), _SIGNS[None]))


def _differences() -> Tensor:
    """[view, neighbour, source view]: the change for a step of two views towards that neighbour."""
    weights = torch.zeros(GRID, GRID, len(_NEIGHBOURS), GRID, GRID)
    for row, column in product(range(GRID), repeat=2):
        for index, (down, right) in enumerate(_NEIGHBOURS):
            if 0 <= row + down < GRID and 0 <= column + right < GRID:
                weight = 2 / max(abs(down), abs(right))
                weights[row, column, index, row + down, column + right] = weight
                weights[row, column, index, row, column] = -weight
    return weights.view(VIEWS, -1, VIEWS)


def _start_quiet(attention: Attention) -> None:
    """Make it match like with like, softly, and add almost nothing."""
    for layer in (attention.query, attention.key, attention.value, attention.out):
        layer.get_parameter("bias").zero_()
    attention.query.weight.mul_(0.25)
    attention.key.weight.copy_(attention.query.weight)
    attention.out.weight.mul_(0.01)


def _fill_corner(matrices: Tensor, values: Tensor) -> None:
    """Copy into the first rows and columns as much as fits: a network may be narrow."""
    rows, columns = map(min, matrices.shape[-2:], values.shape[-2:])
    matrices[..., :rows, :columns] = values[..., :rows, :columns]
