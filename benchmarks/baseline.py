"""DPT as it is usually run: float32, no fused kernels, 32-pixel tiles at stride 16, one at a time.

A process of its own, so that none of the command line's memory settings apply. It prints the
seconds in the network, without start-up or files: `baseline.py SMALL.npy LARGE.npy DEVICE`.
"""

import sys
import time

import numpy as np
import torch

from lfsr_cli import load_model
from lfsr_cli.inference import tiling
from lfsr_cli.inference.network import NetworkEnlarger


class Unfused(NetworkEnlarger):
    @torch.no_grad()  # The fused kernels are used in inference mode only.
    def __call__(self, luma: np.ndarray) -> np.ndarray:
        return self.model(torch.tensor(luma, device=self.device)).cpu().numpy()


if __name__ == "__main__":
    source, result, device = sys.argv[1:]
    network, small = Unfused(load_model("dpt"), device), np.load(source)
    start = time.perf_counter()
    large = tiling.as_published(network, small)
    print(time.perf_counter() - start)
    np.save(result, large)
