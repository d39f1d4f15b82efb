"""Training patches. A batch depends on the seed, the step and the process alone, so runs resume."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from lfsr_cli.imaging.color import BLACK, SPAN, grey_to_luma, luma_to_grey
from lfsr_cli.imaging.degrade import Degradation, each_view
from lfsr_cli.imaging.resize import REACH
from lfsr_cli.imaging.synthetic import Rng, random_scene
from lfsr_cli.training.recipe import Recipe

PEAK = 65535
"""Scenes are held as uint16 studio luma [rows, columns, h, w], with this for 1."""

_OTHER_GRIDS = [
    (2, 2),
    (3, 3),
    (1, 9),
    (1, 5),
    (1, 2),
    (2, 4),
    (3, 7),
    (3, 9),
    (7, 7),
    (7, 7),
    (9, 9),
]
_RENDERED_GRID = (9, 9)
_POOL = 48
"""Rendered scenes in use at a time."""
_PATCHES_PER_RENDER = 16
"""Rendering is slow beside cropping, so a scene yields about this many patches."""
_ZOOM = (1.25, 2)
"""Zooming out gives finer detail than the scenes have. By less than this, it would only blur."""

Crop = list[list[np.ndarray]]
"""Rows of views."""


def crop_side(recipe: Recipe, scale: int) -> int:
    """The side of the truth that one patch is made from."""
    return (recipe.patch + 2 * REACH) * scale


class Sampler:
    def __init__(
        self,
        scenes: Sequence[np.ndarray],
        photos: Sequence[np.ndarray],
        recipe: Recipe,
        scale: int,
        seed: int,
        any_grid: bool,
    ) -> None:
        self.scenes, self.recipe, self.scale, self.seed = scenes, recipe, scale, seed
        self.any_grid = any_grid
        self.side = crop_side(recipe, scale)
        centres = (scene[len(scene) // 2, scene.shape[1] // 2] / PEAK for scene in scenes)
        greys = ((luma_to_grey(centre) * 255).clip(0, 255).astype(np.uint8) for centre in centres)
        self.photos = [*photos, *greys]
        self._rendered = lru_cache(_POOL + 8)(self._render)

    def batch(self, step: int, rank: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Small and true luma, each float32 [batch, rows, columns, h, w]."""
        rng = np.random.default_rng([self.seed, rank, step])
        # Drawn from a scene, so that one with fewer than 5x5 views is trained on too.
        rows, columns = self.scenes[int(rng.integers(len(self.scenes)))].shape[:2]
        grid = min(rows, 5), min(columns, 5)
        if self.any_grid and rng.random() < self.recipe.other_grids:
            grid = _OTHER_GRIDS[rng.integers(len(_OTHER_GRIDS))]
        count = max(1, round(self.recipe.batch * 25 / max(grid[0] * grid[1], 6)))
        pairs = [self._pair(rng, grid, step, rank) for _ in range(count)]
        small, truth = (np.stack(side) for side in zip(*pairs, strict=True))
        if rng.random() < 0.5:
            small, truth = small.transpose(0, 2, 1, 4, 3), truth.transpose(0, 2, 1, 4, 3)
        return np.ascontiguousarray(small), np.ascontiguousarray(truth)

    def _pair(
        self, rng: Rng, grid: tuple[int, int], step: int, rank: int
    ) -> tuple[np.ndarray, np.ndarray]:
        crops = self._crops(rng, grid, step, rank)
        truth = _resized(max(crops, key=_texture), self.side) / np.float32(PEAK)
        # Flipping a view axis without its pixel axis would make a mirrored light field.
        # Reversing both view axes keeps the standard orientation.
        for axes in ((0, 2), (1, 3), (0, 1)):
            if rng.random() < 0.5:
                truth = np.flip(truth, axes)
        if rng.random() < self.recipe.varied:
            truth = (2 * BLACK + SPAN) - truth
        if rng.random() < self.recipe.varied:
            truth = grey_to_luma(luma_to_grey(truth).clip(0, 1) ** (2 ** rng.uniform(-0.6, 0.6)))
        small, truth = self._degradation(rng).apply(truth, self.scale, rng)
        edge = REACH * self.scale
        return small[..., REACH:-REACH, REACH:-REACH], truth[..., edge:-edge, edge:-edge]

    def _crops(self, rng: Rng, grid: tuple[int, int], step: int, rank: int) -> list[Crop]:
        fitting = [s for s in self.scenes if s.shape[0] >= grid[0] and s.shape[1] >= grid[1]]
        rendered = not fitting or rng.random() < self.recipe.synthetic
        oldest = int(step * self.recipe.batch * self.recipe.synthetic / _PATCHES_PER_RENDER)
        zoomed = not rendered and rng.random() < self.recipe.varied / 2
        side = round(self.side * rng.uniform(*_ZOOM)) if zoomed else self.side
        crops = []
        for _ in range(self.recipe.candidates):
            if rendered:
                scene = self._rendered(oldest + int(rng.integers(_POOL)), rank)
            else:
                scene = fitting[rng.integers(len(fitting))]
            refocus = not rendered and rng.random() < self.recipe.varied
            shear = int(rng.choice([-1, 1])) if refocus else 0
            crops.append(_crop(rng, scene, grid, min(side, *scene.shape[2:]), shear))
        return crops

    def _render(self, index: int, rank: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, rank, index, 1])
        disparity = rng.choice([0, 0.4, 1.2, 2.2, 4, 8], p=[0.03, 0.12, 0.35, 0.32, 0.12, 0.06])
        size = (self.side + 48, self.side + 48)
        grey = random_scene(rng, _RENDERED_GRID, size, disparity, 1, self.photos)[..., 0]
        return np.rint(grey_to_luma(grey / np.float32(255)) * PEAK).astype(np.uint16)

    def _degradation(self, rng: Rng) -> Degradation:
        chosen = Degradation()
        if rng.random() < self.recipe.varied:
            chosen = replace(
                chosen,
                dark=rng.uniform(0.1, 1) if rng.random() < 0.25 else 1.0,
                flat=rng.uniform(0.15, 1) if rng.random() < 0.15 else 1.0,
                uneven=rng.uniform(0, 0.5) if rng.random() < 0.2 else 0.0,
                rounded=rng.random() < 0.4,
            )
        if rng.random() < self.recipe.degraded:
            faults: list[dict[str, object]] = [
                {"kernel": "aliased"},
                {"kernel": "aliased"},
                {"kernel": str(rng.choice(["box", "box", "bilinear"]))},
                {"blur": rng.uniform(0.3, 0.8)},
                {"noise": rng.uniform(0.5, 9)},
                # With blocks at a fixed place, the network finds them from the patch's edge.
                {"jpeg": int(rng.integers(60, 96)), "jpeg_offset": tuple(rng.integers(8, size=2))},
            ]
            chosen = replace(chosen, rounded=rng.random() < 0.6)
            for index in rng.choice(len(faults), 1 if rng.random() < 0.7 else 2, replace=False):
                chosen = replace(chosen, **faults[index])
        return chosen


def _crop(rng: Rng, scene: np.ndarray, grid: tuple[int, int], side: int, shear: int) -> Crop:
    """A random crop that moves by `shear` pixels a view, which refocuses the scene."""
    room = np.array(scene.shape[2:]) - side
    if (room < 2 * max(grid)).any():
        shear = 0
    slack = abs(shear) * max(grid)
    top, left = rng.integers(slack, room - slack + 1)
    row, column = rng.integers(np.array(scene.shape[:2]) - grid + 1)
    return [
        [
            scene[row + u, column + v, top + u * shear :, left + v * shear :][:side, :side]
            for v in range(grid[1])
        ]
        for u in range(grid[0])
    ]


def _resized(crop: Crop, side: int) -> np.ndarray:
    return each_view(crop, lambda v: cv2.resize(v, (side, side), interpolation=cv2.INTER_AREA))


def _texture(crop: Crop) -> float:
    view = crop[len(crop) // 2][len(crop[0]) // 2].astype(np.float32)
    return float(np.abs(np.diff(view, axis=0)).mean() + np.abs(np.diff(view, axis=1)).mean())
