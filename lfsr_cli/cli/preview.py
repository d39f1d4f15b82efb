"""`lfsr preview`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click
from click.core import ParameterSource

from lfsr_cli.choices import Orientation
from lfsr_cli.cli import options, terminal

if TYPE_CHECKING:
    from lfsr_cli.io.reader import ReadOptions


class _Size(click.ParamType):  # type: ignore[type-arg]
    name = "size"

    def convert(self, value: Any, param: Any, ctx: Any) -> int | Literal["full"]:
        if value.lower() == "full":
            return "full"
        if not value.isdecimal() or not 16 <= int(value[:9]) <= 8000:
            self.fail(f"{value!r} is neither `full` nor from 16 to 8000 pixels", param, ctx)
        return int(value)


@click.command()
@click.argument("source", metavar="INPUT", type=options.PATH)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.PATH,
    help="A .png, .gif, .webp, .mp4 or .html file.",
)
@click.option("--against", type=options.PATH, metavar="OTHER", help="Show this beside INPUT.")
@click.option(
    "--size",
    type=_Size(),
    metavar="PIXELS|full",
    help="A view's longer side.  [default: up to 640, and more on a page]",
)
@click.option(
    "--motion",
    type=click.Choice(["circle", "focus"]),
    default="circle",
    show_default=True,
    help="Circle the viewpoint, or sweep the focus.",
)
@click.option(
    "--fps", type=options.Between(1, 120), default=25, show_default=True, help="Frames a second."
)
@click.option(
    "--seconds",
    type=options.Between(0.1, 600),
    default=2,
    show_default=True,
    help="The length of a loop.",
)
@options.reading()
@options.orientation
@options.overwrite
@terminal.quiet
def preview(
    source: Path,
    output: Path,
    against: Path | None,
    size: int | Literal["full"] | None,
    motion: str,
    fps: float,
    seconds: float,
    read_options: "ReadOptions",
    orientation: Orientation | None,
    overwrite: bool,
) -> None:
    """Make a contact sheet, an animation, or a page to share.

    A .png is a sheet with epipolar strips; a .gif, .webp or .mp4 is an animation; and an .html is
    one offline page on which to move the viewpoint and the focus.

    --crop is in INPUT's pixels, and takes the same region of OTHER.
    """
    from lfsr_cli.rendering.preview import PreviewSettings, write_preview

    if output.suffix.lower() in (".png", ".html"):
        for name in ("motion", "fps", "seconds"):
            if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
                raise click.UsageError(f"--{name} needs a .gif, .webp or .mp4 output")
    settings = PreviewSettings(size, motion, fps, seconds, orientation)
    with terminal.progress(source) as advance:
        write_preview(source, against, read_options, output, overwrite, settings, advance)
    terminal.emit_path(output)
