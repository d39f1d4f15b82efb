"""The one set of scores that every table and file is made from."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from lfsr_cli.evaluation import report, table
from lfsr_cli.evaluation.evaluator import Scored
from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.io.output.guard import OutputGuard
from lfsr_cli.models.catalog import BICUBIC


class Scoreboard:
    """The scores so far. Bicubic is always among them, whether or not it is one of `asked`."""

    def __init__(
        self, asked: Sequence[str], csv: OutputGuard | None = None, page: OutputGuard | None = None
    ) -> None:
        self.asked = asked
        self.scores: list[Score] = []
        self._csv, self._page = csv, page
        self._sections: list[str] = []

    def add_scene(self, scored: Iterable[Scored]) -> list[Score]:
        """Take what `Evaluator.score` yields, and return the scores that were asked for.

        If that raises, none of the scene counts: the methods' means must cover the same scenes.
        """
        scores, section = [], report.Section()
        for each in scored:
            scores.append(each.score)
            if self._page:
                section.add(*each)
        self.scores += scores
        self._sections.append(section.html())
        return self._asked_among(scores)

    def write_files(self) -> None:
        """Write the CSV file and the report, where they are wanted."""
        if self._csv:
            _write(self._csv, table.as_csv(self._asked_among(self.scores)))
        if self._page:
            _write(self._page, report.page(self.scores, self._sections))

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


def _write(guard: OutputGuard, text: str) -> None:
    guard.write_bytes(text.encode(errors="backslashreplace"))
