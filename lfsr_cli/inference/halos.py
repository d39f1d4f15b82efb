"""Finding the filter that a light field was sharpened with, so that it can be undone."""

from itertools import product
from math import ceil

import numpy as np
import torch

from lfsr_cli.imaging.exposure import Exposure, within_reach
from lfsr_cli.imaging.filters import each_view
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.lightfield import LightField
from lfsr_cli.models import halos

_WINDOWS = 3
"""In each quarter of the views."""
_SIDE = 64
_LEAST_SIDE = 48
_LEAST_ODDS = 7
"""For three of the quarters. A filter shows everywhere, and a scene's own halos seldom do."""
_LEAST_FINE_DETAIL = 0.35
"""Over the coarse. Sharpened views have more. A blur widens a scene's own halos into false ones."""


def find_sharpening(field: LightField, exposure: Exposure) -> Sharpening | None:
    """None unless the evidence is strong: undoing a filter that was not applied costs detail."""
    if min(field.height, field.width) < _LEAST_SIDE or _is_soft(field):
        return None
    reading = _read_quarters(field, exposure)
    convinced = reading.log_odds.exp() > _LEAST_ODDS
    if convinced.sum() < 3:
        return None
    amount, radius = (each[convinced].mean().item() for each in (reading.amount, reading.radius))
    return Sharpening(amount, radius)


def _is_soft(field: LightField) -> bool:
    coarse, fine = halos.details(field.central_luma())
    return bool(fine.std() <= _LEAST_FINE_DETAIL * coarse.std())


def _read_quarters(field: LightField, exposure: Exposure) -> halos.Reading:
    halves = ([slice(0, n // 2), slice(n - n // 2, n)] for n in (field.height, field.width))
    windows = np.array([_windows(field.crop(y, x)) for y, x in product(*halves)])
    features = each_view(within_reach(exposure.normal(windows)), halos.features)
    with torch.inference_mode():
        return halos.shipped_reader()(torch.from_numpy(features))


def _windows(field: LightField) -> np.ndarray:
    """The squares of the central view with most contrast. Small views are joined by neighbours."""
    height, width = min(field.height, _SIDE), min(field.width, _SIDE)
    rows, columns = field.height // height, field.width // width
    middle = np.array(field.grid) // 2
    places = sorted(np.ndindex(field.grid), key=lambda place: np.square(place - middle).sum())
    needed = places[: ceil(_WINDOWS / (rows * columns))]
    views = np.array([field.view_luma(*place) for place in needed])
    cut = views[:, : rows * height, : columns * width].reshape(-1, rows, height, columns, width)
    windows = cut.swapaxes(2, 3).reshape(-1, height, width)
    return windows[np.argsort(-windows.std((1, 2)), kind="stable")[:_WINDOWS]]
