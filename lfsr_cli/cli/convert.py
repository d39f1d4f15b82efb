"""`lfsr convert`."""

from typing import TYPE_CHECKING

import click

from lfsr_cli.choices import Orientation
from lfsr_cli.cli import options
from lfsr_cli.cli.batch_options import BatchOptions
from lfsr_cli.cli.batches import batch_command, run_batch

if TYPE_CHECKING:
    from lfsr_cli.io.output.options import WriteOptions
    from lfsr_cli.io.reader import ReadOptions


@click.command()
@batch_command
@click.option("--reorient", is_flag=True, help="Write the views in the standard orientation.")
@options.orientation
def convert(
    reorient: bool,
    orientation: Orientation | None,
    batch_options: BatchOptions,
    read_options: "ReadOptions",
    write_options: "WriteOptions",
) -> None:
    """Write light fields in another form, without loss."""
    from lfsr_cli.batch.operations import Convert

    if orientation and not reorient:
        raise click.UsageError("--orientation has no effect without --reorient")
    operation = Convert(reorient, orientation)
    run_batch(operation, batch_options, read_options, write_options)
