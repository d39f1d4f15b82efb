"""Scoring every method on a scene."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lfsr_cli.choices import Orientation
from lfsr_cli.errors import InputError, LfsrError
from lfsr_cli.evaluation import metrics, protocol, scoring
from lfsr_cli.evaluation.pairing import Truth
from lfsr_cli.evaluation.protocol import Case
from lfsr_cli.evaluation.scoring import Enlargement, Score
from lfsr_cli.imaging.degrade import Degradation, Rig
from lfsr_cli.inference import pipeline
from lfsr_cli.inference.enlarger import Enlarger
from lfsr_cli.io import arrays
from lfsr_cli.io.output import record
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.models import catalog
from lfsr_cli.models.catalog import BICUBIC

RESULT = "result"
"""The method's name for a finished result that was given none."""


class Scored(NamedTuple):
    """A score, with the luma [rows, columns, h, w] that it compares."""

    score: Score
    result: np.ndarray
    truth: np.ndarray


def check_names(models: Iterable[str], results: Iterable[str]) -> None:
    """Refuse two methods of one name, whose scores would be averaged together."""
    taken = {BICUBIC, *models}
    for name in results:
        if name in taken:
            raise LfsrError(f"two methods are named {name}; give each result a name of its own")
        taken.add(name)


@dataclass
class Evaluator:
    """Scores bicubic, each of `models` and any finished results, a scene at a time."""

    models: Mapping[str, pipeline.ModelSource]
    """By the names that their scores bear."""
    scale: int | None
    device: str
    read_options: ReadOptions
    settings: pipeline.Settings
    degradation: Degradation
    as_published: bool
    _enlargers: dict[tuple[str, int], Enlarger] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A weights file or a loaded network sets the scale. A mistake fails here, before work."""
        for name, model in self.models.items():
            if isinstance(model, str | PathLike):
                if model not in (BICUBIC, *catalog.ARCHITECTURES):
                    self.scale = catalog.find(model, self.scale).scale
            else:
                from lfsr_cli.models.base import Model

                if isinstance(model, Model):
                    self.scale = self._enlarger(name, self.scale or model.scale).scale

    def score(self, truth: Truth) -> Iterator[Scored]:
        """Yield each method's score, bicubic's first."""
        case, whole = self._load(truth, self._scale_for(truth.results.values()))
        if min(case.truth.shape[2:]) < metrics.SSIM_WINDOW:
            raise InputError(f"{truth.path}: its views are smaller than SSIM's 11x11 window")
        bicubic_psnr = None
        for name, made in self._enlargements(truth, case, whole):
            figures = scoring.measure(made.luma, case.truth)
            bicubic_psnr = figures["psnr"] if bicubic_psnr is None else bicubic_psnr
            weights = self.weights_of(name, case.scale)
            score = Score(
                truth.dataset,
                truth.scene,
                name,
                case.scale,
                bicubic_psnr=bicubic_psnr,
                seconds=made.seconds,
                arithmetic=made.arithmetic,
                note=weights.note if weights else None,
                **figures,
            )
            yield Scored(score, made.luma, case.truth)

    def weights_of(self, name: str, scale: int) -> catalog.Weights | None:
        """The weights file behind the method of this name, if there is one."""
        model = self.models.get(name, BICUBIC)
        if isinstance(model, str | PathLike) and model != BICUBIC:
            return catalog.find(model, scale)
        return None

    def _enlargements(
        self, truth: Truth, case: Case, whole: tuple[int, ...]
    ) -> Iterator[tuple[str, Enlargement]]:
        # No orientation, ensemble or tiling changes bicubic's result.
        plain = pipeline.Settings(orientation=Orientation.STANDARD)
        yield BICUBIC, scoring.run_model(Enlarger(case.scale), case.small, plain)
        for name in self.models:
            if name != BICUBIC:
                yield name, self._run(self._enlarger(name, case.scale), case.small)
        for name, path in truth.results.items():
            yield name, scoring.match_result(path, ReadOptions().read(path), whole, case.truth)

    def _run(self, enlarger: Enlarger, small: np.ndarray) -> Enlargement:
        if not self.as_published:
            return scoring.run_model(enlarger, small, self.settings)
        from lfsr_cli.evaluation import published

        return published.run(enlarger, small)

    def _enlarger(self, name: str, scale: int) -> Enlarger:
        if (key := (name, scale)) not in self._enlargers:
            self._enlargers[key] = self._open(self.models[name], scale)
        return self._enlargers[key]

    def _open(self, model: pipeline.ModelSource, scale: int) -> Enlarger:
        if not self.as_published:
            return pipeline.open_enlarger(model, scale, self.device)
        from lfsr_cli.evaluation import published

        return published.open_enlarger(model, scale, self.device)

    def _scale_for(self, results: Iterable[Path]) -> int | None:
        """Our own results know their scale."""
        scale = self.scale
        for result in results:
            found = record.load(result)
            made = found.job.get("scale") if found and found.job.get("command") == "upscale" else 0
            if made and scale not in (None, made):
                raise InputError(f"{result}: this result was enlarged x{made}, not x{scale}")
            scale = made or scale
        return scale

    def _load(self, truth: Truth, scale: int | None) -> tuple[Case, tuple[int, ...]]:
        """The case, and the truth's shape before the protocol's crop."""
        path, selection = truth.path, self.read_options.selection
        if truth.results and self.degradation.rig != Rig():
            raise InputError(
                f"{path}: jitter, unequal and wide move its views, so no finished result fits them"
            )
        if truth.in_memory is None and arrays.is_pair(path):
            case = self._prepared(path, scale)
            return case, case.truth.shape
        all_views = replace(selection, views=None)
        if truth.in_memory is None:
            whole = replace(self.read_options, selection=all_views).read(path)
        else:
            whole = all_views.apply(path, truth.in_memory)
        selection.check_views(path, whole.grid)
        case = protocol.shrunk_case(
            protocol.crop_truth(whole, selection.views),
            scale or catalog.DEFAULT_SCALE,
            self.degradation,
            self.settings.orientation,
        )
        return case, whole.views.shape[:4]

    def _prepared(self, path: Path, scale: int | None) -> Case:
        selection = self.read_options.selection
        if selection.crop or self.degradation != Degradation():
            raise InputError(
                f"{path}: a prepared pair is used as it is; leave out --crop and --degrade"
            )
        case = protocol.prepared_case(path, self.read_options.grid, selection.views)
        selection.check_views(path, case.truth.shape[:2])
        if scale not in (None, case.scale):
            raise InputError(f"{path}: this pair is prepared for x{case.scale}, not x{scale}")
        return case
