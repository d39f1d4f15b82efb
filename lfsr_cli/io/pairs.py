"""BasicLFSR's and DPT's prepared pairs: a small light field and its truth, each as tiled luma."""

from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.choices import Layout
from lfsr_cli.errors import InputError
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import YCBCR_TO_RGB
from lfsr_cli.io import limits, mosaic
from lfsr_cli.io.detect import mosaics
from lfsr_cli.io.formats.common.array import Variable, Variables
from lfsr_cli.lightfield import LightField, Storage

_HALVES = (("Lr_SAI_y", "Hr_SAI_y"), ("data", "label"))
"""The names of the small half and of the truth."""
_CHROMA = "Sr_SAI_cbcr"
"""The small half's chroma, which BasicLFSR has enlarged with bicubic."""
_USUAL_GRID = (5, 5)
_STORAGE = Storage(Layout.ARRAY, "h5")


def is_among(variables: Variables) -> bool:
    return _halves(variables) is not None


def _halves(variables: Variables) -> tuple[Variable, Variable] | None:
    for small, truth in _HALVES:
        if small in variables and truth in variables and len(variables[small].shape) < 3:
            return variables[small], variables[truth]
    return None


def read_half(
    path: Path, variables: Variables, grid: tuple[int, int] | None, truth: bool
) -> LightField:
    """The `truth` as luma, or the small half: in colour if the file has its chroma."""
    halves = _halves(variables)
    assert halves is not None
    half = halves[truth]
    if len(half.shape) != 2 or half.dtype.kind != "f":
        raise InputError(f"{path}: a prepared pair holds two 2-D arrays of floats; this does not")
    image = _load(path, half)[..., None]
    grid = grid or mosaics.square_of_tiles(image) or _USUAL_GRID
    luma = mosaic.split(path, image, Layout.TILED, grid)
    if not truth and _CHROMA in variables:
        chroma = _load(path, variables[_CHROMA])
        scale = len(chroma) // len(image)
        if chroma.shape != (scale * image.shape[0], scale * image.shape[1], 2):
            raise InputError(f"{path}: {_CHROMA} does not fit its luma; make the file again")
        if chroma.any():
            views = _in_colour(luma, mosaic.split(path, chroma, Layout.TILED, grid), scale)
            return LightField(views, storage=_STORAGE)
    return LightField(luma, is_luma=True, storage=_STORAGE)


def _load(path: Path, variable: Variable) -> np.ndarray:
    """An image as float32 [height, width, ...]. The files hold it in MATLAB's order."""
    limits.check_image(path, *variable.shape[-2:][::-1])
    limits.check_memory(path, 2 * int(np.prod(variable.shape)) * variable.dtype.itemsize)
    return np.ascontiguousarray(variable.load().T, np.float32)


def _in_colour(luma: np.ndarray, large_chroma: np.ndarray, scale: int) -> np.ndarray:
    """RGB views with exactly this luma, and the chroma that enlarges to `large_chroma`."""
    down, across = (_undo_bicubic(length, scale) for length in luma.shape[2:4])
    views = np.empty((*luma.shape[:4], 3), np.float32)
    for place in np.ndindex(luma.shape[:2]):
        chroma = down @ np.moveaxis(large_chroma[place], -1, 0).copy() @ across.T
        views[place] = cv2.transform(np.dstack([luma[place], *chroma]), YCBCR_TO_RGB)
    return views


def _undo_bicubic(length: int, scale: int) -> np.ndarray:
    """The matrix [length, length * scale] that undoes an enlargement. Shrinking would blur."""
    enlarging = resize.enlarge(np.eye(length)[:, None], scale)[:, 0]
    return np.linalg.solve(enlarging @ enlarging.T, enlarging)
