"""`lfsr upscale`, `convert` and `downscale`: the commands that write light fields."""

from typing import Any

import click

from lfsr_cli.cli import options
from lfsr_cli.cli.batches import batch_options, run_batch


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
@batch_options
@options.running
def upscale(**given: Any) -> None:
    """Enlarge light fields x2 or x4.

    Each INPUT is a folder of views, a mosaic, a .mat, .h5 or .npy file, a folder of such scenes,
    or - for a mosaic on stdin.
    """
    from lfsr_cli.batch.operations import Upscale
    from lfsr_cli.cli.process import tune_for
    from lfsr_cli.inference.pipeline import Settings

    def operation() -> Upscale:
        tune_for([given["model"]])
        settings = Settings(given["tile"], given["orientation"], given["ensemble"])
        made = Upscale(given["model"], given["scale"], given["device"], settings)
        made.describe()  # A wrong model or device fails once, not once for each input.
        return made

    run_batch(operation, given)


@click.command()
@batch_options
@click.option("--reorient", is_flag=True, help="Write the views in the standard orientation.")
@options.orientation
def convert(**given: Any) -> None:
    """Write light fields in another form, without loss."""
    from lfsr_cli.batch.operations import Convert

    if given["orientation"] and not given["reorient"]:
        raise click.UsageError("--orientation has no effect without --reorient")
    run_batch(lambda: Convert(given["reorient"], given["orientation"]), given)


@click.command()
@click.option(
    "-s", "--scale", type=click.Choice([2, 4]), default=4, show_default=True, help="The reduction."
)
@batch_options
def downscale(**given: Any) -> None:
    """Make the protocol's small inputs.

    That is the central 5x5 views (or --views), cropped to multiples of 4 and shrunk with MATLAB's
    bicubic. They are 16-bit unless --bits 8 is given.
    """
    from lfsr_cli.batch.operations import Downscale

    run_batch(lambda: Downscale(factor=given["scale"], views=given["views"]), given)
