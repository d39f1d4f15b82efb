"""`lfsr info` and `lfsr preview`: the commands that show a light field."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.batches import reading_from
from lfsr_cli.errors import OutputError

if TYPE_CHECKING:
    from lfsr_cli.lightfield import LightField

_CHANNELS = ("grey", "grey and alpha", "RGB", "RGBA")


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@options.as_json
@options.reading
def info(**given: Any) -> None:
    """Say how each input is understood."""
    from lfsr_cli.io.scenes import find_scenes

    reading, failed = reading_from(given, glance=True), False
    for root in given["inputs"]:
        for path in find_scenes(root, given["layout"]):
            try:
                field = reading.read(path)
            except terminal.FAILURES as error:
                terminal.note(terminal.explain(error, path))
                failed = True
            else:
                _show(path, field, given["as_json"])
    if failed:
        raise click.exceptions.Exit(1)


def _show(path: Path, field: "LightField", as_json: bool) -> None:
    from lfsr_cli.geometry.orientation import find_orientation

    orientation = find_orientation(field.views)
    if as_json:
        sizes = {
            name: getattr(field, name) for name in ("grid", "width", "height", "bits", "channels")
        }
        terminal.emit_json(
            {"input": str(path), "layout": field.form.layout, **sizes, "orientation": orientation}
        )
        return
    depth = f"float{field.bits}" if field.is_float else f"{field.bits}-bit"
    channels = "studio luma" if field.is_luma else _CHANNELS[field.channels - 1]
    click.echo(
        f"{terminal.printable(path)}: {field.grid[0]}x{field.grid[1]} views of "
        f"{field.width}x{field.height}, {depth} {channels}, layout {field.form.layout}, "
        f"orientation {orientation}"
    )


@click.command()
@click.argument("input", type=options.PATH)
@click.option(
    "-o", "--output", required=True, type=options.PATH, help="A .png, .gif or .webp file."
)
@click.option("--against", type=options.PATH, metavar="OTHER", help="Show this beside INPUT.")
@click.option(
    "--motion",
    type=click.Choice(["circle", "focus"]),
    help="Circle the views, or sweep the focus.  [default: circle]",
)
@options.reading
@options.overwrite
def preview(**given: Any) -> None:
    """Draw a contact sheet with epipolar strips (.png), or an animation (.gif, .webp).

    --crop is in INPUT's pixels, and takes the same region of OTHER.
    """
    from lfsr_cli.io.destination import Destination, identities
    from lfsr_cli.io.reader import read, source_files
    from lfsr_cli.io.scenes import find_scenes
    from lfsr_cli.io.selection import Selection
    from lfsr_cli.rendering.preview import panels, write_preview

    output = given["output"]
    if output.suffix.lower() not in (".png", ".gif", ".webp"):
        raise OutputError(f"{output}: give it a name that ends in .png, .gif or .webp")
    if given["motion"] and output.suffix.lower() == ".png":
        raise click.UsageError("--motion needs a .gif or .webp output")
    first = read(given["input"], layout=given["layout"], grid=given["grid"], views=given["views"])
    fields = [(given["input"], first)]
    if given["against"]:
        fields.insert(0, (given["against"], read(given["against"], views=given["views"])))
    scenes = [
        find_scenes(path, given["layout"] if field is first else None)[0] for path, field in fields
    ]
    inputs = identities(file for scene in scenes for file in source_files(scene))
    Destination(output, given["overwrite"], inputs).check_file()
    if crop := given["crop"]:
        Selection(crop=crop).region(given["input"], first.height, first.width)
        ratios = [field.width / first.width for _, field in fields]
        # Whole pixels of the smaller one, so that both show the same region.
        step = round(1 / min(ratios))
        x, y, w, h = (n // step * step for n in crop)
        for index, ((path, field), ratio) in enumerate(zip(fields, ratios, strict=True)):
            a, b, c, d = (round(n * ratio) for n in (x, y, w, h))
            fields[index] = path, Selection(crop=(a, b, c, d)).apply(path, field)
    write_preview(output, panels(fields), given["motion"] or "circle")
    terminal.emit_path(output)
