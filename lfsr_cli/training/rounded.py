"""Training a network for 8-bit arithmetic, by rounding as that will, in floats."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.func import functional_call

from lfsr_cli.models import rounding
from lfsr_cli.models.epipolar import EpipolarBlock

_RANGE_STEPS = 200
"""A range follows the largest values of about this many steps."""
_RANGE_POWER = 4
"""Their mean is taken at this power, so that a channel that seldom fires keeps room to."""
_LEAST_RANGE = 1e-3


class Rounded(nn.Module):
    """Runs `network` with its blocks' weights and inputs rounded, and measures their ranges.

    Gradients pass through the rounding as if it were not there.
    """

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.step = 0
        """The steps taken so far. The first one only measures the ranges, afresh."""

    def forward(self, *inputs: Tensor) -> Tensor:
        weights, hooks = {}, []
        for name, block in self.network.named_modules():
            if not isinstance(block, EpipolarBlock) or not block.rounds:
                continue
            assert block.ranges is not None
            steps = rounding.input_steps(block.ranges)
            convs = {"row": block.row, "column": block.column, "view": block.view}
            for (plane, conv), step, limit in zip(convs.items(), steps, block.ranges, strict=True):
                weights[f"{name}.{plane}.weight"] = _rounded_weight(conv.weight, step)
                hooks.append(conv.register_forward_pre_hook(partial(self._input, step, limit)))
        try:
            return functional_call(self.network, weights, inputs)
        finally:
            for hook in hooks:
                hook.remove()

    def _input(self, step: Tensor, limit: Tensor, conv: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        """A convolution's input, rounded. Its range, `limit`, then moves towards what came in."""
        [x] = inputs
        with torch.no_grad():
            # Only a block's first convolution has signed input, so one clamp serves all three.
            error = x.clamp(-limit, limit).div_(step).round_().mul_(step).sub_(x)
            largest = x.abs().flatten(0, -2).amax(0).float().clamp(min=_LEAST_RANGE)
            share = 1 / min(self.step + 1, _RANGE_STEPS)
            limit.pow_(_RANGE_POWER).lerp_(largest**_RANGE_POWER, share).pow_(1 / _RANGE_POWER)
        return x + error.to(x.dtype) if self.step else x


def _rounded_weight(weight: Tensor, steps: Tensor) -> Tensor:
    with torch.no_grad():
        whole, units = rounding.whole_weights(weight, steps)
        error = whole * units[:, None, None, None] / steps[:, None, None] - weight
    return weight + error
