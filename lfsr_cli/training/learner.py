"""One step of training: the loss on a batch, and the optimiser's answer to it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from lfsr_cli.errors import TrainingError
from lfsr_cli.inference.device import is_out_of_memory
from lfsr_cli.models.base import Model
from lfsr_cli.training.processes import Processes
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.rounded import Rounded
from lfsr_cli.training.samples import Batch
from lfsr_cli.training.soap import Soap

_GRADIENT_NORM = 1e-3
_MEASURING_BATCHES = 16


class Learner:
    def __init__(self, model: Model, recipe: Recipe, processes: Processes) -> None:
        self.model, self.recipe, self.device = model, recipe, processes.device
        optimizer = Soap if recipe.optimizer == "soap" else torch.optim.AdamW
        self.optimizer: torch.optim.Optimizer = optimizer(
            model.parameters(), lr=recipe.rate, weight_decay=recipe.weight_decay
        )
        self._precision = mixed_precision(self.device)
        self._scaler = torch.GradScaler(self.device.type, enabled=self._precision == torch.float16)
        self._rounded = Rounded(model)
        self._shared = processes.share(self._rounded)

    def learn(self, batch: Batch, step: int, rate: float) -> float:
        """Update the model's weights, and return the batch's mean error before that."""
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self._rounded.step = step
        try:
            errors = self._errors(batch, self._shared)
            self._descend(errors)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise TrainingError(
                f"out of memory on {self.device}; lower `--recipe batch={self.recipe.batch}` "
                f"or `--recipe patch={self.recipe.patch}`"
            ) from None
        return errors.mean().item()

    def measure_ranges(self, batch_at: Callable[[int], Batch]) -> None:
        """Measure what 8-bit arithmetic needs, since the starting weights may be the ones kept."""
        if not getattr(self.model.config, "int8", False):
            return
        for step in range(_MEASURING_BATCHES):
            self._rounded.step = step
            with torch.no_grad():
                self._errors(batch_at(step), self._rounded)

    def _errors(self, batch: Batch, network: nn.Module) -> Tensor:
        """Each patch's error, by the recipe's `loss`."""
        small, truth, maps = (torch.as_tensor(part).to(self.device) for part in batch)
        inputs = [small, maps] if self.model.takes_lattice else [small]
        with torch.autocast(self.device.type, self._precision, enabled=bool(self._precision)):
            difference = network(*inputs) - truth
        edge = self.recipe.border * self.model.scale
        inner = slice(edge, truth.shape[-1] - edge)
        pixels = difference[..., inner, inner].flatten(1)
        if self.recipe.loss == "rms":
            return pixels.norm(dim=1) / pixels.shape[1] ** 0.5
        return pixels.abs().mean(1)

    def _descend(self, errors: Tensor) -> None:
        # PSNR is a logarithm: a patch counts by its relative error, not by how hard it is.
        weights = (errors.detach() + 1e-3) ** -self.recipe.balance
        self.optimizer.zero_grad()
        self._scaler.scale((errors * weights).mean()).backward()
        if self.recipe.optimizer == "soap":
            # The bound is below any real gradient, so every step counts alike and none spikes.
            self._scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), _GRADIENT_NORM)
        self._scaler.step(self.optimizer)
        self._scaler.update()


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The type for mixed precision, where the hardware makes that faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return torch.bfloat16
    return None
