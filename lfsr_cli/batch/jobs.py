"""Turning many inputs into many results: what goes where, and what is done already."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from lfsr_cli.batch import matching, memory
from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError, OutputError
from lfsr_cli.io import writer
from lfsr_cli.io.formats import Form
from lfsr_cli.io.output.guard import Identity, OutputGuard, identities
from lfsr_cli.io.output.options import WriteOptions
from lfsr_cli.io.output.plan import Outline, plan_output
from lfsr_cli.io.reader import ReadOptions, source_files
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.lightfield import LightField

Advance = Callable[[float], None]
"""Told each further share of the work that is done; the shares add up to 1."""
_WRITING_SHARE = 0.15


@dataclass(frozen=True)
class Task:
    """The work on one light field, described so that its output can be checked before it starts."""

    result: Outline
    compute: Callable[[Path | None, Advance], LightField]
    """Makes the result: in the scratch file if it is given one, and otherwise in memory."""
    scratch_bytes: int = 0
    """The size of that file; 0 if the task never uses one."""
    remarks: Callable[[], dict[str, Any]] = dict
    """After `compute`: what the record notes of how it ran. `--skip-existing` ignores that."""


class Operation(Protocol):
    """What a command does to each light field between reading and writing it."""

    def describe(self) -> dict[str, Any]:
        """Everything that shapes the result, for its record."""

    def task_for(self, field: LightField) -> Task:
        """The work that `field` needs, not yet done; or an error if it cannot be."""


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    is_folder: bool = False
    """Whether the output is a folder of views even if its name, like `lego.old`, has a suffix."""


def jobs_in(
    inputs: Iterable[Path], out_dir: Path, write_options: WriteOptions, layout: Layout | None
) -> list[Job]:
    """A job for each scene. One named directly goes to DIR/name; a folder's tree is kept."""
    jobs = {}
    for given in inputs:
        scenes = find_scenes(given, layout, skip=out_dir)
        for scene in scenes:
            folder = out_dir if scene == given else out_dir / scene.parent.relative_to(given)
            named = Path(os.path.abspath(scene))
            output = folder / write_options.name_for(named)
            job = Job(scene, output, write_options.gives_folder(named))
            jobs[scene.resolve(), job.output] = job
    _refuse_clashes(jobs.values())
    return list(jobs.values())


def _refuse_clashes(jobs: Iterable[Job]) -> None:
    """Refuse two jobs with one output, or with one's output inside the other's."""

    def key(path: Path) -> str:
        return str(path) if sys.platform == "linux" else str(path).casefold()

    seen: dict[str, Job] = {}
    for job in sorted(jobs, key=lambda job: len(job.output.parts)):
        for place in (job.output, *job.output.parents):
            if other := seen.get(key(place)):
                raise OutputError(
                    f"{other.source} and {job.source} would both be written to {other.output}; "
                    "give the folder above them as the input, or rename one"
                )
        seen[key(job.output)] = job


def protect(sources: Iterable[Path]) -> frozenset[Identity]:
    """The identities of all the inputs, with each file that they consist of."""
    files = []
    for source in sources:
        files.append([source])
        with suppress(InputError, OSError):  # Reading it will report that.
            files.append(source_files(source))
    return identities(chain.from_iterable(files))


@dataclass(frozen=True)
class Batch:
    """One operation and its options, for any number of jobs."""

    operation: Operation
    read_options: ReadOptions
    write_options: WriteOptions
    overwrite: bool
    skip_existing: bool
    protected: frozenset[Identity]

    def run(self, job: Job, advance: Advance) -> bool:
        """Make one result. False if it was there already."""
        guard = OutputGuard(job.output, self.overwrite, self.protected)
        if self.skip_existing and guard.taken and self._is_done(job):
            return False
        guard.check()
        task = self.operation.task_for(self.read_options.read(job.source))
        options = self.write_options
        if job.is_folder:
            options = replace(options, to=Form(Layout.VIEWS))
        plan = plan_output(task.result, job.output, options)
        memory.check_encoder(plan)
        scratch_bytes = task.scratch_bytes if memory.needs_scratch(task.scratch_bytes, plan) else 0
        made_by = matching.describe_source(job.source) | self._settings()
        writer.check(guard, plan, scratch_bytes)
        with guard.workspace() as workspace:
            scratch_file = workspace / "scratch" if scratch_bytes else None
            result = task.compute(scratch_file, _part_of(advance, 1 - _WRITING_SHARE))
            made_by = made_by | task.remarks()
            del task  # It holds the input, whose memory the encoder may need.
            writer.store(result, plan, guard, workspace, made_by, _part_of(advance, _WRITING_SHARE))
        return True

    def _settings(self) -> dict[str, Any]:
        """All but the source that shapes a result, for its record."""
        return {
            **self.operation.describe(),
            "layout": self.read_options.layout,
            "grid": self.read_options.grid,
            "views": self.read_options.selection.views,
            "crop": self.read_options.selection.crop,
            **asdict(self.write_options),
        }

    def _is_done(self, job: Job) -> bool:
        """Whether the existing output is this job's. If not, only `overwrite` lets it go on."""
        problem = matching.mismatch(job.output, job.source, self._settings())
        if problem is None:
            return True
        if self.overwrite:
            return False
        raise OutputError(f"{job.output}: exists, but {problem}; give --overwrite to replace it")


def _part_of(advance: Advance, part: float) -> Advance:
    """The progress of a step that is this `part` of the whole."""
    return lambda share: advance(part * share)
