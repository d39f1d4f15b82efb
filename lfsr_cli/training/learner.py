"""One step of training: the loss on a batch, and the optimiser's answer to it."""

import re
from collections.abc import Callable, Sequence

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
_VIEW_STRIDE = 7
"""It spreads a patch's scored views over 5x5, and comes to each of the 25 before any repeats."""


class Learner:
    def __init__(self, model: Model, recipe: Recipe, processes: Processes) -> None:
        self.model, self.recipe, self.device = model, recipe, processes.device
        self.optimizer = _optimizer(model, recipe)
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
            errors = self._errors(batch, step, self._shared)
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
                self._errors(batch_at(step), step, self._rounded)

    def _errors(self, batch: Batch, step: int, network: nn.Module) -> Tensor:
        """Each patch's error, by the recipe's `loss`."""
        small, truth, maps = (torch.as_tensor(part).to(self.device) for part in batch)
        inputs = [small, maps] if self.model.takes_lattice else [small]
        if self.model.takes_views and self.recipe.scored < 1:
            views = scored_views(truth.shape[:3], self.recipe.scored, step).to(self.device)
            inputs, truth = [small, views], truth.flatten(0, 2)[views]
        with torch.autocast(self.device.type, self._precision, enabled=bool(self._precision)):
            difference = network(*inputs) - truth
        edge = self.recipe.border * self.model.scale
        inner = slice(edge, truth.shape[-1] - edge)
        pixels = difference[..., inner, inner].reshape(len(small), -1)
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


def _optimizer(model: Model, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.optimizer == "adam":
        return torch.optim.AdamW(model.parameters(), recipe.rate, weight_decay=recipe.weight_decay)
    paces: dict[Tensor, float] = {
        parameter: pace
        for pattern, pace in model.paces.items()
        for name, parameter in model.named_parameters()
        if re.search(pattern, name)
    }
    return Soap(model.parameters(), recipe.rate, recipe.weight_decay, paces)


def scored_views(shape: Sequence[int], share: float, step: int) -> Tensor:
    """Indices among the views of [batch, rows, columns]: as many from each patch, and all in turn.

    A patch's views teach much the same, so more patches with fewer of them scored teach more.
    """
    patches, views = shape[0], shape[1] * shape[2]
    count = max(1, round(share * views))
    turns = torch.arange(patches * count).view(patches, count) + step * patches * count
    return (turns * _VIEW_STRIDE % views + torch.arange(patches)[:, None] * views).flatten()


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """The type for mixed precision, where the hardware makes that faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return torch.bfloat16
    return None
