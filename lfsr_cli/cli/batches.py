"""What `upscale`, `convert` and `downscale` share: finding their jobs, and running them."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from lfsr_cli.choices import Layout
from lfsr_cli.cli import options, terminal
from lfsr_cli.cli.batch_options import PIPE, BatchOptions, inputs_and_outputs
from lfsr_cli.errors import InputError

if TYPE_CHECKING:
    from lfsr_cli.batch.jobs import Job
    from lfsr_cli.batch.runner import Batch, Outcome
    from lfsr_cli.batch.task import Operation
    from lfsr_cli.cli.outcomes import Reporter
    from lfsr_cli.io.output.options import WriteOptions
    from lfsr_cli.io.reader import ReadOptions

batch_command = options.together(
    inputs_and_outputs, terminal.verbose, terminal.quiet, options.reading(), options.writing
)
"""Gives a command its `batch_options`, `read_options` and `write_options`."""


def run_batch(
    operation: "Operation",
    batch_options: BatchOptions,
    read_options: "ReadOptions",
    write_options: "WriteOptions",
) -> None:
    """Run every job, and exit with 1 if any failed."""
    from lfsr_cli.batch.jobs import protect
    from lfsr_cli.batch.runner import Batch, Status
    from lfsr_cli.cli.outcomes import Reporter

    with tempfile.TemporaryDirectory(prefix="lfsr-") as folder:
        pipes = Path(folder)  # Holds stdin and stdout as files.
        jobs = _jobs(batch_options, read_options.layout, write_options, pipes)
        calibration = read_options.calibration
        captures = set(calibration.captures([job.source for job in jobs]))
        jobs = [job for job in jobs if job.source in captures]
        batch = Batch(
            operation,
            read_options,
            write_options,
            batch_options.overwrite,
            batch_options.skip_existing,
            batch_options.dry_run,
            protect([*(job.source for job in jobs), *calibration.paths]),
        )
        reporter = Reporter(batch_options, pipes)
        _run_with_progress(batch, jobs, reporter)
    if batch_options.out_dir:
        terminal.remark(reporter.totals())
    if reporter.counts[Status.FAILED]:
        raise click.exceptions.Exit(1)


def _run_with_progress(batch: "Batch", jobs: list["Job"], reporter: "Reporter") -> None:
    """Each job counts for the same share of the whole, however it ends."""
    is_alone = len(jobs) == 1
    shares: list[float] = []  # Of the job at hand. Its threads add to it.
    with terminal.progress(reporter.shown(jobs[0].source) if is_alone else "batch") as advance:

        def advance_job(share: float) -> None:
            shares.append(share)
            index = min(reporter.counts.total(), len(jobs) - 1)
            at = "" if is_alone else f"{index + 1} of {len(jobs)}: {jobs[index].source}"
            advance(share / len(jobs), terminal.printable(at))

        def report(outcome: "Outcome") -> None:
            reporter.report(outcome)
            if not is_alone:
                advance_job(1 - sum(shares))
                shares.clear()

        if jobs:
            advance_job(0)
            batch.run(jobs, advance_job, report)


def _jobs(
    batch_options: BatchOptions, layout: Layout | None, write_options: "WriteOptions", pipes: Path
) -> list["Job"]:
    from lfsr_cli.batch.jobs import Job, jobs_in

    if batch_options.out_dir:
        inputs, out_dir = batch_options.inputs, batch_options.out_dir
        return jobs_in(inputs, out_dir, write_options, layout, terminal.remark)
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
    scenes = find_scenes(path, layout, output, terminal.remark)
    if len(scenes) > 1:
        raise InputError(
            f"{path}: holds {len(scenes)} inputs; give --out-dir, not -o, "
            "or --layout views if they are one light field's views"
        )
    return scenes[0]
