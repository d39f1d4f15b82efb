"""Telling the user what became of each job of a batch."""

import os
import shutil
import sys
import traceback
from collections import Counter
from pathlib import Path

from lfsr_cli.batch.runner import Outcome, Status
from lfsr_cli.cli import terminal
from lfsr_cli.cli.batch_options import PIPE, BatchOptions


class Reporter:
    """Prints each outcome as the options ask, and counts them.

    `pipes` is the folder whose files stand for stdin and stdout.
    """

    def __init__(self, options: BatchOptions, pipes: Path) -> None:
        self._options, self._pipes = options, pipes
        self.counts: Counter[Status] = Counter()

    def shown(self, path: Path) -> Path:
        return PIPE if path.parent == self._pipes else path

    def report(self, outcome: Outcome) -> None:
        self.counts[outcome.status] += 1
        job, options = outcome.job, self._options
        source, output = self.shown(job.source), self.shown(job.output)
        problem = None
        if outcome.error:
            problem = terminal.explain(outcome.error, job.source, job.output)
            problem = problem.replace(f"{self._pipes}{os.sep}", "")
            terminal.note(problem)
            if terminal.is_verbose() and not isinstance(outcome.error, terminal.FAILURES):
                traceback.print_exception(outcome.error)
        elif terminal.is_verbose() and not options.dry_run:
            terminal.note(_in_words(outcome, source, output))

        end = b"\0" if options.null else b"\n"
        if options.as_json:
            paths = {"input": str(source), "output": str(output)}
            terminal.emit_json({**paths, "status": outcome.status, "error": problem})
        elif problem:
            return
        elif options.dry_run:
            terminal.emit_path(terminal.printable(_in_words(outcome, source, output)), end)
        elif output == PIPE:
            with job.output.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
        else:
            terminal.emit_path(output, end)

    def totals(self) -> str:
        counts = self.counts
        if self._options.dry_run:
            made, skipped = f"{counts[Status.PLANNED]} to write", "to skip"
        else:
            made, skipped = f"{counts[Status.OK]} written", "skipped"
        return f"{made}, {counts[Status.SKIPPED]} {skipped}, {counts[Status.FAILED]} failed"


def _in_words(outcome: Outcome, source: Path, output: Path) -> str:
    """One line on a job that did not fail: what is read, what is written, and how it ran."""
    if outcome.status == Status.SKIPPED:
        return f"{source} -> {output}: up to date"
    line = f"{source} ({outcome.read_as}) -> {output} ({outcome.plan})"
    if outcome.status == Status.PLANNED:
        return line
    how = [f"{key} {value}" for key, value in outcome.remarks.items()]
    return f"{line}: {', '.join([*how, f'{outcome.seconds:.2f} s'])}"
