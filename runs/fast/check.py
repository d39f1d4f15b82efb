"""Compare the fast block's result and gradients with torch's in float64, on many shapes."""

import copy

import blocks
import torch

from lfsr_cli.models.epipolar import EpipolarBlock

torch.manual_seed(0)
for shape in [
    (2, 5, 16, 5, 16, 32),
    (1, 9, 7, 3, 10, 32),
    (3, 1, 5, 2, 3, 32),
    (2, 4, 9, 7, 8, 16),
]:
    block, x, d_result = EpipolarBlock(shape[-1], 0), torch.randn(shape), torch.randn(shape)
    answers = []
    for forward, dtype in [(blocks.forward, torch.float32), (blocks.plain_forward, torch.float64)]:
        layer, features = copy.deepcopy(block).to(dtype), x.to(dtype).requires_grad_()
        result = forward(layer, features)
        gradients = torch.autograd.grad(result, [features, *layer.parameters()], d_result.to(dtype))
        answers.append([result, *gradients])
    error = max(((a - b).norm() / b.norm()).item() for a, b in zip(*answers, strict=True))
    print(f"{shape}: the largest relative error is {error:.1e}")
    # A ReLU whose input is within rounding of zero may fall on either side.
    assert error < 5e-3
