"""How a run samples and optimises. docs/training.md gives the measurements behind the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from lfsr_cli.errors import TrainingError

_CHOICES = {"optimizer": ("soap", "adam"), "schedule": ("linear", "halving"), "loss": ("l1", "rms")}
_WARM_UP_STEPS = 50


@dataclass(frozen=True)
class Recipe:
    """A default is what a checkpoint that lacks the setting means. See `default_recipe`."""

    optimizer: str = "soap"
    """`soap` or `adam`."""
    rate: float = 3e-3
    weight_decay: float = 0.02
    schedule: str = "linear"
    """`linear` warms up, then decays to zero; `halving` halves the rate after each fifth."""
    hold: float = 0.0
    """The share of the budget for which `linear` holds the rate before it decays."""
    average: float = 0.0
    """The weights that are scored and kept are a mean over about this share of the steps so far."""
    batch: int = 6
    """Patches of 5x5 views per step and process. Other grids take about as many pixels."""
    patch: int = 12
    """The side of a patch, in input pixels."""
    border: int = 0
    """Input pixels at a patch's edge that the loss leaves out."""
    scored: float = 1.0
    """The share of a patch's views that are scored, by a network that can leave out the others."""
    candidates: int = 8
    """One of this many crops of a scene is kept: the more detail it has, the more likely."""
    synthetic: float = 0.3
    """The share of patches that are rendered."""
    degraded: float = 0.25
    """The share of patches with another kernel, blur, noise or JPEG."""
    processed: float = 0.0
    """The share that is soft, or has noise that the views share."""
    moved: float = 0.0
    """The share whose views are off their places, or far apart."""
    hexagonal: float = 0.0
    """The share that is recorded through hexagonal lenslets."""
    other_grids: float = 0.15
    """The share of steps on grids other than 5x5, for networks that take them."""
    varied: float = 0.4
    """The share of patches that are refocused; likewise inverted, re-toned and re-exposed."""
    loss: str = "l1"
    """A patch's mean absolute error, `l1`, or its root mean square, `rms`, which PSNR measures."""
    balance: float = 0.7
    """A patch's loss is divided by its own size to this power."""

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in allowed:
                raise TrainingError(f"{name} must be {' or '.join(allowed)}")
        for setting in fields(self):
            value, least = getattr(self, setting.name), int(setting.name != "border")
            if setting.type is int and not (type(value) is int and least <= value <= 1024):
                raise TrainingError(f"{setting.name} must be a whole number from {least} to 1024")
            if setting.type is float and not (type(value) in (int, float) and 0 <= value <= 1):
                raise TrainingError(f"{setting.name} must be a number from 0 to 1")
        if self.patch <= 2 * self.border:
            raise TrainingError("patch must be more than twice the border")

    def rate_at(self, step: int, spent: float) -> float:
        """The learning rate at this step, when the share `spent` of the budget is used."""
        if self.schedule == "halving":
            return self.rate / 2 ** int(5 * spent)
        warm_up = min(1, (step + 1) / _WARM_UP_STEPS)
        decay = (1 - spent) / (1 - self.hold) if spent > self.hold else 1
        return self.rate * warm_up * decay

    def changed(self, settings: Mapping[str, Any]) -> "Recipe":
        known = [setting.name for setting in fields(self)]
        if unknown := settings.keys() - known:
            raise TrainingError(f"a recipe has no {min(unknown)!r}, only {', '.join(known)}")
        return replace(self, **settings)


def default_recipe(settings: Mapping[str, Any], fine_tuning: bool) -> Recipe:
    """The recipe for a new run, from an architecture's own `settings`."""
    recipe = Recipe().changed(settings)
    return replace(recipe, rate=recipe.rate / 4) if fine_tuning else recipe


def paper_recipe(scale: int) -> Recipe:
    """How the DPT paper trained."""
    return Recipe(
        optimizer="adam",
        rate=2e-4,
        weight_decay=0.0,
        schedule="halving",
        batch=8,
        patch=64 // scale,
        candidates=1,
        synthetic=0.0,
        degraded=0.0,
        other_grids=0.0,
        varied=0.0,
        balance=0.0,
    )
