"""One self-contained HTML page on which to move the viewpoint and the focus."""

import base64
import html
import io
import json
from collections.abc import Sequence
from importlib.resources import files
from itertools import count
from math import prod
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from lfsr_cli.lightfield import quantize
from lfsr_cli.rendering import autofocus
from lfsr_cli.rendering.cameras import Cameras, Place, places
from lfsr_cli.rendering.flow import DisparityMaps
from lfsr_cli.rendering.panels import Panel, sharpest
from lfsr_cli.system.threads import in_threads

MOST_VIEWS = 100
"""Of a larger grid, the page has every second or third row and column."""
USUAL_PIXELS = 1 << 25
"""The pixels in all of a panel's views that a phone handles with ease."""

_USUAL_BYTES = 10_500_000
"""The JPEG data for up to `USUAL_PIXELS`. In base64, with the rest, that is under 15 MB."""
_QUALITIES = (92, 85, 75, 60, 40, 20, 5)
_MAP_SIDE = 512


def make_page(panels: Sequence[Panel]) -> str:
    """The page's HTML. With two panels, the first lies left of a divider."""
    cameras = sharpest(panels).cameras
    step, chosen = _thinned(cameras)
    row, column = cameras.centre
    scene = {
        "captions": [panel.caption for panel in panels],
        "places": [{"x": (c - column) // step, "y": (r - row) // step} for r, c in chosen],
        "focus": autofocus.subject_disparity(cameras) * step,
        "map": _disparity_map(cameras, step),
        "toInput": panels[-1].pixel / step,
        "views": _compressed(panels, chosen),
    }
    parts = files(__package__) / "viewer"
    return Template((parts / "page.html").read_text("utf-8")).substitute(
        title=html.escape(panels[-1].caption),
        style=(parts / "page.css").read_text("utf-8"),
        script=(parts / "page.js").read_text("utf-8"),
        # Without a "<", no file name can end the script element that holds this.
        scene=json.dumps(scene).replace("<", "\\u003c"),
    )


def _thinned(cameras: Cameras) -> tuple[int, list[Place]]:
    """The step between the rows and columns that the page gets, and their lit views."""
    lit = places(cameras.lit)
    for step in count(1):
        chosen = [place for place in lit if not (np.subtract(place, cameras.centre) % step).any()]
        if len(chosen) <= MOST_VIEWS:
            break
    return step, chosen


def _disparity_map(cameras: Cameras, step: int) -> dict[str, Any]:
    """What a click focuses on: a byte a pixel, from the least disparity to the most."""
    disparities = DisparityMaps(cameras, _MAP_SIDE).of(cameras.centre) * step
    least, most = map(float, np.percentile(disparities, [0.1, 99.9]))
    most = max(most, least + 0.1)
    levels = quantize((disparities - least) / (most - least), 255)
    height, width = levels.shape
    encoded = base64.b64encode(levels.tobytes()).decode()
    return {"width": width, "height": height, "least": least, "most": most, "levels": encoded}


def _compressed(panels: Sequence[Panel], chosen: list[Place]) -> list[list[str]]:
    """Each panel's views as data addresses, at the best quality that keeps the page small."""
    pixels = len(chosen) * prod(panels[0].views.shape[2:4])
    allowed = _USUAL_BYTES * max(pixels / USUAL_PIXELS, 1)
    for quality in _QUALITIES:
        jpegs = [_jpegs(panel, chosen, quality) for panel in panels]
        if sum(len(jpeg) for views in jpegs for jpeg in views) <= allowed:
            break
    prefix = "data:image/jpeg;base64,"
    return [[prefix + base64.b64encode(jpeg).decode() for jpeg in views] for views in jpegs]


def _jpegs(panel: Panel, chosen: list[Place], quality: int) -> list[bytes]:
    subsampling = "4:4:4" if quality >= 85 else "4:2:0"

    def encode(place: Place) -> bytes:
        data = io.BytesIO()
        picture = Image.fromarray(panel.evenly_lit(place))
        picture.save(data, "JPEG", quality=quality, subsampling=subsampling)
        return data.getvalue()

    return in_threads(encode, chosen)
