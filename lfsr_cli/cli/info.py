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
    """Say how each input is understood, and what is passed over."""
    from lfsr_cli.io import contents
    from lfsr_cli.io.scenes import search

    succeeded = []
    for root in inputs:
        found = search(root, read_options.layout)
        captures = read_options.calibration.captures(found.scenes)
        succeeded += [_tell(path, as_json, read_options) for path in captures]
        for line in contents.describe(found.passed_over):
            click.echo(terminal.printable(line), err=as_json)
    if not all(succeeded):
        raise click.exceptions.Exit(1)


def _tell(path: Path, as_json: bool, read_options: "ReadOptions") -> bool:
    """Print what one scene is. False if it cannot be read."""
    from lfsr_cli.io import contents
    from lfsr_cli.io.summary import summarize

    try:
        summary = summarize(path, read_options)
    except Exception as error:
        terminal.note(terminal.explain(error, path))
        return False
    if as_json:
        terminal.emit_json(summary.as_json())
    else:
        for line in (summary, *contents.describe(summary.passed_over)):
            click.echo(terminal.printable(line))
    return True
