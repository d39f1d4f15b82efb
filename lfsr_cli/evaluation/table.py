"""Scores as a table for people, and as CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, fields
from statistics import fmean

from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.inference.precision import Arithmetic

COLUMNS = [
    *("Scene", "Model", "Scale"),
    *("PSNR", "Gain", "SSIM", "SSIM\npaper", "Worst\nview", "EPI\nPSNR", "Time\ns"),
]
TEXT_COLUMNS = 2


def rows(scores: Sequence[Score]) -> list[list[str]]:
    """Each data set's scenes, then its means, then an empty row."""
    datasets = defaultdict(list)
    for score in scores:
        datasets[score.dataset, score.scale].append(score)
    table = []
    for (dataset, _), members in datasets.items():
        table += [_row(score.scene, [score]) for score in members]
        for model in dict.fromkeys(score.model for score in members):
            table.append(_row(f"{dataset} mean", [s for s in members if s.model == model]))
        table.append([])
    return table[:-1]


def notes(scores: Sequence[Score]) -> list[str]:
    """What must be said beside the table."""
    own = dict.fromkeys(f"{score.model}: {score.note}" for score in scores if score.note)
    return [*own, *rounding_notes(scores)]


def rounding_notes(scores: Sequence[Score]) -> list[str]:
    """A line for each arithmetic whose figures another processor might not repeat."""
    rounded = defaultdict(list)
    for model, arithmetic in dict.fromkeys((score.model, score.arithmetic) for score in scores):
        if arithmetic not in (None, Arithmetic.FLOAT32):
            rounded[arithmetic].append(model)
    return [
        f"{', '.join(models)}: ran in {arithmetic}; for figures to publish, add --precision float32"
        for arithmetic, models in rounded.items()
    ]


def _row(label: str, scores: Sequence[Score]) -> list[str]:
    def mean(name: str, style: str) -> str:
        values = [getattr(score, name) for score in scores]
        return "-" if None in values else format(fmean(values), style)

    gain = fmean(score.psnr - score.bicubic_psnr for score in scores)
    return [
        *(label, scores[0].model, f"x{scores[0].scale}", mean("psnr", ".2f"), f"{gain:+.2f}"),
        *(mean("ssim", ".4f"), mean("ssim_paper", ".4f"), mean("worst_view_psnr", ".2f")),
        *(mean("epi_psnr", ".2f"), mean("seconds", ".1f")),
    ]


def as_csv(scores: Sequence[Score]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Score))
    writer.writerows(map(_inert, asdict(score).values()) for score in scores)
    return text.getvalue()


def _inert(value: object) -> object:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe leads."""
    formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if formula else value
