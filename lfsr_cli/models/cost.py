"""Counting a network's arithmetic, as the papers' tables do."""

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from lfsr_cli.models.base import Model

_PAPERS_INPUT = (1, 5, 5, 32, 32)


def multiply_adds(model: Model) -> int:
    """Those of its convolutions and matrix products, on 5x5 views of 32x32."""
    # torch does not count the CPU's fused attention.
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(torch.zeros(_PAPERS_INPUT))
    return counter.get_total_flops() // 2
