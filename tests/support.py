"""Data and shortcuts that the tests share."""

import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from lfsr_cli.imaging import resize
from lfsr_cli.imaging.synthetic import Layer, random_scene, render
from lfsr_cli.lightfield import quantize

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "lfsr_cli"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no ../shared beside the checkout")


@cache
def scene(grid=(5, 5), size=(40, 48), seed=0):
    """Read-only uint8 RGB views of two finely textured planes, in the standard orientation."""
    rng = np.random.default_rng(seed)
    side = 2 * max(size) + 64

    def picture():
        grain = rng.uniform(20, 235, (side // 7, side // 7, 1)) + rng.normal(
            0, 12, (side // 7,) * 2 + (3,)
        )
        return (
            cv2.resize(grain, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype("u1")
        )

    mask = cv2.circle(np.zeros((side, side), "u1"), (side // 2,) * 2, min(size) // 2, 255, -1)
    views = render([Layer(picture(), None, -0.6), Layer(picture(), mask, 0.9)], grid, size)
    views.flags.writeable = False
    return views


@cache
def drawn(seed=0, grid=(5, 5), size=(64, 64), disparity=1.5):
    """Read-only uint8 RGB views with sharp edges, as a network is scored on."""
    views = random_scene(np.random.default_rng([2026, seed]), grid, size, disparity)
    views.flags.writeable = False
    return views


@cache
def two_planes(far, near, grid=(3, 3)):
    """Read-only uint8 grey views, 96x96, of a disc before a wall, with these disparities."""
    rng = np.random.default_rng(0)
    wall, disc = (cv2.resize(rng.integers(0, 256, (48, 48), "u1"), (256, 256)) for _ in range(2))
    mask = cv2.circle(np.zeros((256, 256), "u1"), (128, 128), 64, 255, -1)
    layers = [Layer(wall[..., None], None, far), Layer(disc[..., None], mask, near)]
    views = render(layers, grid, (96, 96))
    views.flags.writeable = False
    return views


def shrunk(views, scale):
    return quantize(np.moveaxis(resize.shrink(np.moveaxis(views, -1, 2), scale), 2, -1) / 255, 255)


def save_image(path, pixels):
    """Save with OpenCV, so that reading is not tested against our own writer."""
    path.parent.mkdir(parents=True, exist_ok=True)
    order = {1: [0], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[pixels.shape[2]]
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels[..., order])[1].tobytes())
    return path


def save_views(folder, views, name=lambda r, c, i: f"view_{r:02}_{c:02}.png"):
    for index, (row, column) in enumerate(np.ndindex(views.shape[:2])):
        save_image(folder / name(row, column, index), views[row, column])
    return folder


def tiled(views):
    return np.vstack([np.hstack(list(row)) for row in views])


def lenslet(views):
    rows, columns, height, width, channels = views.shape
    image = np.empty((rows * height, columns * width, channels), views.dtype)
    for row, column in np.ndindex(rows, columns):
        image[row::rows, column::columns] = views[row, column]
    return image


def snapshot(folder):
    """Every file below a folder, hidden ones too, with its bytes."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def process(*arguments, **settings):
    """Run lfsr as a process of its own."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **settings
    )
