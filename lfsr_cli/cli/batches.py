"""The options, pipes and reporting that the light-field-writing commands share."""

import codecs
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from lfsr_cli.cli import options, terminal
from lfsr_cli.errors import InputError

if TYPE_CHECKING:
    from lfsr_cli.batch.jobs import Batch, Job, Operation
    from lfsr_cli.io.reader import ReadOptions
    from lfsr_cli.io.target import WriteOptions

PIPE = Path("-")

batch_options = options.together(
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
    options.reading,
    click.option(
        "--to",
        type=click.Choice(["views", "lenslet", "tiled", "mat", "h5", "npy"]),
        help="The form to write.  [default: by the output's suffix, or as it came]",
    ),
    click.option(
        "--format", metavar="png|tiff|jpg|bmp|ppm|webp", help="The image format to write."
    ),
    click.option(
        "--bits", type=click.Choice([8, 16]), help="The depth to write.  [default: as it came]"
    ),
    click.option("--no-alpha", is_flag=True, help="Leave out the alpha channel."),
    click.option(
        "--naming",
        type=click.Choice(["source", "grid", "ntire"]),
        default="source",
        help="Name views as they came, view_RR_CC, or View_R_C.bmp in 8 bits.  [default: source]",
    ),
)


def reading_from(given: dict[str, Any], glance: bool = False) -> "ReadOptions":
    from lfsr_cli.io.reader import ReadOptions
    from lfsr_cli.io.selection import Selection

    return ReadOptions(
        given["layout"], given["grid"], Selection(given["views"], given["crop"], glance)
    )


def run_batch(make_operation: Callable[[], "Operation"], given: dict[str, Any]) -> None:
    from lfsr_cli.batch.jobs import Batch, protect
    from lfsr_cli.io.target import WriteOptions

    inputs = [*given["inputs"], *_listed(given["files_from"], given["null"])]
    _check_usage(inputs, given)
    target = WriteOptions(
        given["to"], given["format"], given["bits"], not given["no_alpha"], given["naming"]
    )
    with tempfile.TemporaryDirectory(prefix="lfsr-") as pipes:
        jobs = _jobs(inputs, given, target, Path(pipes))
        batch = Batch(
            make_operation(),
            reading_from(given),
            target,
            given["overwrite"],
            given["skip_existing"],
            protect(job.source for job in jobs),
        )
        succeeded = [_run(batch, job, given, Path(pipes)) for job in jobs]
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


def _check_usage(inputs: list[Path], given: dict[str, Any]) -> None:
    if not inputs and not given["files_from"]:
        raise click.UsageError("give an INPUT, or --files-from")
    if PIPE in inputs and (len(inputs) > 1 or given["out_dir"]):
        raise click.UsageError("- takes no other input and no --out-dir")
    if inputs == [PIPE]:
        given["output"] = given["output"] or PIPE
    if bool(given["output"]) == bool(given["out_dir"]):
        raise click.UsageError("give either -o PATH or --out-dir DIR")
    if given["output"] and len(inputs) != 1:
        raise click.UsageError("-o takes one input; give --out-dir for more")
    if given["output"] == PIPE and (given["as_json"] or sys.stdout.isatty()):
        raise click.UsageError("an image on stdout needs a pipe or a file, and no --json")


def _jobs(
    inputs: list[Path], given: dict[str, Any], target: "WriteOptions", pipes: Path
) -> list["Job"]:
    from lfsr_cli.batch.jobs import Job, jobs_in
    from lfsr_cli.io.scenes import find_scenes

    if given["out_dir"]:
        return jobs_in(inputs, given["out_dir"], target, given["layout"])
    if inputs == [PIPE]:
        source = pipes / "stdin"
        with source.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
    else:
        source, *others = find_scenes(inputs[0], given["layout"], skip=given["output"])
        if others:
            raise InputError(
                f"{inputs[0]}: holds {len(others) + 1} inputs; give --out-dir, not -o, "
                "or --layout views if they are one light field's views"
            )
    if given["output"] != PIPE:
        return [Job(source, given["output"])]
    if target.to == "views":
        raise click.UsageError("stdout takes one image; give --to lenslet or --to tiled")
    suffix = target.to if target.to in ("mat", "h5", "npy") else target.format or "png"
    return [Job(source, pipes / f"stdout.{suffix}")]


def _run(batch: "Batch", job: "Job", given: dict[str, Any], pipes: Path) -> bool:
    """Run one job and report it."""
    source, output = (PIPE if path.parent == pipes else path for path in (job.source, job.output))
    status, problem = "failed", None
    try:
        with terminal.progress(source) as advance:
            status = "ok" if batch.run(job, advance) else "skipped"
    except terminal.FAILURES as error:
        problem = terminal.explain(error, job.source, job.output).replace(f"{pipes}{os.sep}", "")
        terminal.note(problem)
    if given["as_json"]:
        terminal.emit_json(
            {"input": str(source), "output": str(output), "status": status, "error": problem}
        )
    elif output == PIPE and not problem:
        with job.output.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.flush()
    elif not problem:
        terminal.emit_path(output, b"\0" if given["null"] else b"\n")
    return not problem
