"""Which inputs a batch has, and where the result of each goes."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from lfsr_cli.choices import Layout
from lfsr_cli.errors import OutputError
from lfsr_cli.io.formats import named_as_array
from lfsr_cli.io.output.guard import Identity, identities
from lfsr_cli.io.output.options import WriteOptions
from lfsr_cli.io.reader import source_files
from lfsr_cli.io.scenes import find_scenes
from lfsr_cli.io.sensor.lytro_files import named_as_lytro
from lfsr_cli.system import atomic

_NTIRE_INPUTS = "inference"
"""The folder in which each of NTIRE's data sets keeps its scenes. A submission has none."""


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    is_folder: bool = False
    """Whether the output is a folder of views even if its name, like `lego.old`, has a suffix."""
    error: Exception | None = None
    """Why `source` could not be searched for scenes. The job fails with it when its turn comes."""
    if_sensor: "Job | None" = None
    """The job to do instead if reading `source` shows that it is no mosaic, but a sensor image."""


def jobs_in(
    inputs: Iterable[Path],
    out_dir: Path,
    write_options: WriteOptions,
    layout: Layout | None,
    tell: Callable[[str], None] = lambda line: None,
) -> list[Job]:
    """A job for each scene. One named directly goes to DIR/name; a folder's tree is kept.

    `tell` is told of pictures that are passed over though they could be scenes.
    """
    jobs = {}
    for given in inputs:
        try:
            scenes, error = find_scenes(given, layout, out_dir, tell), None
        except Exception as raised:
            scenes, error = [given], raised
        for scene in scenes:
            named = Path(os.path.abspath(scene))
            folder = out_dir / _subfolder(scene, given, write_options.for_ntire)
            job = Job(
                scene,
                folder / write_options.name_for(named),
                write_options.gives_folder(named),
                error,
            )
            if not job.is_folder and not write_options.layout and not named_as_array(scene):
                as_views = Job(scene, folder / named.stem, True, error)
                is_sensor = layout == Layout.SENSOR or named_as_lytro(scene)
                job = as_views if is_sensor else replace(job, if_sensor=as_views)
            jobs[atomic.real(scene), job.output] = job
    _refuse_clashes(jobs.values())
    return _with_late_clashes(list(jobs.values()))


def _subfolder(scene: Path, given: Path, for_ntire: bool) -> Path:
    """Where the result of a scene that was found below `given` goes, within the output folder."""
    below = scene.relative_to(given).parent
    if not for_ntire or below.name != _NTIRE_INPUTS:
        return below
    is_the_data_set = len(below.parts) == 1
    return Path(Path(os.path.abspath(given)).name) if is_the_data_set else below.parent


def _refuse_clashes(jobs: Iterable[Job]) -> None:
    """Refuse two jobs with one output, or with one's output inside the other's."""
    seen: dict[str, Job] = {}
    for job in sorted(jobs, key=lambda job: len(job.output.parts)):
        for place in (job.output, *job.output.parents):
            if other := seen.get(_key(place)):
                raise OutputError(
                    f"{other.source} and {job.source} would both be written to {other.output}; "
                    "give the folder above them as the input, or rename one"
                )
        seen[_key(job.output)] = job


def _with_late_clashes(jobs: list[Job]) -> list[Job]:
    """The jobs, with an error for each `if_sensor` whose folder another job may write to."""
    outputs = [each.output for job in jobs for each in (job, job.if_sensor) if each]
    claims = Counter(_key(place) for output in outputs for place in (output, *output.parents))

    def checked(job: Job) -> Job:
        if not job.if_sensor or claims[_key(job.if_sensor.output)] == 1:
            return job
        error = OutputError(f"{job.source}: another input has the same name; rename one")
        return replace(job, if_sensor=replace(job.if_sensor, error=error))

    return [checked(job) for job in jobs]


def _key(path: Path) -> str:
    return str(path) if sys.platform == "linux" else str(path).casefold()


def protect(sources: Iterable[Path]) -> frozenset[Identity]:
    """The identities of all the inputs, with each file that they consist of."""
    files = []
    for source in sources:
        files.append([source])
        with suppress(Exception):  # Reading it will report that.
            files.append(source_files(source))
    return identities(chain.from_iterable(files))
