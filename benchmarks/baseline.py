"""DPT as it is usually run: float32, no fused kernels, 32-pixel tiles at stride 16, one at a time.

A process of its own, so that none of the command line's memory settings apply. It prints the
seconds in the network, without start-up or files: `baseline.py SMALL.npy LARGE.npy DEVICE`.
"""

import sys
import time

import numpy as np
import torch

from lfsr_cli import load_model
from lfsr_cli.inference import passes
from lfsr_cli.inference.accelerate.dpt import FoldedUpsampler
from lfsr_cli.inference.network import NetworkEnlarger


class Unfused(NetworkEnlarger):
    def _infer(self, inputs: list[torch.Tensor], arithmetic: object) -> torch.Tensor:
        return self.model(*inputs)


if __name__ == "__main__":
    source, result, device = sys.argv[1:]
    model = load_model("dpt").requires_grad_(False).to(device)
    # This is faster than the published code, so it errs in the baseline's favour.
    model.set_submodule("upsampler", FoldedUpsampler(model.get_submodule("upsampler")))  # type: ignore[arg-type]
    network, small = Unfused(model, torch.device(device)), np.load(source)
    start = time.perf_counter()
    large = passes.as_published(network, small)
    print(time.perf_counter() - start)
    np.save(result, large)
