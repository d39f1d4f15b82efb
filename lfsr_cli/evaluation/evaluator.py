"""Scoring whole data sets."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from lfsr_cli.choices import Layout, Orientation
from lfsr_cli.errors import InputError
from lfsr_cli.evaluation import metrics, protocol, scoring
from lfsr_cli.evaluation.protocol import Case
from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.imaging.degrade import Degradation
from lfsr_cli.inference import pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.io import arrays
from lfsr_cli.io.output import record
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.io.scenes import find_split
from lfsr_cli.models import catalog

RESULT = "result"
"""The model's name in the scores of a finished result."""
_GENERIC_FOLDERS = ("test", "training", "train", "validation")


@dataclass(frozen=True)
class Truth:
    """One scene to score: where its ground truth is, its names, and any finished result."""

    path: Path
    dataset: str
    scene: str
    result: Path | None = None


def find_truths(paths: Sequence[Path], layout: Layout | None) -> list[Truth]:
    truths = {}
    for root in paths:
        for path in find_split(root, layout, for_training=False):
            truths[path.resolve()] = Truth(path, *_names(path))
    return list(truths.values())


def _names(path: Path) -> tuple[str, str]:
    """The data set and the scene: `EPFL/test/Bikes.mat` and `HCIold/buddha/lf.h5` have both."""
    path = Path(os.path.abspath(path))
    if path.is_file() and path.stem.lower() == "lf":
        path = path.parent
    folder = path.parent.parent if path.parent.name.lower() in _GENERIC_FOLDERS else path.parent
    return folder.name, path.stem if path.is_file() else path.name


def with_results(truths: list[Truth], root: Path) -> list[Truth]:
    """Pair each truth with its result: the only one, or the one of the same name."""
    results = find_truths([root], None)
    if len(truths) == len(results) == 1:
        return [replace(truths[0], result=results[0].path)]
    paired = []
    for truth in truths:
        named = [result for result in results if result.scene == truth.scene]
        if len(named) > 1:
            named = [result for result in named if result.dataset == truth.dataset]
        if len(named) != 1:
            raise InputError(
                f"{root}: no one result here is named {truth.scene}, like {truth.path}"
            )
        paired.append(replace(truth, result=named[0].path))
    return paired


@dataclass
class Evaluator:
    """Scores bicubic, each of `models` and any finished result, a scene at a time."""

    models: Sequence[str]
    scale: int | None
    device: str
    read_options: ReadOptions
    settings: pipeline.Settings
    degradation: Degradation
    as_published: bool
    _enlargers: dict[tuple[str, int], Enlarger] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # A weights file sets the scale. A mistaken name fails here, before any work.
        for model in self.models:
            if model not in (catalog.BICUBIC, *catalog.ARCHITECTURES):
                self.scale = catalog.find(model, self.scale).scale

    def score(self, truth: Truth) -> Iterator[tuple[Score, np.ndarray, np.ndarray]]:
        """Yield each model's score with its luma and the true luma, bicubic's first."""
        case, whole = self._load(truth.path, self._scale_for(truth.result))
        if min(case.truth.shape[2:]) < metrics.SSIM_WINDOW:
            raise InputError(f"{truth.path}: its views are smaller than SSIM's 11x11 window")
        bicubic_psnr = None
        for model, large, seconds in self._results(truth, case, whole):
            figures = scoring.measure(large, case.truth)
            bicubic_psnr = bicubic_psnr or figures["psnr"]
            score = Score(
                truth.dataset,
                truth.scene,
                model,
                case.scale,
                bicubic_psnr=bicubic_psnr,
                seconds=seconds,
                **figures,
            )
            yield score, large, case.truth

    def _results(
        self, truth: Truth, case: Case, whole: tuple[int, ...]
    ) -> Iterator[tuple[str, np.ndarray, float | None]]:
        for model in dict.fromkeys([catalog.BICUBIC, *self.models]):
            if (key := (model, case.scale)) not in self._enlargers:
                self._enlargers[key] = pipeline.open_enlarger(model, case.scale, self.device)
            settings = self.settings
            if model == catalog.BICUBIC:  # No orientation or ensemble changes its result.
                settings = pipeline.Settings(orientation=Orientation.STANDARD)
            yield model, *scoring.run_model(self._enlargers[key], case, settings, self.as_published)
        if truth.result:
            result = ReadOptions().read(truth.result)
            yield RESULT, scoring.match_result(truth.result, result, whole, case.truth), None

    def _scale_for(self, result: Path | None) -> int | None:
        """One of our own results knows its scale."""
        found = record.load(result) if result else None
        if not found or found.job.get("command") != "upscale":
            return self.scale
        made = found.job.get("scale")
        if made and self.scale not in (None, made):
            raise InputError(f"{result}: this result was enlarged x{made}, not x{self.scale}")
        return self.scale or made

    def _load(self, path: Path, scale: int | None) -> tuple[Case, tuple[int, ...]]:
        """The case, and the truth's shape before the protocol's crop."""
        selection = self.read_options.selection
        if not arrays.is_pair(path):
            all_views = replace(selection, views=None)
            whole = replace(self.read_options, selection=all_views).read(path)
            selection.check_views(path, whole.grid)
            scale = scale or catalog.DEFAULT_SCALE
            case = protocol.shrunk_case(whole, scale, selection.views, self.degradation)
            return case, whole.views.shape[:4]
        if selection.crop or self.degradation != Degradation():
            raise InputError(
                f"{path}: a prepared pair is used as it is; leave out --crop and --degrade"
            )
        case = protocol.prepared_case(path, self.read_options.grid, selection.views)
        selection.check_views(path, case.truth.shape[:2])
        if scale not in (None, case.scale):
            raise InputError(f"{path}: this pair is prepared for x{case.scale}, not x{scale}")
        return case, case.truth.shape
