"""Collecting the scores of many scenes, and what is made of them at the end."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from lfsr_cli.evaluation import table
from lfsr_cli.evaluation.report import Report
from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.models.catalog import BICUBIC
from lfsr_cli.system.atomic import replacing


class Scoreboard:
    """The scores so far. Bicubic is always among them, whether or not it is one of `asked`."""

    def __init__(self, asked: Sequence[str], csv: Path | None, report: Path | None) -> None:
        self.asked = asked
        self.scores: list[Score] = []
        self._csv_path = csv
        self._report_path = report
        self._report = Report()

    def add_scene(
        self,
        scored: Iterable[tuple[Score, np.ndarray, np.ndarray]],
        announce: Callable[[Score], None],
    ) -> None:
        """Take what `Evaluator.score` yields, announcing each score that was asked for.

        If that raises, none of the scene counts: the models' means must cover the same scenes.
        """
        scores = []
        for score, result, truth in scored:
            scores.append(score)
            if self._report_path:
                self._report.add(score, result, truth)
            if score.model in self.asked:
                announce(score)
        self.scores += scores

    def write_files(self) -> None:
        """Write the CSV file and the report, where they are wanted."""
        if self._csv_path:
            asked = [score for score in self.scores if score.model in self.asked]
            _write(self._csv_path, table.as_csv(asked))
        if self._report_path:
            _write(self._report_path, self._report.page(self.scores))

    def first_below(self, least_psnr: float) -> tuple[str, float] | None:
        """The first model whose mean PSNR is too low, with that mean. Bicubic counts only alone."""
        judged = [model for model in self.asked if model != BICUBIC] or self.asked
        for model in judged:
            mean = fmean(score.psnr for score in self.scores if score.model == model)
            if not mean >= least_psnr:  # NaN fails too.
                return model, mean
        return None


def _write(path: Path, text: str) -> None:
    with replacing(path) as staged:
        staged.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
