"""The papers' table, in Markdown or LaTeX: a row for each method, a column for each data set."""

import re
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.models.catalog import Weights

_FORMATS = (".2f", ".4f")
"""For PSNR and SSIM."""
_LEGEND = (
    "Luma PSNR/SSIM, with SSIM at the papers' data range of 2. The mean is over the data sets. "
    "Multiply-adds are for one pass over 5x5 views of 32x32."
)
_LATEX_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # After a row's end, a bracket or a star would be read as its option.
    **{sign: f"{{{sign}}}" for sign in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
}

WeightsOf = Callable[[str, int], Weights | None]
"""A method's weights file, given its name and the scale."""


class _Markup(NamedTuple):
    escape: Callable[[str], str]
    bold: Callable[[str], str]
    table: Callable[[list[list[str]]], list[str]]
    """The lines of a table, from its heading and its rows."""
    remark: Callable[[str], str]


def _markdown_table(rows: list[list[str]]) -> list[str]:
    rule = [":--", *["--:"] * (len(rows[0]) - 1)]
    return [f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:])]


def _latex_text(text: str) -> str:
    escaped = text.translate(str.maketrans(_LATEX_SIGNS))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # A pair of these would join into one sign.


def _latex_table(rows: list[list[str]]) -> list[str]:
    heading, *body = (" & ".join(row) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{l{'c' * (len(rows[0]) - 1)}}}"
    return [begin, r"\hline", heading, r"\hline", *body, r"\hline", r"\end{tabular}"]


_MARKUPS = {
    "markdown": _Markup(
        escape=lambda text: re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text),
        bold=lambda text: f"**{text}**",
        table=_markdown_table,
        remark=lambda text: text,
    ),
    "latex": _Markup(
        escape=_latex_text,
        bold=lambda text: rf"\textbf{{{text}}}",
        table=_latex_table,
        remark=lambda text: f"% {text}",
    ),
}


def as_text(scores: Sequence[Score], language: str, weights_of: WeightsOf) -> str:
    """A table for each scale among `scores`, in `markdown` or `latex`, then what they show."""
    markup = _MARKUPS[language]
    tables = []
    for scale in sorted({score.scale for score in scores}):
        rows = _rows([score for score in scores if score.scale == scale], markup, weights_of)
        tables.append("\n".join(markup.table(rows)))
    return "\n\n".join([*tables, markup.remark(_LEGEND)])


def _rows(scores: Sequence[Score], markup: _Markup, weights_of: WeightsOf) -> list[list[str]]:
    """The heading and the rows, for scores of one scale."""

    def text(name: str) -> str:
        return markup.escape("".join(sign if sign.isprintable() else "?" for sign in name))

    scale = scores[0].scale
    datasets = list(dict.fromkeys(score.dataset for score in scores))
    notes = {score.model: score.note for score in scores}
    means = {method: _means(scores, method, datasets) for method in notes}
    best = [tuple(map(max, *column, column[0])) for column in zip(*means.values(), strict=True)]

    rows = [[f"Method, x{scale}", "Parameters", "Multiply-adds", *map(text, datasets), "Mean"]]
    for method, note in notes.items():
        label = text(f"{method} ({note})" if note else method)
        cells = [_cell(*pair, markup) for pair in zip(means[method], best, strict=True)]
        rows.append([label, *_size(weights_of(method, scale)), *cells])
    return rows


def _means(scores: Sequence[Score], method: str, datasets: list[str]) -> list[tuple[float, ...]]:
    """A method's PSNR and SSIM on each data set, then the means of those."""

    def mean(pairs: list[tuple[float, ...]]) -> tuple[float, ...]:
        return tuple(map(fmean, zip(*pairs, strict=True)))

    own = [score for score in scores if score.model == method]
    means = [mean([(s.psnr, s.ssim_paper) for s in own if s.dataset == name]) for name in datasets]
    return [*means, mean(means)]


def _cell(figures: Sequence[float], best: Sequence[float], markup: _Markup) -> str:
    """PSNR/SSIM. A figure that reads the same as the best is bold too."""
    shown, bests = (map(format, values, _FORMATS) for values in (figures, best))
    pairs = zip(shown, bests, strict=True)
    return "/".join(markup.bold(figure) if figure == top else figure for figure, top in pairs)


def _size(weights: Weights | None) -> tuple[str, str]:
    """The parameters and the multiply-adds, which only our own networks tell."""
    if weights is None:
        return "-", "-"
    from lfsr_cli.models.cost import multiply_adds
    from lfsr_cli.models.store import load_model

    operations = multiply_adds(load_model(weights.path))
    return f"{weights.parameters() / 1e6:.2f}M", f"{operations / 1e9:.1f}G"
