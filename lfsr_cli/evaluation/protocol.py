"""The published protocol: which pixels are scored, and how the small input is made."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.imaging.degrade import Degradation, Rig
from lfsr_cli.io import arrays
from lfsr_cli.lightfield import LightField, central

VIEWS = 5
MULTIPLE = 4
"""The truth is cropped to multiples of this, at x2 too."""
_SEED = 0


def crop_truth(field: LightField, views: int | None = None) -> LightField:
    """The central views, cropped at the bottom and right."""
    height, width = (n // MULTIPLE * MULTIPLE for n in (field.height, field.width))
    if not height or not width:
        raise InputError(f"views of {field.width}x{field.height} pixels are too small to shrink")
    return field.select(*central(field.grid, views or VIEWS)).crop(slice(height), slice(width))


@dataclass(frozen=True)
class Case:
    """One scene's input and truth, as float32 luma [rows, columns, h, w]."""

    small: np.ndarray
    truth: np.ndarray

    @property
    def scale(self) -> int:
        return int(self.truth.shape[2] // self.small.shape[2])


def shrunk_case(
    truth: LightField, scale: int, degradation: Degradation, orientation: str | None
) -> Case:
    """The input that `degradation` makes of a cropped truth. Its views keep their stored order."""
    if degradation.rig != Rig():
        rig = _in_stored_order(degradation.rig, orientation or find_orientation(truth.views))
        degradation = replace(degradation, rig=rig)
    return Case(*degradation.apply(truth.luma(), scale, np.random.default_rng(_SEED)))


def _in_stored_order(rig: Rig, orientation: str) -> Rig:
    """A rig is described for a standard grid. On another, it would add a parallax of no depth."""
    steps = np.empty((2, 2, 2))
    standard = to_standard(steps, orientation)
    standard[:] = np.moveaxis(np.indices((2, 2)), 0, -1) @ np.array([rig.per_row, rig.per_column])
    per_row, per_column = steps[1, 0] - steps[0, 0], steps[0, 1] - steps[0, 0]
    return replace(rig, per_row=tuple(per_row), per_column=tuple(per_column))


def prepared_case(path: Path, grid: tuple[int, int] | None, views: int | None) -> Case:
    """A BasicLFSR or DPT pair, as it is."""
    truth = arrays.read_array(path, grid, truth=True)
    small = arrays.read_array(path, truth.grid)
    if (truth.height / small.height, truth.width / small.width) not in ((2, 2), (4, 4)):
        raise InputError(
            f"{path}: its truth is {truth.width}x{truth.height} and its input "
            f"{small.width}x{small.height}, which is neither x2 nor x4"
        )
    places = central(truth.grid, views or max(truth.grid))
    return Case(small.select(*places).luma(), truth.select(*places).luma())
