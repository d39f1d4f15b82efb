"""Finding the scenes to score, naming them, and pairing each with finished results."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lfsr_cli.errors import InputError
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.io.scenes import find_split
from lfsr_cli.lightfield import LightField
from lfsr_cli.system import atomic

_SPLIT_FOLDERS = ("test", "training", "train", "validation", "inference")
_VIEWS_FOLDER = "views"


@dataclass(frozen=True)
class Truth:
    """One scene to score: where its ground truth is, its names, and any finished results."""

    path: Path
    dataset: str
    scene: str
    results: Mapping[str, Path] = field(default_factory=dict)
    """Each method's result, by the method's name."""
    in_memory: LightField | None = None
    """The truth itself, if it has no file. `path` then only names it in errors."""


def find_truths(paths: Sequence[Path], options: ReadOptions) -> list[Truth]:
    truths = {}
    for root in paths:
        found = find_split(root, options.layout, for_training=False)
        # BasicLFSR saves a copy of the central view beside each scene's `views`.
        scene_folders = {path.parent for path in found if path.name == _VIEWS_FOLDER}
        for path in found:
            if not (path.parent in scene_folders and path.stem.endswith("_CenterView")):
                truths[atomic.real(path)] = Truth(path, *_names(path))
    return [truths[path] for path in options.calibration.captures(truths)]


def _names(path: Path) -> tuple[str, str]:
    """The data set and the scene.

    `EPFL/test/Bikes.mat`, `EPFL/Bikes/views` and `HCIold/buddha/lf.h5` each have both.
    """
    path = Path(os.path.abspath(path))
    if (path.is_file() and path.stem.lower() == "lf") or path.name == _VIEWS_FOLDER:
        path = path.parent
    folder = path.parent.parent if path.parent.name.lower() in _SPLIT_FOLDERS else path.parent
    return folder.name, path.stem if path.is_file() else path.name


def with_results(truths: list[Truth], roots: Mapping[str, Path]) -> list[Truth]:
    """The truths, each with its result from every method's folder. None may be missing."""
    paired = {method: _pair(truths, root) for method, root in roots.items()}
    return [
        replace(truth, results={method: paths[index] for method, paths in paired.items()})
        for index, truth in enumerate(truths)
    ]


def _pair(truths: list[Truth], root: Path) -> list[Path]:
    """Each truth's result: the only one, or the one of the same name."""
    if not root.exists():
        raise InputError(f"{root}: no such result; check the path")
    results = find_truths([root], ReadOptions())
    if len(truths) == len(results) == 1:
        return [results[0].path]
    namesakes = Counter(truth.scene for truth in truths)
    paired = []
    for truth in truths:
        named = [result for result in results if result.scene == truth.scene]
        if len(named) > 1 or namesakes[truth.scene] > 1:
            named = _of_dataset(named, truth.dataset)
        if len(named) != 1:
            problem = "several results here are" if named else "no result here is"
            raise InputError(
                f"{root}: {problem} named {truth.dataset}/{truth.scene}, like {truth.path}"
            )
        paired.append(named[0].path)
    return paired


def _of_dataset(results: list[Truth], dataset: str) -> list[Truth]:
    """Those of this data set. NTIRE's submissions shorten `NTIRE_Val_Real` to `Real`."""
    same = [result for result in results if result.dataset == dataset]
    return same or [result for result in results if dataset.endswith(f"_{result.dataset}")]
