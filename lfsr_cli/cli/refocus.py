"""`lfsr refocus`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lfsr_cli.choices import Orientation
from lfsr_cli.cli import options, terminal

if TYPE_CHECKING:
    from lfsr_cli.io.reader import ReadOptions


@click.command()
@click.argument("source", metavar="INPUT", type=options.PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.PATH,
    help="A .png, .tif, .jpg or .webp file. For a stack, a folder or a .tif.",
)
@click.option(
    "--at", type=options.Numbers("X,Y", ",", 2), help="Focus on this point of the central view."
)
@click.option(
    "--disparity",
    type=float,
    metavar="D",
    help="Focus on what moves D pixels along x from one view to the next.",
)
@click.option(
    "--stack",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Write N pictures over the scene's range of disparity.",
)
@click.option(
    "--aperture",
    type=options.Between(0, 1),
    default=1,
    show_default=True,
    help="How much of the grid to use: 0 is the central view alone.",
)
@options.reading()
@options.orientation
@options.overwrite
@options.as_json
@terminal.quiet
def refocus(
    source: Path,
    output: Path,
    at: tuple[int, int] | None,
    disparity: float | None,
    stack: int | None,
    aperture: float,
    read_options: "ReadOptions",
    orientation: Orientation | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Take a photograph with the focus and the aperture that you choose.

    It has the input's size, depth and colour profile. Without --at, --disparity or --stack, it is
    focused on the main subject.
    """
    from lfsr_cli.rendering.photos import PhotoSettings, write_photos

    if sum(choice is not None for choice in (at, disparity, stack)) > 1:
        raise click.UsageError("give only one of --at, --disparity and --stack")
    settings = PhotoSettings(at, disparity, stack, aperture, orientation)
    with terminal.progress(source) as advance:
        focused = write_photos(source, read_options, output, overwrite, settings, advance)
    if as_json:
        used = focused if stack else focused[0]
        terminal.emit_json({"input": str(source), "output": str(output), "disparity": used})
        return
    if disparity is None:
        span = f"{focused[0]:.2f}" + (f" to {focused[-1]:.2f}" if len(focused) > 1 else "")
        terminal.remark(f"focused on a disparity of {span}")
    terminal.emit_path(output)
