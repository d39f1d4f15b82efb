"""`lfsr info`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lfsr_cli.cli import options, terminal

if TYPE_CHECKING:
    from lfsr_cli.io.reader import ReadOptions


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@options.as_json
@options.reading()
def info(inputs: tuple[Path, ...], as_json: bool, read_options: "ReadOptions") -> None:
    """Say how each input is understood."""
    from lfsr_cli.io.scenes import find_scenes
    from lfsr_cli.io.summary import summarize

    failed = False
    for root in inputs:
        for path in find_scenes(root, read_options.layout):
            try:
                summary = summarize(path, read_options)
            except Exception as error:
                terminal.note(terminal.explain(error, path))
                failed = True
                continue
            if as_json:
                terminal.emit_json(summary.as_json())
            else:
                click.echo(terminal.printable(summary))
    if failed:
        raise click.exceptions.Exit(1)
