"""`lfsr preview`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.errors import OutputError

if TYPE_CHECKING:
    from lfsr_cli.io.reader import ReadOptions


@click.command()
@click.argument("source", metavar="INPUT", type=options.PATH)
@click.option(
    "-o", "--output", required=True, type=options.PATH, help="A .png, .gif or .webp file."
)
@click.option("--against", type=options.PATH, metavar="OTHER", help="Show this beside INPUT.")
@click.option(
    "--motion",
    type=click.Choice(["circle", "focus"]),
    help="Circle the views, or sweep the focus.  [default: circle]",
)
@options.reading()
@options.overwrite
def preview(
    source: Path,
    output: Path,
    against: Path | None,
    motion: str | None,
    read_options: "ReadOptions",
    overwrite: bool,
) -> None:
    """Draw a contact sheet with epipolar strips (.png), or an animation (.gif, .webp).

    --crop is in INPUT's pixels, and takes the same region of OTHER.
    """
    from lfsr_cli.io.output.guard import OutputGuard, identities
    from lfsr_cli.io.reader import read, source_files
    from lfsr_cli.io.scenes import find_scenes
    from lfsr_cli.io.selection import Selection
    from lfsr_cli.rendering.preview import panels, write_preview

    if output.suffix.lower() not in (".png", ".gif", ".webp"):
        raise OutputError(f"{output}: give it a name that ends in .png, .gif or .webp")
    if motion and output.suffix.lower() == ".png":
        raise click.UsageError("--motion needs a .gif or .webp output")
    layout, views = read_options.layout, read_options.selection.views
    first = read(source, layout=layout, grid=read_options.grid, views=views)
    fields = [(source, first)]
    if against:
        fields.insert(0, (against, read(against, views=views)))
    scenes = [find_scenes(path, layout if field is first else None)[0] for path, field in fields]
    inputs = identities(file for scene in scenes for file in source_files(scene))
    OutputGuard(output, overwrite, inputs).check_file()
    if crop := read_options.selection.crop:
        Selection(crop=crop).region(source, first.height, first.width)
        ratios = [field.width / first.width for _, field in fields]
        # Whole pixels of the smaller one, so that both show the same region.
        step = round(1 / min(ratios))
        x, y, w, h = (n // step * step for n in crop)
        for index, ((path, field), ratio) in enumerate(zip(fields, ratios, strict=True)):
            a, b, c, d = (round(n * ratio) for n in (x, y, w, h))
            fields[index] = path, Selection(crop=(a, b, c, d)).apply(path, field)
    write_preview(output, panels(fields), motion or "circle")
    terminal.emit_path(output)
