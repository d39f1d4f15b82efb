"""The inputs, outputs, pipes and reporting that the light-field-writing commands share."""

import codecs
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from lfsr_cli.choices import Layout
from lfsr_cli.cli import options, terminal
from lfsr_cli.errors import InputError

if TYPE_CHECKING:
    from lfsr_cli.batch.jobs import Batch, Job, Operation
    from lfsr_cli.io.output.options import WriteOptions
    from lfsr_cli.io.reader import ReadOptions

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
    options.as_json,
)
def _inputs_and_outputs(
    inputs: tuple[Path, ...],
    output: Path | None,
    out_dir: Path | None,
    files_from: BinaryIO | None,
    null: bool,
    overwrite: bool,
    skip_existing: bool,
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
    return BatchOptions(paths, output, out_dir, overwrite, skip_existing, as_json, null)


batch_command = options.together(_inputs_and_outputs, options.reading(), options.writing)
"""Gives a command its `batch_options`, `read_options` and `write_options`."""


def run_batch(
    make_operation: Callable[[], "Operation"],
    batch_options: BatchOptions,
    read_options: "ReadOptions",
    write_options: "WriteOptions",
) -> None:
    """Run every job, and exit with 1 if any failed.

    The operation is made only once the jobs are known to be sound, since it may load a network.
    """
    from lfsr_cli.batch.jobs import Batch, protect

    with tempfile.TemporaryDirectory(prefix="lfsr-") as folder:
        pipes = Path(folder)  # Holds stdin and stdout as files.
        jobs = _jobs(batch_options, read_options.layout, write_options, pipes)
        batch = Batch(
            make_operation(),
            read_options,
            write_options,
            batch_options.overwrite,
            batch_options.skip_existing,
            protect(job.source for job in jobs),
        )
        succeeded = [_run(batch, job, batch_options, pipes) for job in jobs]
    if not all(succeeded):
        raise click.exceptions.Exit(1)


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


def _jobs(
    batch_options: BatchOptions, layout: Layout | None, write_options: "WriteOptions", pipes: Path
) -> list["Job"]:
    from lfsr_cli.batch.jobs import Job, jobs_in

    if batch_options.out_dir:
        return jobs_in(batch_options.inputs, batch_options.out_dir, write_options, layout)
    output = batch_options.output
    assert output is not None
    source = _only_source(batch_options.inputs[0], layout, output, pipes)
    if output != PIPE:
        return [Job(source, output)]
    if write_options.layout == Layout.VIEWS:
        raise click.UsageError("stdout takes one image; give --to lenslet or --to tiled")
    suffix = write_options.to if write_options.array_format else write_options.format or "png"
    return [Job(source, pipes / f"stdout.{suffix}")]


def _only_source(path: Path, layout: Layout | None, output: Path, pipes: Path) -> Path:
    """The one scene at `path`, or a file in `pipes` that holds stdin."""
    from lfsr_cli.io.scenes import find_scenes

    if path == PIPE:
        with (pipes / "stdin").open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        return pipes / "stdin"
    scenes = find_scenes(path, layout, skip=output)
    if len(scenes) > 1:
        raise InputError(
            f"{path}: holds {len(scenes)} inputs; give --out-dir, not -o, "
            "or --layout views if they are one light field's views"
        )
    return scenes[0]


def _run(batch: "Batch", job: "Job", batch_options: BatchOptions, pipes: Path) -> bool:
    """Run one job and report it. False if it failed."""
    source, output = (PIPE if path.parent == pipes else path for path in (job.source, job.output))
    status, problem = "failed", None
    try:
        with terminal.progress(source) as advance:
            status = "ok" if batch.run(job, advance) else "skipped"
    except terminal.FAILURES as error:
        problem = terminal.explain(error, job.source, job.output).replace(f"{pipes}{os.sep}", "")
        terminal.note(problem)
    if batch_options.as_json:
        terminal.emit_json(
            {"input": str(source), "output": str(output), "status": status, "error": problem}
        )
    elif output == PIPE and not problem:
        with job.output.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()
    elif not problem:
        terminal.emit_path(output, b"\0" if batch_options.null else b"\n")
    return not problem
