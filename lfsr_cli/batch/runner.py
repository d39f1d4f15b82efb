"""Running jobs one after the other, while a thread reads the next one's input."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from itertools import zip_longest
from typing import Any

from lfsr_cli.batch import matching, memory
from lfsr_cli.batch.jobs import Job
from lfsr_cli.batch.task import Advance, Operation, Task
from lfsr_cli.choices import Layout
from lfsr_cli.errors import OutputError
from lfsr_cli.io import writer
from lfsr_cli.io.formats import Form
from lfsr_cli.io.output.guard import Identity, OutputGuard
from lfsr_cli.io.output.options import WriteOptions
from lfsr_cli.io.output.plan import Outline, OutputPlan, plan_output
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import machine

_WRITING_SHARE = 0.15


class Status(StrEnum):
    OK = "ok"
    PLANNED = "planned"
    """A dry run found nothing against it."""
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    """What became of a job, and as much as was learnt of it on the way."""

    job: Job
    status: Status
    error: Exception | None = None
    read_as: Outline | None = None
    plan: OutputPlan | None = None
    remarks: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0


@dataclass
class _Ready:
    """A job whose input is read, and whose output has passed every check."""

    planned: Outcome
    task: Task
    plan: OutputPlan
    guard: OutputGuard
    uses_scratch: bool
    source: dict[str, str]
    """Its name and digest when it was read, which may be long before its turn."""


@dataclass(frozen=True)
class Batch:
    """One operation and its options, for any number of jobs."""

    operation: Operation
    read_options: ReadOptions
    write_options: WriteOptions
    overwrite: bool
    skip_existing: bool
    dry_run: bool
    protected: frozenset[Identity]

    def run(self, jobs: Sequence[Job], advance: Advance, report: Callable[[Outcome], None]) -> None:
        """Tell `report` what became of each job, in order. No error of one job stops the others.

        `advance` is told the shares of the job at hand.
        """
        ahead: Future[Outcome | _Ready] | None = None
        with ThreadPoolExecutor(1) as reader:
            for job, following in zip_longest(jobs, jobs[1:]):
                ready = ahead.result() if ahead else self._prepare(job)
                ahead = None
                if isinstance(ready, _Ready):
                    self.operation.load()
                    if following and _may_read_ahead(ready, following):
                        ahead = reader.submit(self._prepare, following)
                report(self._make(ready, advance) if isinstance(ready, _Ready) else ready)
                del ready  # The traceback of a failure holds its pixels.

    def _prepare(self, job: Job) -> Outcome | _Ready:
        """Do all that comes before the work. An outcome means that there is none to do."""
        try:
            return self._read_and_check(job)
        except Exception as error:
            return Outcome(job, Status.FAILED, error)

    def _read_and_check(self, job: Job, source: LightField | None = None) -> Outcome | _Ready:
        if job.error:
            raise job.error
        start = time.monotonic()
        if self.skip_existing and job.if_sensor and self._is_there(job.if_sensor):
            return Outcome(job.if_sensor, Status.SKIPPED)
        guard = OutputGuard(job.output, self.overwrite, self.protected)
        if self.skip_existing and guard.taken and self._is_done(job):
            return Outcome(job, Status.SKIPPED)
        guard.check()
        source = source or replace(self.read_options, any_range=True).read(job.source)
        if job.if_sensor and source.storage.layout == Layout.SENSOR:
            return self._read_and_check(job.if_sensor, source)
        task = self.operation.task_for(source)
        options = self.write_options
        if job.is_folder:
            options = replace(options, to=Form(Layout.VIEWS))
        plan = plan_output(task.result, job.output, options)
        memory.check_encoder(plan)
        uses_scratch = memory.needs_scratch(task.scratch_bytes, plan)
        writer.check(guard, plan, task.scratch_bytes if uses_scratch else 0)
        seconds = time.monotonic() - start
        planned = Outcome(job, Status.PLANNED, None, Outline.of(source), plan, seconds=seconds)
        if self.dry_run:
            return planned
        described = matching.describe_source(job.source)
        return _Ready(planned, task, plan, guard, uses_scratch, described)

    def _make(self, ready: _Ready, advance: Advance) -> Outcome:
        planned, start = ready.planned, time.monotonic()
        try:
            remarks = self._compute_and_store(ready, advance)
        except BrokenPipeError:  # From showing progress: nobody is listening any more.
            raise
        except Exception as error:
            return replace(planned, status=Status.FAILED, error=error)
        seconds = planned.seconds + time.monotonic() - start
        return replace(planned, status=Status.OK, remarks=remarks, seconds=seconds)

    def _compute_and_store(self, ready: _Ready, advance: Advance) -> Mapping[str, Any]:
        """Make one result, and return the task's remarks on how it ran."""
        guard = ready.guard
        made_by = ready.source | self._settings()
        with guard.workspace() as workspace:
            scratch_folder = guard.scratch_folder() if ready.uses_scratch else None
            computing = _part_of(advance, 1 - _WRITING_SHARE)
            result, remarks = ready.task.compute(scratch_folder, computing)
            del ready.task  # It holds the input, whose memory the encoder may need.
            writing = _part_of(advance, _WRITING_SHARE)
            writer.store(result, ready.plan, guard, workspace, {**made_by, **remarks}, writing)
        return remarks

    def _settings(self) -> dict[str, Any]:
        """All but the source that shapes a result, for its record."""
        return {
            **self.operation.describe(),
            **self.read_options.describe(),
            **asdict(self.write_options),
        }

    def _is_there(self, job: Job) -> bool:
        return matching.mismatch(job.output, job.source, self._settings()) is None

    def _is_done(self, job: Job) -> bool:
        """Whether the existing output is this job's. If not, only `overwrite` lets it go on."""
        problem = matching.mismatch(job.output, job.source, self._settings())
        if problem is None:
            return True
        if self.overwrite:
            return False
        raise OutputError(f"{job.output}: exists, but {problem}; give --overwrite to replace it")


def _may_read_ahead(ready: _Ready, following: Job) -> bool:
    if machine.threads() < machine.cores():  # The work alone uses all that --threads allows.
        return False
    return memory.holds_both(max(ready.task.scratch_bytes, ready.plan.nbytes), following.source)


def _part_of(advance: Advance, part: float) -> Advance:
    """The progress of a step that is this `part` of the whole."""
    return lambda share: advance(part * share)
