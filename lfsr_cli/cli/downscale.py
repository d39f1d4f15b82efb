"""`lfsr downscale`."""

from typing import TYPE_CHECKING

import click

from lfsr_cli.cli.batch_options import BatchOptions
from lfsr_cli.cli.batches import batch_command, run_batch

if TYPE_CHECKING:
    from lfsr_cli.io.output.options import WriteOptions
    from lfsr_cli.io.reader import ReadOptions


@click.command()
@click.option(
    "-s", "--scale", type=click.Choice([2, 4]), default=4, show_default=True, help="The reduction."
)
@batch_command
def downscale(
    scale: int,
    batch_options: BatchOptions,
    read_options: "ReadOptions",
    write_options: "WriteOptions",
) -> None:
    """Make the protocol's small inputs.

    That is the central 5x5 views (or --views), cropped to multiples of 4 and shrunk with MATLAB's
    bicubic. They are 16-bit unless --bits 8 is given.
    """
    from lfsr_cli.batch.operations import Downscale

    operation = Downscale(factor=scale, views=read_options.selection.views)
    run_batch(operation, batch_options, read_options, write_options)
