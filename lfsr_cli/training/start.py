"""Turning what the user asked for into a trainer: the network, the recipe and the scenes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from lfsr_cli.errors import TrainingError
from lfsr_cli.inference.device import choose_device
from lfsr_cli.io.output.guard import OutputGuard
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.models import catalog, registry, store
from lfsr_cli.models.base import Model
from lfsr_cli.training import checkpoint, processes, scenes
from lfsr_cli.training.recipe import Recipe, default_recipe, paper_recipe
from lfsr_cli.training.trainer import Run, Trainer, checkpoint_of
from lfsr_cli.training.transfer import transfer

_TAUGHT_BY = {"lattice": "hexagonal", "shifts": "moved"}
"""The share of the recipe that teaches a network each step that it can declare."""


@dataclass(frozen=True)
class Request:
    """The options of `lfsr train`. docs/training.md describes them."""

    data: Sequence[Path]
    guard: OutputGuard
    """Of the weights file to write."""
    scale: int | None
    architecture: str | None
    init: str | None
    minutes: float | None
    steps: int | None
    seed: int
    hold_out: Sequence[str]
    textures: Path | None
    preset: str
    recipe: Mapping[str, Any]
    config: Mapping[str, Any]
    half: bool
    read_options: ReadOptions
    device: str


@contextmanager
def trainer_for(request: Request) -> Iterator[Trainer]:
    """A trainer that is ready to start, or to go on from the output's checkpoint."""
    if "scale" in request.config:
        raise TrainingError("set the scale with -s, not with --config")
    device = choose_device(request.device)
    torch.manual_seed(request.seed)
    start = _starting_weights(request)
    if checkpoint_of(request.guard.path).exists():
        model, recipe = _resumed(request)
    elif start:
        model, recipe = _fine_tuned(request, start)
    else:
        model, recipe = _from_scratch(request)

    side = recipe.patch * model.scale
    loaded = scenes.load_scenes(request.data, request.read_options, side)
    training, held_out = scenes.hold_out(loaded, request.hold_out, side)
    photos = scenes.load_photos(request.textures) if request.textures else []
    run = Run(
        request.guard,
        recipe,
        request.seed,
        request.minutes,
        request.steps,
        request.read_options.describe(),
        request.half,
        init=_history(start) if start else None,
        init_is_shipped=request.init in registry.ARCHITECTURES,
    )
    with processes.joined(device) as group:
        yield Trainer(model, run, training, held_out, photos, group)


def _starting_weights(request: Request) -> catalog.Weights | None:
    if not request.init:
        return None
    shipped = request.init in registry.ARCHITECTURES
    start = catalog.find(request.init, request.scale if shipped else None)
    if request.architecture not in (None, start.architecture):
        raise TrainingError(
            f"{request.init}: these weights are {start.architecture}, not {request.architecture}"
        )
    return start


def _history(start: catalog.Weights) -> dict[str, Any]:
    return {"scale": start.scale, "sha256": start.digest(), "training": start.training}


def _from_scratch(request: Request) -> tuple[Model, Recipe]:
    network = registry.network_class(request.architecture or registry.DEFAULT_MODEL)
    scale = request.scale or catalog.DEFAULT_SCALE
    recipe = _recipe(request, default_recipe(network.recipe, fine_tuning=False), scale)
    untaught = {step for step, share in _TAUGHT_BY.items() if not getattr(recipe, share)}
    design = {name: value for name, value in network.design.items() if name not in untaught}
    model = store.build(network.architecture, {**design, **request.config, "scale": scale})
    model.start_from_bicubic()
    return model, recipe


def _fine_tuned(request: Request, start: catalog.Weights) -> tuple[Model, Recipe]:
    scale = request.scale or start.scale
    model = store.build(start.architecture, {**start.config, **request.config, "scale": scale})
    transfer(store.load_model(start.path), model)
    settings = {**model.recipe, **({} if model.takes_lattice else {"hexagonal": 0.0})}
    return model, _recipe(request, default_recipe(settings, fine_tuning=True), scale)


def _resumed(request: Request) -> tuple[Model, Recipe]:
    """The checkpoint's design and recipe, whatever the defaults have become since.

    What the request sets is laid over them, so that loading the checkpoint refuses a difference.
    """
    stored = checkpoint.read_state(checkpoint_of(request.guard.path)).run
    config = dict(stored["network"])
    architecture = config.pop("architecture")
    if request.architecture not in (None, architecture):
        raise TrainingError(
            f"{checkpoint_of(request.guard.path)}: that run trained {architecture}; "
            "repeat its settings to resume it, or choose another output"
        )
    scale = request.scale or config["scale"]
    model = store.build(architecture, {**config, **request.config, "scale": scale})
    return model, _recipe(request, Recipe().changed(stored["recipe"]), scale)


def _recipe(request: Request, usual: Recipe, scale: int) -> Recipe:
    preset = asdict(paper_recipe(scale)) if request.preset == "paper" else {}
    return usual.changed({**preset, **request.recipe})
