"""The one set of scores that every table and file is made from."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from lfsr_cli.evaluation import report, table
from lfsr_cli.evaluation.evaluator import Scored
from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.models.catalog import BICUBIC
from lfsr_cli.system.atomic import replacing


class Scoreboard:
    """The scores so far. Bicubic is always among them, whether or not it is one of `asked`."""

    def __init__(
        self, asked: Sequence[str], csv: Path | None = None, page: Path | None = None
    ) -> None:
        self.asked = asked
        self.scores: list[Score] = []
        self._csv_path, self._page_path = csv, page
        self._sections: list[str] = []

    def add_scene(self, scored: Iterable[Scored]) -> list[Score]:
        """Take what `Evaluator.score` yields, and return the scores that were asked for.

        If that raises, none of the scene counts: the methods' means must cover the same scenes.
        """
        scores, section = [], report.Section()
        for each in scored:
            scores.append(each.score)
            if self._page_path:
                section.add(*each)
        self.scores += scores
        self._sections.append(section.html())
        return self._asked_among(scores)

    def write_files(self) -> None:
        """Write the CSV file and the report, where they are wanted."""
        if self._csv_path:
            _write(self._csv_path, table.as_csv(self._asked_among(self.scores)))
        if self._page_path:
            _write(self._page_path, report.page(self.scores, self._sections))

    def first_below(self, least_psnr: float) -> tuple[str, float] | None:
        """The first model whose mean PSNR is too low, with that mean. Bicubic counts only alone."""
        judged = [model for model in self.asked if model != BICUBIC] or self.asked
        for model in judged:
            mean = fmean(score.psnr for score in self.scores if score.model == model)
            if not mean >= least_psnr:  # NaN fails too.
                return model, mean
        return None

    def _asked_among(self, scores: Iterable[Score]) -> list[Score]:
        return [score for score in scores if score.model in self.asked]


def _write(path: Path, text: str) -> None:
    with replacing(path) as staged:
        staged.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
