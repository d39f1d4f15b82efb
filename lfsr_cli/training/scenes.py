"""Loading a user's light fields as luma in the standard orientation, and holding some out."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from lfsr_cli.errors import TrainingError
from lfsr_cli.geometry.orientation import find_orientation, to_standard
from lfsr_cli.io import arrays, contents, images
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.io.scenes import find_split
from lfsr_cli.lightfield import central, green_or_grey, quantize
from lfsr_cli.system import atomic
from lfsr_cli.training.samples import PEAK

_LARGEST_GRID = 9
"""Only the central views are kept: a Lytro's outer ones are dark."""
_HELD_OUT_SHARE = 0.1
_LEAST_CUT = 12
"""Three quarters of a scene's width, if the last quarter is to hold one pixel at x4."""


@dataclass(frozen=True)
class Scene:
    name: str
    luma: np.ndarray
    """uint16 [rows, columns, h, w]."""


def load_scenes(paths: Sequence[Path], options: ReadOptions, least_side: int) -> list[Scene]:
    found = {}
    for root in paths:
        for path in find_split(root, options.layout, for_training=True):
            name = atomic.real(root).name if path == root else path.relative_to(root).as_posix()
            found[atomic.real(path)] = path, name
    names = dict(found.values())
    captures = options.calibration.captures(names)
    return [Scene(names[path], _load_luma(path, options, least_side)) for path in captures]


def _load_luma(path: Path, options: ReadOptions, least_side: int) -> np.ndarray:
    if arrays.is_pair(path):
        field = options.selection.apply(path, arrays.read_array(path, options.grid, truth=True))
    else:
        field = options.read(path)
    field = field.select(*central(field.grid, _LARGEST_GRID))
    if min(field.height, field.width) < least_side:
        raise TrainingError(
            f"{path}: its views are {field.width}x{field.height}, and a patch needs "
            f"{least_side}x{least_side}; leave it out, or lower `--recipe patch=N`"
        )
    return to_standard(quantize(field.luma(), PEAK), find_orientation(field.views))


def hold_out(
    scenes: list[Scene], patterns: Sequence[str], least_side: int
) -> tuple[list[Scene], list[Scene]]:
    """Split into training and validation scenes: those named, or else a tenth, evenly spread."""
    held: set[int] = set()
    for pattern in patterns:
        matches = {
            i for i, s in enumerate(scenes) if s.name == pattern or fnmatchcase(s.name, pattern)
        }
        if not matches:
            raise TrainingError(f"--hold-out {pattern} matches no scene; one is {scenes[0].name}")
        held |= matches
    if not patterns:
        count = max(1, round(len(scenes) * _HELD_OUT_SHARE))
        held = {(2 * i + 1) * len(scenes) // (2 * count) for i in range(count)}
    if len(scenes) == 1:
        return _split_one(scenes[0], least_side)
    if len(held) == len(scenes):
        raise TrainingError("--hold-out leaves no scene to train on")
    return [s for i, s in enumerate(scenes) if i not in held], [scenes[i] for i in sorted(held)]


def _split_one(scene: Scene, least_side: int) -> tuple[list[Scene], list[Scene]]:
    cut = scene.luma.shape[3] * 3 // 4
    if cut < max(least_side, _LEAST_CUT):
        raise TrainingError(f"{scene.name}: too narrow to both train and validate on; add a scene")
    return (
        [Scene(f"{scene.name} (left three quarters)", scene.luma[..., :cut])],
        [Scene(f"{scene.name} (right quarter)", scene.luma[..., cut:])],
    )


def load_photos(path: Path) -> list[np.ndarray]:
    """A folder's images as uint8 grey, to texture rendered scenes."""
    headers = [images.read_header(image) for image in contents.images_in(path)]
    if not headers:
        raise TrainingError(f"{path}: no images here to use as textures")
    return [quantize(green_or_grey(images.read_pixels(h)) / h.peak, 255) for h in headers]
