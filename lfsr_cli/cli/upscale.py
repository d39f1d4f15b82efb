"""`lfsr upscale`."""

from typing import TYPE_CHECKING

import click

from lfsr_cli.cli import options
from lfsr_cli.cli.batch_options import BatchOptions
from lfsr_cli.cli.batches import batch_command, run_batch
from lfsr_cli.cli.process import tune_for

if TYPE_CHECKING:
    from lfsr_cli.inference.enlarger import Enlarger
    from lfsr_cli.inference.pipeline import Settings
    from lfsr_cli.io.output.options import WriteOptions
    from lfsr_cli.io.reader import ReadOptions


@click.command()
@options.scale
@click.option(
    "-m",
    "--model",
    default="dpt-lite",
    show_default=True,
    metavar="NAME|FILE",
    help="dpt-lite, dpt, bicubic, or a weights file.",
)
@batch_command
@options.device
@options.enlarging
def upscale(
    scale: int | None,
    model: str,
    device: str,
    settings: "Settings",
    batch_options: BatchOptions,
    read_options: "ReadOptions",
    write_options: "WriteOptions",
) -> None:
    """Enlarge light fields x2 or x4.

    Each INPUT is a folder of views, a mosaic, a .mat, .h5 or .npy file, a folder of such scenes,
    or - for a mosaic on stdin.
    """
    from lfsr_cli.batch.operations import Upscale
    from lfsr_cli.inference import pipeline

    def open_enlarger() -> "Enlarger":
        tune_for([model])
        return pipeline.open_enlarger(model, scale, device)

    operation = Upscale(model, scale, settings, open_enlarger)
    run_batch(operation, batch_options, read_options, write_options)
