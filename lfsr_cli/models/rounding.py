"""How an epipolar block's numbers are rounded to 8 bits. Training and inference share this."""

import torch
from torch import Tensor

SIGNED_ZERO = 128
"""The byte that stands for zero in a block's input. After a ReLU, it is 0."""
_LARGEST_PAIR = 128
"""Without VNNI, the products of two neighbouring channels are summed in 16 bits: 255 * 128 fits."""


def input_steps(ranges: Tensor) -> Tensor:
    """What one level is worth in each input channel of each convolution, from a block's ranges."""
    return ranges / ranges.new_tensor([[255 - SIGNED_ZERO], [255], [255]])


def whole_weights(weight: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
    """Weights for an input that is counted in `steps`.

    Returns whole numbers from -127 to 127, and what one is worth in each output channel.
    """
    scaled = weight * steps[:, None, None]
    padded = torch.nn.functional.pad(scaled, (0, 0, 0, 0, 0, len(steps) % 2))
    pair_sums = padded.unflatten(1, (-1, 2)).sum(2)
    # Rounding can add a half to each of a pair.
    largest = torch.maximum(
        scaled.abs().amax((1, 2, 3)) / 127, pair_sums.abs().amax((1, 2, 3)) / (_LARGEST_PAIR - 1)
    )
    units = largest.clamp(min=1e-12)
    return (scaled / units[:, None, None, None]).round(), units
