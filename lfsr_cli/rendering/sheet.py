"""The contact sheet: the central view, its epipolar strips, and all the views."""

from collections.abc import Sequence

import cv2
import numpy as np

from lfsr_cli.rendering.layout import GAP, captioned, joined
from lfsr_cli.rendering.panels import Panel

_STRIP = 45
_THUMBNAIL_GAP = 2


def contact_sheet(panels: Sequence[Panel]) -> np.ndarray:
    """Each panel's sheet under its caption, as one uint8 RGB picture."""
    return captioned([panel.caption for panel in panels], [_sheet(panel) for panel in panels])


def _sheet(panel: Panel) -> np.ndarray:
    views, (row, column), (width, height) = panel.views, panel.cameras.centre, panel.size
    # Pixels are magnified as squares, so that the sheet adds no detail of its own.
    squares = cv2.INTER_NEAREST
    central = panel.magnified(views[row, column], squares)
    across = cv2.resize(views[row, :, views.shape[2] // 2], (width, _STRIP), interpolation=squares)
    down = views[:, column, :, views.shape[3] // 2].swapaxes(0, 1)
    down = cv2.resize(down, (_STRIP, height), interpolation=squares)
    return joined([joined([central, down], 1), across, _thumbnails(panel)], 0)


def _thumbnails(panel: Panel) -> np.ndarray:
    count = max(panel.views.shape[:2])
    size = [max((side + GAP + _STRIP) // count - _THUMBNAIL_GAP, 1) for side in panel.size]
    lines = [
        [cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in line]
        for line in panel.views
    ]
    return joined([joined(line, 1, _THUMBNAIL_GAP) for line in lines], 0, _THUMBNAIL_GAP)
