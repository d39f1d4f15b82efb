"""`lfsr train`."""

import json
from typing import TYPE_CHECKING, Any

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.errors import OutputError, TrainingError

if TYPE_CHECKING:
    from lfsr_cli.models.base import Model
    from lfsr_cli.training.trainer import Trainer


def _settings(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
        try:
            settings[key] = json.loads(text.lower())
        except ValueError:
            settings[key] = text
    return settings


@click.command()
@click.argument("data", nargs=-1, required=True, type=options.PATH)
@click.option("-o", "--output", required=True, type=options.PATH, help="The weights file to write.")
@options.scale
@click.option(
    "-m",
    "--model",
    "architecture",
    type=click.Choice(["dpt-lite", "dpt"]),
    help="The architecture.  [default: dpt-lite, or that of --init]",
)
@click.option("--init", metavar="NAME|FILE", help="Fine-tune these weights.")
@click.option(
    "--minutes", type=click.FloatRange(0, min_open=True), metavar="N", help="A budget of time."
)
@click.option("--steps", type=options.POSITIVE, metavar="N", help="A budget of steps.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=0, metavar="N", help="[default: 0]")
@click.option(
    "--hold-out",
    multiple=True,
    metavar="PATTERN",
    help="Validate on the scenes of this name.  [default: a tenth of them]",
)
@click.option("--textures", type=options.PATH, help="A folder of pictures for rendered scenes.")
@click.option(
    "--preset", type=click.Choice(["default", "paper"]), default="default", help="The recipe."
)
@click.option(
    "--recipe", multiple=True, callback=_settings, metavar="KEY=VALUE", help="Change the recipe."
)
@click.option(
    "--config", multiple=True, callback=_settings, metavar="KEY=VALUE", help="Change the network."
)
@click.option("--half", is_flag=True, help="Store the weights as float16.")
@options.form
@options.device
@options.overwrite
def train(**given: Any) -> None:
    """Train or fine-tune a network on the light fields in DATA.

    Repeat the command to resume after Ctrl-C or a kill.
    """
    from lfsr_cli.io.output.guard import OutputGuard

    if not given["minutes"] and not given["steps"]:
        raise click.UsageError("give a budget: --minutes or --steps")
    output = given["output"]
    if output.suffix != ".safetensors":
        raise OutputError(f"{output}: give it a name that ends in .safetensors")
    OutputGuard(output, given["overwrite"]).check_file()

    import torch

    from lfsr_cli.cli.process import tune_torch
    from lfsr_cli.inference.device import choose_device
    from lfsr_cli.models.catalog import ARCHITECTURES
    from lfsr_cli.training import processes, recipe, samples, scenes
    from lfsr_cli.training.trainer import Run, Trainer

    tune_torch()
    device = choose_device(given["device"])
    torch.manual_seed(given["seed"])
    model, init = _starting_model(
        given["architecture"], given["scale"], given["init"], given["config"]
    )
    chosen = recipe.preset(given["preset"], model.architecture, model.scale, bool(given["init"]))
    chosen = chosen.changed(given["recipe"])
    side = samples.crop_side(chosen, model.scale)
    loaded = scenes.load_scenes(given["data"], given["layout"], given["grid"], side)
    training, held_out = scenes.hold_out(loaded, given["hold_out"], side)
    photos = scenes.load_photos(given["textures"]) if given["textures"] else []
    budget, shipped = (given["minutes"], given["steps"]), given["init"] in ARCHITECTURES
    run = Run(output, chosen, given["seed"], *budget, given["half"], init, shipped)
    with processes.joined(device) as members:
        _follow(Trainer(model, run, training, held_out, photos, members))


def _starting_model(
    architecture: str | None, scale: int | None, init: str | None, config: dict[str, Any]
) -> tuple["Model", dict[str, Any] | None]:
    from lfsr_cli.models import catalog, store
    from lfsr_cli.training.transfer import transfer

    if "scale" in config:
        raise TrainingError("set the scale with -s, not with --config")
    start = catalog.find(init, scale if init in catalog.ARCHITECTURES else None) if init else None
    if start is None:
        model = store.build(
            architecture or catalog.DEFAULT_MODEL,
            {**config, "scale": scale or catalog.DEFAULT_SCALE},
        )
        model.start_from_bicubic()
        return model, None
    if architecture not in (None, start.architecture):
        raise TrainingError(f"{init}: these weights are {start.architecture}, not {architecture}")
    model = store.build(
        start.architecture, {**start.config, **config, "scale": scale or start.scale}
    )
    transfer(store.load_model(start.path), model)
    return model, {"scale": start.scale, "sha256": start.digest(), "training": start.training}


def _follow(trainer: "Trainer") -> None:
    state, run, leads = trainer.state, trainer.run, trainer.team.leads
    if leads:
        begins = f"resuming at step {state.step}" if state.step else "starting"
        terminal.note(f"{begins}; validating on {', '.join(state.run['held_out'])}")
    shown = 0.0
    with terminal.progress(run.output.name) as advance:

        def report(spent: float, entry: dict[str, Any]) -> None:
            nonlocal shown
            advance(spent - shown, f"step {entry['step']}, loss {entry['loss'] or 0:.5f}")
            shown = spent
            if "gain" in entry:
                terminal.note(
                    f"{spent:4.0%}, step {entry['step']}: {entry['gain']:+.3f} dB over bicubic"
                )

        finished = trainer.train(report)
    if not finished:
        if leads:
            terminal.note(f"stopped at step {state.step}; repeat the command to resume")
        raise KeyboardInterrupt
    if leads:
        if state.best_step == 0:
            terminal.note("no step did better than the starting weights, so those were kept")
        terminal.emit_path(run.output)
