"""`lfsr weights`."""

from pathlib import Path

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.process import check_present


@click.group()
def weights() -> None:
    """List the shipped weights, or import a published checkpoint."""


@weights.command("list")
@options.as_json
def list_shipped(as_json: bool) -> None:
    """Show the weights that ship with lfsr."""
    from lfsr_cli.models import catalog

    rows, notes = [], {}
    for file in sorted(
        catalog.shipped(), key=lambda w: (catalog.ARCHITECTURES.index(w.architecture), w.scale)
    ):
        default = file.architecture == catalog.DEFAULT_MODEL
        if as_json:
            more = {"path": str(file.path), "default": default, "note": file.note}
            terminal.emit_json(vars(file) | more)
        else:
            notes[file.architecture] = file.note
            name = file.architecture + (" (default)" if default else "")
            rows.append(
                [
                    name,
                    f"x{file.scale}",
                    f"{file.parameters():,}",
                    f"{file.path.stat().st_size / 1e6:.1f} MB",
                ]
            )
    if rows:
        terminal.print_table(["Model", "Scale", "Parameters", "File"], rows)
    for name, note in notes.items():
        if note:
            click.echo(f"\n{name}: {note}")


@weights.command("import")
@click.argument("checkpoint", type=options.PATH)
@click.option(
    "-o", "--output", required=True, type=options.PATH, help="The .safetensors file to write."
)
@options.overwrite
def import_published(checkpoint: Path, output: Path, overwrite: bool) -> None:
    """Convert the authors' or BasicLFSR's DPT checkpoint. No code in it is run."""
    from lfsr_cli.io.output.guard import OutputGuard, identities

    guard = OutputGuard(output, overwrite, identities([checkpoint]))
    guard.check_file()
    check_present([checkpoint])

    from lfsr_cli.io.output.record import digest
    from lfsr_cli.models import published, store

    model = published.import_checkpoint(checkpoint)
    origin = {"imported_from": checkpoint.name, "sha256": digest([checkpoint])}
    guard.write_bytes(store.as_bytes(model, origin))
    terminal.note(f"imported dpt weights for x{model.scale}")
    terminal.emit_path(output)
