"""`lfsr train`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.process import check_present, tune_torch
from lfsr_cli.errors import OutputError
from lfsr_cli.models.registry import ARCHITECTURES, DEFAULT_MODEL

if TYPE_CHECKING:
    from lfsr_cli.io.reader import ReadOptions
    from lfsr_cli.training.trainer import Trainer

_MOST_NAMED = 10
"""More held-out scenes than this are counted. A set of ready-cut pairs has thousands."""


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
    type=click.Choice(list(ARCHITECTURES)),
    help=f"The architecture.  [default: {DEFAULT_MODEL}, or that of --init]",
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
@options.reading(views_help="Keep the central NxN views, and at most 9x9.")
@options.device
@options.overwrite
@terminal.quiet
def train(
    data: tuple[Path, ...],
    output: Path,
    scale: int | None,
    architecture: str | None,
    init: str | None,
    minutes: float | None,
    steps: int | None,
    seed: int,
    hold_out: tuple[str, ...],
    textures: Path | None,
    preset: str,
    recipe: dict[str, Any],
    config: dict[str, Any],
    half: bool,
    read_options: "ReadOptions",
    device: str,
    overwrite: bool,
) -> None:
    """Train or fine-tune a network on the light fields in DATA.

    Repeat the command to resume after Ctrl-C or a kill.
    """
    from lfsr_cli.io.output.guard import OutputGuard, identities

    if not minutes and not steps:
        raise click.UsageError("give a budget: --minutes or --steps")
    if output.suffix != ".safetensors":
        raise OutputError(f"{output}: give it a name that ends in .safetensors")
    guard = OutputGuard(output, overwrite, identities([Path(init)] if init else []))
    guard.check_file()
    check_present([*data, textures] if textures else data)
    tune_torch()

    from lfsr_cli.training.start import Request, trainer_for

    request = Request(
        data=data,
        guard=guard,
        scale=scale,
        architecture=architecture,
        init=init,
        minutes=minutes,
        steps=steps,
        seed=seed,
        hold_out=hold_out,
        textures=textures,
        preset=preset,
        recipe=recipe,
        config=config,
        half=half,
        read_options=read_options,
        device=device,
    )
    with trainer_for(request) as trainer:
        _follow(trainer)


def _follow(trainer: "Trainer") -> None:
    state, run, leads = trainer.state, trainer.run, trainer.processes.leads
    if leads:
        begins = f"resuming at step {state.step}" if state.step else "starting"
        held_out = state.run["held_out"]
        named = ", ".join(held_out) if len(held_out) <= _MOST_NAMED else f"{len(held_out)} scenes"
        terminal.remark(f"{begins}; validating on {named}")
    shown = 0.0
    with terminal.progress(run.output.name) as advance:

        def report(spent: float, entry: dict[str, Any]) -> None:
            nonlocal shown
            advance(spent - shown, f"step {entry['step']}, loss {entry['loss'] or 0:.5f}")
            shown = spent
            if "gain" in entry:
                terminal.remark(
                    f"{spent:4.0%}, step {entry['step']}: {entry['gain']:+.3f} dB over bicubic"
                )

        finished = trainer.train(report)
    if not finished:
        if leads:
            terminal.remark(f"stopped at step {state.step}; repeat the command to resume")
        raise KeyboardInterrupt
    if leads:
        if state.best_step == 0:
            terminal.remark("no step did better than the starting weights, so those were kept")
        terminal.emit_path(run.output)
