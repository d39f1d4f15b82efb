"""The enlargers that run a torch network: on the CPU, or on a graphics card."""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from lfsr_cli.errors import DeviceError
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.exposure import Exposure
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.inference import accelerate, halos
from lfsr_cli.inference.device import choose_device, fall_back, is_out_of_memory
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.inference.precision import Arithmetic, Precision
from lfsr_cli.lightfield import LightField
from lfsr_cli.models.base import Model
from lfsr_cli.system import machine

_TOLERANCES = {Arithmetic.INT8: 4e-3, Arithmetic.FLOAT16: 2e-4}
"""The power by which an arithmetic may change a sample, as a share of what the network adds to it.

For a network that gains G dB on bicubic, that costs about 4.3 * share * (10^(G/10) - 1) dB.
"""
_DEVICE_TOLERANCE = 0.01
"""The same for a card against the CPU. Only a wrong kernel is that far off."""
_LEAST_DETAIL = 1e-9


def open_network(model: Model, device: str) -> Enlarger:
    """An enlarger that runs `model` on the device of this name."""
    chosen = choose_device(device)
    if chosen.type != "cpu":
        try:
            return CardEnlarger(model, chosen)
        except DeviceError as error:
            if device != "auto":
                raise
            fall_back(error)
    return CpuEnlarger(model)


class NetworkEnlarger(Enlarger):
    """Runs a network in the fastest of `arithmetics` that is faithful on this light field."""

    arithmetics: list[Arithmetic]
    """Fastest first. The last is float32."""

    def __init__(self, model: Model, device: torch.device) -> None:
        super().__init__(model.scale)
        self.model, self.device = model.to(device), device
        self.name = model.architecture
        self.grid, self.margin, self.alignment = model.grid, model.margin, model.alignment
        self.takes_exposure = model.config.exposure
        self.takes_lattice, self.takes_shifts = model.takes_lattice, model.takes_shifts
        self.tile_memory, self.worth_halving = model.tile_memory, model.worth_halving

    def find_sharpening(self, field: LightField, exposure: Exposure) -> Sharpening | None:
        return halos.find_sharpening(field, exposure) if self.model.config.unsharpen else None

    def prepare(self, sample: np.ndarray, precision: Precision) -> None:
        allowed = self.arithmetics if precision is Precision.AUTO else [Arithmetic.FLOAT32]
        fastest, *slower = allowed
        self.arithmetic = fastest
        if fastest in _TOLERANCES:
            exact = self.run(sample, slower[0])
            if not _agree(self.run(sample, fastest), exact, sample, _TOLERANCES[fastest]):
                self.arithmetic = slower[0]

    def __call__(self, luma: np.ndarray, lattice: np.ndarray | None = None) -> np.ndarray:
        arithmetic = self.arithmetic
        large = self.run(luma, arithmetic, lattice)
        if arithmetic is Arithmetic.FLOAT16 and not np.isfinite(large).all():
            self.arithmetic = Arithmetic.FLOAT32
            return self.run(luma, Arithmetic.FLOAT32, lattice)
        return large

    def run(
        self, luma: np.ndarray, arithmetic: Arithmetic, lattice: np.ndarray | None = None
    ) -> np.ndarray:
        arrays = [luma] if lattice is None else [luma, lattice]
        try:
            with torch.inference_mode():
                inputs = [torch.from_numpy(a.copy())[None].to(self.device) for a in arrays]
                return self._infer(inputs, arithmetic)[0].float().cpu().numpy()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        # Raised out here, so that the traceback does not keep the tensors alive.
        raise MemoryError

    def _infer(self, inputs: list[torch.Tensor], arithmetic: Arithmetic) -> torch.Tensor:
        return self.model.infer(*inputs)


