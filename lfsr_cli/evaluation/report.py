"""One self-contained HTML page of scores and pictures."""

import base64
import io
from collections.abc import Sequence
from html import escape

import cv2
import numpy as np
from PIL import Image

from lfsr_cli.evaluation import table
from lfsr_cli.evaluation.scoring import Score
from lfsr_cli.imaging.color import luma_to_grey
from lfsr_cli.lightfield import quantize

_CROP = 96
_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; margin: 2rem; color: #222; background: #fff }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: right }
.scores :is(th, td):nth-child(-n+2) { text-align: left }
.scores th { border-bottom: 1px solid #888 }
.panels { display: flex; flex-wrap: wrap; gap: 1.2rem }
figure { margin: 0; width: 288px; overflow-wrap: anywhere }
figcaption { font-weight: 600 }
img { display: block; width: 288px; margin: 4px 0; image-rendering: pixelated }
.heat { width: 100%; table-layout: fixed; font-size: 11px }
.heat td { padding: 4px 0; text-align: center; overflow: hidden }
"""
_LEGEND = (
    "Each panel shows luma: the central view's crop that bicubic gets most wrong, the epipolar "
    "strips through its middle along the central row and column of views, and the PSNR of each "
    "view, from that panel's lowest (orange) to its highest (blue)."
)


def page(scores: Sequence[Score], sections: Sequence[str]) -> str:
    """The table of `scores`, then each scene's `Section.html`."""
    head = "".join(f"<th>{escape(column)}</th>" for column in table.COLUMNS)
    body = "\n".join(
        "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row or [""]) + "</tr>"
        for row in table.rows(scores)
    )
    remarks = "".join(f"<p>{escape(text)}</p>\n" for text in [*table.notes(scores), _LEGEND])
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><title>lfsr eval</title>'
        f"<style>{_STYLE}</style></head><body><h1>lfsr eval</h1>\n"
        f'<table class="scores"><tr>{head}</tr>\n{body}</table>\n{remarks}'
        + "\n".join(sections)
        + "</body></html>\n"
    )


class Section:
    """One scene's pictures. It keeps only small crops, so that a data set of any size fits."""

    def __init__(self) -> None:
        self._title = self._truth_panel = ""
        self._panels: list[str] = []
        self._region = (slice(None), slice(None))

    def add(self, score: Score, result: np.ndarray, truth: np.ndarray) -> None:
        """Add one method's panel. Bicubic's comes first, and chooses the crop."""
        if not self._panels:
            self._region = _hardest_region(result, truth)
            self._title = escape(f"{score.dataset} / {score.scene}, x{score.scale}")
            self._truth_panel = self._panel("truth", truth, "")
        caption = f"{score.model}: {score.psnr:.2f} dB"
        self._panels.append(self._panel(caption, result, _heat_map(np.array(score.view_psnr))))

    def html(self) -> str:
        panels = "\n".join([*self._panels, self._truth_panel])
        return f'<h2>{self._title}</h2><div class="panels">\n{panels}</div>'

    def _panel(self, caption: str, luma: np.ndarray, heat_map: str) -> str:
        crop = luma[:, :, *self._region]
        row, column, y, x = (n // 2 for n in crop.shape)
        pictures = (
            _picture(crop[row, column], "crop"),
            _picture(crop[row, :, y].repeat(2, 0), "horizontal epipolar strip"),
            _picture(crop[:, column, :, x].repeat(2, 0), "vertical epipolar strip"),
        )
        body = "".join([*pictures, heat_map])
        return f"<figure><figcaption>{escape(caption)}</figcaption>{body}</figure>"


def _hardest_region(bicubic: np.ndarray, truth: np.ndarray) -> tuple[slice, slice]:
    centre = truth.shape[0] // 2, truth.shape[1] // 2
    error = np.square(bicubic[centre] - truth[centre])
    side = min(_CROP, *error.shape)
    sums = cv2.blur(error, (side, side), anchor=(0, 0))[
        : len(error) - side + 1, : error.shape[1] - side + 1
    ]
    top, left = np.unravel_index(sums.argmax(), sums.shape)
    return slice(top, top + side), slice(left, left + side)


def _picture(luma: np.ndarray, description: str) -> str:
    encoded = io.BytesIO()
    Image.fromarray(quantize(luma_to_grey(luma), 255)).save(encoded, "PNG")
    data = base64.b64encode(encoded.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/png;base64,{data}">'


def _heat_map(psnr: np.ndarray) -> str:
    def cell(value: float) -> str:
        share = (value - psnr.min()) / max(np.ptp(psnr), 0.1)
        colour = ",".join(
            str(round(a + (b - a) * share)) for a, b in ((253, 120), (184, 180), (99, 235))
        )
        return f'<td title="{value:.2f}" style="background:rgb({colour})">{value:.2f}</td>'

    rows = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in psnr)
    return f'<table class="heat">{rows}</table>'
