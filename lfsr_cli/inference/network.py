"""The enlarger that runs a torch network on a device."""

import numpy as np
import torch

from lfsr_cli.inference.device import choose_device
from lfsr_cli.inference.enlarger import Enlarger, working_memory
from lfsr_cli.models import fused
from lfsr_cli.models.base import Model

_CUDA_BATCH = 4
_HALF_ERROR = 2e-4
"""Half precision may change the result by this share of its power above bicubic, at most.

That costs under 0.01 dB for a network that gains up to 10 dB on bicubic.
"""


class NetworkEnlarger(Enlarger):
    def __init__(self, model: Model, device: str) -> None:
        super().__init__(model.scale)
        self.device = choose_device(device)
        self.model = model.to(self.device)
        self.name = model.architecture
        self.grid, self.margin, self.alignment = model.grid, model.margin, model.alignment
        on_cuda = self.device.type == "cuda"
        self.batch = _CUDA_BATCH if on_cuda else 1
        self.half: bool | None = None if on_cuda else False
        """Whether float16 is used; None until it has been tried."""

    def tile_pixels(self, rows: int) -> int:
        memory = working_memory(self.model.tile_memory)
        if self.device.type == "cuda":
            memory = min(memory, torch.cuda.mem_get_info(self.device)[0] // (2 * self.batch))
        fuses = fused.AVAILABLE and self.device.type == "cpu"
        return memory // (self.model.bytes_per_pixel(rows, fuses) + 8 * self.scale**2)

    def __call__(self, luma: np.ndarray) -> np.ndarray:
        try:
            if self.half is None:
                self.half = self._half_is_faithful(luma[:1, :5, :5, :48, :48])
            result = self._run(luma, bool(self.half))
            if self.half and not np.isfinite(result).all():
                self.half = False
                result = self._run(luma, half=False)
            return result
        except RuntimeError as error:
            # Only CUDA has a type for it. MPS and the CPU say so in words.
            if not any(words in str(error) for words in ("out of memory", "can't allocate memory")):
                raise
        raise MemoryError

    def _run(self, luma: np.ndarray, half: bool) -> np.ndarray:
        tiles = torch.from_numpy(luma.copy()).to(self.device)
        with torch.inference_mode(), torch.autocast(self.device.type, torch.float16, enabled=half):
            return self.model.infer(tiles).float().cpu().numpy()

    def _half_is_faithful(self, luma: np.ndarray) -> bool | None:
        """Compare the precisions on a sample. A blank one says nothing, so the next is tried."""
        exact = self._run(luma, half=False)
        detail = np.square(exact - super().__call__(luma)).mean()
        if detail < 1e-6:
            return None
        return bool(np.square(self._run(luma, half=True) - exact).mean() < _HALF_ERROR * detail)