class CpuEnlarger(NetworkEnlarger):
    largest_tile = (128, 256)
    """Larger tiles would save little overlap, and leave too few to share among the cores."""

    def __init__(self, model: Model) -> None:
        super().__init__(model, torch.device("cpu"))
        self.is_fast = accelerate.applies_to(model)
        self.arithmetics = accelerate.arithmetics(model) if self.is_fast else [Arithmetic.FLOAT32]
        self._fast: dict[Arithmetic, Model] = {}

    def bytes_per_pixel(self) -> int:
        model = self.model
        network = accelerate.bytes_per_pixel(model) if self.is_fast else model.bytes_per_pixel()
        return network + 8 * self.scale**2

    @contextmanager
    def sharing_cores(self, workers: int) -> Iterator[None]:
        """A tile for each thread: those that share one spin while any waits for a busy core."""
        before = torch.get_num_threads()
        torch.set_num_threads(max(min(before, machine.threads()) // workers, 1))
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def prepare(self, sample: np.ndarray, precision: Precision) -> None:
        with self.sharing_cores(machine.threads()):
            super().prepare(sample, precision)

    def _infer(self, inputs: list[torch.Tensor], arithmetic: Arithmetic) -> torch.Tensor:
        torch.get_num_threads()  # A new thread takes on its share of the cores at this call.
        if not self.is_fast:
            return self.model.infer(*inputs)
        if arithmetic not in self._fast:
            self._fast[arithmetic] = accelerate.accelerated(self.model, arithmetic)
        return self._fast[arithmetic].infer(*inputs)


class CardEnlarger(NetworkEnlarger):
    """One tile is on the card at a time, while other threads prepare and finish theirs."""

    largest_tile = (256, 256)

    def __init__(self, model: Model, device: torch.device) -> None:
        self._on_cpu = NetworkEnlarger(copy.deepcopy(model), torch.device("cpu"))
        self._turn = threading.Lock()
        halves = device.type == "cuda"
        self.arithmetics = [Arithmetic.FLOAT16] * halves + [Arithmetic.FLOAT32]
        try:
            super().__init__(model, device)
            # Noise excites every layer, which a sample of the user's scene might not.
            noise = np.random.default_rng(0).uniform(0.2, 0.8, (5, 5, 16, 16)).astype(np.float32)
            self._check_against_cpu(noise)
        except (RuntimeError, MemoryError) as error:
            cause = str(error).partition("\n")[0] or "out of memory"
            raise DeviceError(f"device {device} fails ({cause}); use --device cpu") from None

    def prepare(self, sample: np.ndarray, precision: Precision) -> None:
        self._check_against_cpu(sample)
        super().prepare(sample, precision)

    def _check_against_cpu(self, sample: np.ndarray) -> None:
        here, on_cpu = (each.run(sample, Arithmetic.FLOAT32) for each in (self, self._on_cpu))
        if np.isfinite(on_cpu).all() and not _agree(here, on_cpu, sample, _DEVICE_TOLERANCE):
            raise DeviceError(
                f"device {self.device} computes other pixels than the CPU; use --device cpu"
            )

    def tile_pixels(self) -> int:
        if self.device.type != "cuda":
            return min(self.tile_memory, machine.free_memory() // 4) // self.model.bytes_per_pixel()
        cached = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        free = torch.cuda.mem_get_info(self.device)[0] + cached
        on_card = free // 2 // self.model.bytes_per_pixel()
        return min(on_card, machine.free_memory() // 4 // self.bytes_per_pixel())

    def _infer(self, inputs: list[torch.Tensor], arithmetic: Arithmetic) -> torch.Tensor:
        half = arithmetic is Arithmetic.FLOAT16
        with (
            self._turn,
            torch.autocast(self.device.type, torch.float16, enabled=half),
            # By default, newer cards round the inputs of a float32 convolution to ten bits.
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
        ):
            return self.model.infer(*inputs).cpu()


def _agree(result: np.ndarray, exact: np.ndarray, small: np.ndarray, tolerance: float) -> bool:
    """Whether two enlargements of `small` differ by little, beside what they add to bicubic."""
    detail = np.square(exact - resize.enlarge(small, exact.shape[-1] // small.shape[-1])).mean()
    return bool(np.square(result - exact).mean() <= tolerance * max(detail, _LEAST_DETAIL))
