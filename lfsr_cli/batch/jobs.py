"""Turning many inputs into many results: what goes where, and what is done already."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from lfsr_cli.errors import InputError, OutputError
from lfsr_cli.io import writer
from lfsr_cli.io.output import record
from lfsr_cli.io.output.guard import Identity, OutputGuard, identities
from lfsr_cli.io.output.options import OutputPlan, WriteOptions
from lfsr_cli.io.reader import ReadOptions, source_files
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.lightfield import LightField

Advance = Callable[[float], None]


class Operation(Protocol):
    """What a command does to each light field between reading and writing it."""

    def describe(self) -> dict[str, Any]:
        """Everything that shapes the result, for its record."""

    def select(self, field: LightField) -> LightField:
        """The cheap first step, after which the result's size is known."""

    @property
    def scale(self) -> int:
        """How much `apply` enlarges."""

    def scratch(self, field: LightField, plan: OutputPlan) -> int:
        """Bytes of disk that `apply` will use. Raises if the memory cannot hold the result."""

    def apply(self, field: LightField, scratch: Path | None, advance: Advance) -> LightField:
        """The slow step."""


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path


def jobs_in(
    inputs: Iterable[Path], out_dir: Path, target: WriteOptions, layout: str | None
) -> list[Job]:
    """A job for each scene. One named directly goes to DIR/name; a folder's tree is kept."""
    jobs = {}
    for given in inputs:
        scenes = find_scenes(given, layout, skip=out_dir)
        for scene in scenes:
            folder = out_dir if scene == given else out_dir / scene.parent.relative_to(given)
            job = Job(scene, folder / target.name_for(Path(os.path.abspath(scene))))
            jobs[scene.resolve(), job.output] = job
    _refuse_clashes(jobs.values())
    return list(jobs.values())


def _refuse_clashes(jobs: Iterable[Job]) -> None:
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
    operation: Operation
    reading: ReadOptions
    target: WriteOptions
    overwrite: bool
    skip_existing: bool
    protected: frozenset[Identity]

    def run(self, job: Job, advance: Advance) -> bool:
        """Make one result. False if it was there already."""
        guard = OutputGuard(job.output, self.overwrite, self.protected)
        describe = cache(partial(self._describe, job))  # It reads the whole source.
        if self.skip_existing and guard.taken and self._is_done(job, describe):
            return False
        guard.check()
        field = self.operation.select(self.reading.read(job.source))
        plan = self.target.plan(field, job.output, self.operation.scale)
        scratch = self.operation.scratch(field, plan)
        made_by = describe()
        with writer.preparing(guard, plan, scratch) as workspace:
            spill_file = workspace / "scratch" if scratch else None
            field = self.operation.apply(field, spill_file, lambda share: advance(0.85 * share))
            writer.store(field, plan, guard, workspace, made_by, lambda s: advance(0.15 * s))
        return True

    def _describe(self, job: Job) -> dict[str, Any]:
        # The source goes by name and content: its full path is private, and differs by machine.
        return {
            "source": Path(os.path.abspath(job.source)).name,
            "source_sha256": record.digest(source_files(job.source)),
            **self.operation.describe(),
            "layout": self.reading.layout,
            "grid": self.reading.grid,
            "views": self.reading.selection.views,
            "crop": self.reading.selection.crop,
            **asdict(self.target),
        }

    def _is_done(self, job: Job, describe: Callable[[], dict[str, Any]]) -> bool:
        """Whether the existing output is this job's. If not, only `overwrite` lets it go on."""
        found = record.load(job.output.resolve())
        if found is None:
            problem = "has no record of what made it"
        elif difference := _difference(found.job, describe()):
            problem = f"was made with {difference}"
        elif not found.vouches_for(job.output.resolve()):
            problem = "is incomplete or was changed"
        else:
            return True
        if self.overwrite:
            return False
        raise OutputError(f"{job.output}: exists, but {problem}; give --overwrite to replace it")


def _difference(made: Mapping[str, Any], wanted: Mapping[str, Any]) -> str | None:
    for key, value in wanted.items():
        if made.get(key) != (list(value) if isinstance(value, tuple) else value):
            if key.endswith("_sha256"):
                return f"another {key.removesuffix('_sha256').replace('_', ' ')}"
            return f"{key} {made.get(key)}, not {value}"
    return None
