"""Running a user's own torch module or function: in tiles, and with none of our models' steps."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from math import ceil
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.arguments import checked, describe
from lfsr_cli.errors import ModelError
from lfsr_cli.inference.device import choose_device, is_out_of_memory
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.inference.precision import Arithmetic

_ARITHMETICS = {torch.float16: Arithmetic.FLOAT16, torch.bfloat16: Arithmetic.BFLOAT16}
_TURNS: WeakKeyDictionary[nn.Module, threading.Lock] = WeakKeyDictionary()
"""A lock for each module, so that no job restores its mode while another is running it."""


class Network:
    """A module or function that enlarges luma [batch, rows, columns, h, w], with what it needs.

    `views` is the side of the one square grid that it takes, or None for any grid. `margin` is the
    context, in input pixels, that a tile needs on each side. The height and width that it is given
    are multiples of `multiple`.
    """

    @checked()
    def __init__(
        self,
        function: Callable[[Tensor], Any],
        *,
        views: int | None = None,
        margin: int = 8,
        multiple: int = 1,
    ) -> None:
        if not callable(function) or isinstance(function, type):
            raise ModelError(
                "a model is a name, a weights file, an instance of a torch module or a function, "
                f"not {describe(function)}"
            )
        self.function, self.views, self.margin, self.multiple = function, views, margin, multiple
        self.name = str(getattr(function, "__name__", type(function).__name__))

    def __call__(self, luma: Tensor) -> Any:
        return self.function(luma)


def as_network(model: Any) -> Network:
    return model if isinstance(model, Network) else Network(model)


class OwnEnlarger(Enlarger):
    """Gives a `Network` one tile at a time, and leaves its module as it came."""

    tile_memory = 1 << 30

    def __init__(self, network: Network, scale: int, device: str) -> None:
        super().__init__(scale)
        self.name, self.grid, self.alignment = network.name, network.views, network.multiple
        self.margin = ceil(network.margin / network.multiple) * network.multiple
        # Small, since a network's attention may take memory by the square of a tile's area.
        self.largest_tile = (max(48, 2 * self.margin),) * 2

        # A function is treated as a module with nothing in it.
        self._function = network.function
        self._module = self._function if isinstance(self._function, nn.Module) else nn.Module()
        tensors = chain(self._module.parameters(), self._module.buffers())
        like = next((tensor for tensor in tensors if tensor.is_floating_point()), torch.empty(0))
        # A tensor's device has its index, which "cuda" alone lacks.
        there = like if device == "auto" else torch.empty(0, device=choose_device(device))
        self._device, self._dtype = there.device, like.dtype
        self.arithmetic = _ARITHMETICS.get(like.dtype, Arithmetic.FLOAT32)
        if self._function is self._module and self._device != like.device:
            self._function = self._module = copy.deepcopy(self._module).to(self._device)
        self._turn = _TURNS.setdefault(self._module, threading.Lock())

    def bytes_per_pixel(self) -> int:
        """A guess: sixteen sets of 64 features."""
        return 4096

    def __call__(self, luma: np.ndarray, lattice: np.ndarray | None = None) -> np.ndarray:
        height, width = luma.shape[2:]
        padding = [(0, 0), (0, 0), (0, -height % self.alignment), (0, -width % self.alignment)]
        # Padding always copies, so the network may overwrite its input.
        small = torch.from_numpy(np.ascontiguousarray(np.pad(luma, padding, "symmetric")))[None]
        with self._turn:
            large = self._as_array(self._run(small), small.shape)
        return large[0, ..., : height * self.scale, : width * self.scale]

    def _run(self, small: Tensor) -> object:
        try:
            # Under inference_mode, whatever the module caches could not be trained with afterwards.
            with torch.no_grad(), _evaluating(self._module):
                return self._function(small.to(self._device, self._dtype))
        except MemoryError:
            raise
        except Exception as error:
            if not (isinstance(error, RuntimeError) and is_out_of_memory(error)):
                cause = str(error).partition("\n")[0]
                raise ModelError(
                    f"{self.name} failed on luma {list(small.shape)} ({type(error).__name__}: "
                    f"{cause}); if it needs one grid or size, say so with lfsr_cli.Network"
                ) from error
        # Raised out here, so that the traceback does not keep the tensors alive.
        raise MemoryError

    def _as_array(self, result: object, given: torch.Size) -> np.ndarray:
        """A float32 copy of what the network returned, which may be a buffer that it reuses."""
        if isinstance(result, np.ndarray) and result.dtype.kind == "f":
            result = torch.from_numpy(result.astype(np.float32))
        if not (isinstance(result, Tensor) and result.is_floating_point()):
            found = getattr(result, "dtype", f"a {type(result).__name__}")
            raise ModelError(f"{self.name} must return a tensor of floats, not {found}")
        wanted = [*given[:3], given[3] * self.scale, given[4] * self.scale]
        if list(result.shape) != wanted:
            raise ModelError(
                f"{self.name} made {list(result.shape)} of luma {list(given)}, and x{self.scale} "
                f"is {wanted}; check the scale and the order of the axes"
            )
        return result.detach().to("cpu", torch.float32, copy=True).numpy()


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """Evaluation mode for a while. Each layer gets its own mode back, as some may be frozen."""
    modes = {layer: layer.training for layer in module.modules()}
    module.eval()
    try:
        yield
    finally:
        module.train(modes[module])
        for layer, mode in modes.items():
            layer.training = mode
