"""Finding the filter that a light field was sharpened with, so that it can be undone."""

from math import ceil

import numpy as np
import torch

from lfsr_cli.imaging.exposure import Exposure, within_reach
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.lightfield import LightField
from lfsr_cli.models import halos

_WINDOWS = 12
_SIDE = 64
_LEAST_SIDE = 32
_LEAST_ODDS = 15
"""Undoing a filter that was never applied costs detail, so the evidence must be strong."""


def find_sharpening(field: LightField, exposure: Exposure) -> Sharpening | None:
    if min(field.height, field.width) < _LEAST_SIDE:
        return None
    windows = within_reach(exposure.normal(_windows(field)))
    features = np.array([halos.features(window) for window in windows])
    with torch.inference_mode():
        reading = halos.shipped_reader()(torch.from_numpy(features)[None])
    if reading.log_odds.exp() < _LEAST_ODDS:
        return None
    return Sharpening(reading.amount.item(), reading.radius.item())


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
