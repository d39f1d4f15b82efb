"""The options that say what a batch reads, and where its results go."""

import codecs
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import click

from lfsr_cli.cli import options
from lfsr_cli.errors import InputError

PIPE = Path("-")


@dataclass(frozen=True)
class BatchOptions:
    """What to read, where its results go, and how they are announced."""

    inputs: list[Path]
    output: Path | None
    """The result of the one input. Either this is set, or `out_dir` is."""
    out_dir: Path | None
    overwrite: bool
    skip_existing: bool
    dry_run: bool
    as_json: bool
    null: bool


@options.group(
    "batch_options",
    click.argument("inputs", metavar="INPUT...", nargs=-1, type=options.PATH),
    click.option("-o", "--output", type=options.PATH, help="The result of one input; - is stdout."),
    click.option(
        "--out-dir", type=options.PATH, metavar="DIR", help="The folder for many results."
    ),
    click.option(
        "--files-from", type=click.File("rb"), metavar="FILE|-", help="Inputs, one per line."
    ),
    click.option("-0", "--null", is_flag=True, help="That list, and stdout, are NUL-separated."),
    options.overwrite,
    click.option("--skip-existing", is_flag=True, help="Skip results that are complete and match."),
    click.option("--dry-run", is_flag=True, help="Say what would be read and written, and stop."),
    options.as_json,
)
def inputs_and_outputs(
    inputs: tuple[Path, ...],
    output: Path | None,
    out_dir: Path | None,
    files_from: BinaryIO | None,
    null: bool,
    overwrite: bool,
    skip_existing: bool,
    dry_run: bool,
    as_json: bool,
) -> BatchOptions:
    if not inputs and not files_from:
        raise click.UsageError("give an INPUT, or --files-from")
    paths = [*inputs, *_listed(files_from, null)]
    if PIPE in paths and (len(paths) > 1 or out_dir):
        raise click.UsageError("- takes no other input and no --out-dir")
    if paths == [PIPE]:
        output = output or PIPE
    if bool(output) == bool(out_dir):
        raise click.UsageError("give either -o PATH or --out-dir DIR")
    if output and len(paths) != 1:
        raise click.UsageError("-o takes one input; give --out-dir for more")
    if output == PIPE and (as_json or sys.stdout.isatty()):
        raise click.UsageError("an image on stdout needs a pipe or a file, and no --json")
    return BatchOptions(paths, output, out_dir, overwrite, skip_existing, dry_run, as_json, null)


def _listed(file: BinaryIO | None, null: bool) -> list[Path]:
    if file is None:
        return []
    data = file.read()
    if null:
        return [Path(os.fsdecode(name)) for name in data.split(b"\0") if name]
    if b"\0" in data:
        raise InputError(f"{file.name}: holds NUL bytes; give -0, or save the list as UTF-8")
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    return [_line_to_path(os.fsdecode(line)) for line in lines if line.strip()]


def _line_to_path(line: str) -> Path:
    """The line as it stands if that exists; else less the padding and quotes that editors add."""
    return Path(line if os.path.lexists(line) else line.strip().strip('"'))
