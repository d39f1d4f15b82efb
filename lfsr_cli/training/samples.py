"""Training patches. A batch depends on the seed, the step and the process alone, so runs resume."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.imaging.color import grey_to_luma, inverted, luma_to_grey
from lfsr_cli.imaging.degrade import Rig, Rng, windows
from lfsr_cli.imaging.exposure import Exposure, within_reach
from lfsr_cli.imaging.filters import each_view
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.imaging.resize import REACH
from lfsr_cli.imaging.synthetic import random_scene
from lfsr_cli.training import faults
from lfsr_cli.training.recipe import Recipe

PEAK = 65535
"""Scenes are held as uint16 studio luma [rows, columns, h, w], with this for 1."""

_OTHER_GRIDS = [
    *((1, 2), (1, 5), (1, 9), (2, 2), (2, 4), (3, 3)),
    *((3, 7), (3, 9), (7, 7), (7, 7), (9, 9)),
]
_RENDERED_GRID = (9, 9)
_POOL = 48
"""Rendered scenes in use at a time."""
LANES = 8
"""Steps take turns among this many parts of the pool, so no two workers render one scene."""
_PATCHES_PER_RENDER = 16
"""Rendering is slow beside cropping, so a scene yields about this many patches."""
_ZOOM = (1.25, 2)
"""Zooming out gives finer detail than the scenes have. By less than this, it would only blur."""
_ZOOM_PAST_ZIPPER = (1.6, 2.1)
"""A scene that was decoded from lenslets is a clean truth only once its zipper is averaged away."""
_LATTICE_MISSED = 0.04
"""The share of hexagonal patches that come without their maps, as a small input does."""
_PHASE_ERROR = 0.015
"""How far off, in cycles, a lattice that is found typically is."""
_STRETCHED = 0.08
"""The share of patches that are exposed as if they were the whole picture, noise and all."""

Grid = tuple[int, int]


class Batch(NamedTuple):
    small: np.ndarray
    """Float32 luma [batch, rows, columns, h, w]."""
    truth: np.ndarray
    lattice: np.ndarray
    """Each patch's maps [batch, 2, h, w], which are zero without a lattice."""


@dataclass(frozen=True)
class _Source:
    """A light field that patches are cut from."""

    luma: np.ndarray
    exposure: Exposure = Exposure()  # noqa: RUF009 (it is frozen)
    has_zipper: bool = False


class _Crop(NamedTuple):
    """A square window in each of some views."""

    views: np.ndarray
    corners: np.ndarray
    size: int
    exposure: Exposure

    def detail(self, side: int, scale: int) -> float:
        """The power that the central view of its patch loses by shrinking. It is never zero."""
        top, left = _middle(self.corners)
        view = _fitted(_middle(self.views)[top : top + self.size, left : left + self.size], side)
        small = cv2.resize(view, (side // scale,) * 2, interpolation=cv2.INTER_AREA)
        restored = cv2.resize(small, (side, side), interpolation=cv2.INTER_CUBIC)
        lost = view.astype(np.float32) - restored
        inner = slice(REACH * scale, -REACH * scale)
        return float(np.square(lost[inner, inner]).mean()) + 1

    def luma(self, side: int) -> np.ndarray:
        """Float32 [rows, columns, side, side], at its scene's normal exposure."""
        cut = windows(self.views, self.corners, self.size, self.size)
        views = each_view(cut, lambda view: _fitted(view, side))
        return self.exposure.normal(views / np.float32(PEAK))


def _fitted(view: np.ndarray, side: int) -> np.ndarray:
    """A square view, shrunk to `side`. One with no room for a patch's border gets a mirrored one.

    That is how the papers shrink their ready-cut patches.
    """
    if (lack := side - len(view)) > 0:
        return np.pad(view, (lack // 2, lack - lack // 2), mode="symmetric")
    return cv2.resize(view, (side, side), interpolation=cv2.INTER_AREA)


def central_view(luma: np.ndarray) -> np.ndarray:
    """A scene's central view, as float32."""
    return _middle(luma) / np.float32(PEAK)


def _middle(grid: np.ndarray) -> np.ndarray:
    """What an array [rows, columns, ...] holds for the central view."""
    return grid[len(grid) // 2, grid.shape[1] // 2]


def crop_side(recipe: Recipe, scale: int) -> int:
    """The side of the truth that one patch is made from."""
    return (recipe.patch + 2 * REACH) * scale


class Sampler:
    """With `exposure`, each scene is brought to a normal range, as the network's input will be."""

    def __init__(
        self,
        scenes: Sequence[np.ndarray],
        photos: Sequence[np.ndarray],
        recipe: Recipe,
        scale: int,
        seed: int,
        any_grid: bool,
        exposure: bool = False,
    ) -> None:
        self.recipe, self.scale, self.seed = recipe, scale, seed
        self.any_grid, self.exposure = any_grid, exposure
        self.side = crop_side(recipe, scale)
        self.scenes, self.photos = [], [*photos]
        for luma in scenes:
            centre = central_view(luma)
            has_zipper = bool(recipe.hexagonal and find_lattice(luma[..., None]))
            source = _Source(luma, Exposure.of(centre) if exposure else Exposure(), has_zipper)
            self.scenes.append(source)
            if not has_zipper:
                grey = luma_to_grey(source.exposure.normal(centre))
                self.photos.append((grey * 255).clip(0, 255).astype(np.uint8))
        self._rendered = lru_cache(_POOL + 2 * LANES)(self._render)
        self._fitting = lru_cache(self._scenes_with)

    def batch(self, step: int, rank: int = 0) -> Batch:
        rng = np.random.default_rng([self.seed, rank, step])
        # Drawn from a scene, so that one with fewer than 5x5 views is trained on too.
        rows, columns = self.scenes[int(rng.integers(len(self.scenes)))].luma.shape[:2]
        grid = min(rows, 5), min(columns, 5)
        if self.any_grid and rng.random() < self.recipe.other_grids:
            grid = _OTHER_GRIDS[rng.integers(len(_OTHER_GRIDS))]
        count = max(1, round(self.recipe.batch * 25 / max(grid[0] * grid[1], 6)))
        transposed = rng.random() < 0.5
        patches = []
        for _ in range(count):
            truth = self._truth(rng, grid, step, rank)
            patches.append(self._patch(rng, truth.transpose(1, 0, 3, 2) if transposed else truth))
        return Batch(*(np.ascontiguousarray(np.stack(part)) for part in zip(*patches, strict=True)))

    def _truth(self, rng: Rng, grid: Grid, step: int, rank: int) -> np.ndarray:
        """A crop, varied in the ways that keep it a light field."""
        truth = self._by_detail(rng, self._crops(rng, grid, step, rank)).luma(self.side)
        # Flipping a view axis without its pixel axis would make a mirrored light field.
        # Reversing both view axes keeps the standard orientation.
        for axes in ((0, 2), (1, 3), (0, 1)):
            if rng.random() < 0.5:
                truth = np.flip(truth, axes)
        if rng.random() < self.recipe.varied:
            truth = inverted(truth)
        if rng.random() < self.recipe.varied:
            gamma = 2 ** rng.uniform(-0.6, 0.6)
            truth = grey_to_luma(luma_to_grey(truth).clip(0, 1) ** gamma)
        return truth

    def _by_detail(self, rng: Rng, crops: list[_Crop]) -> _Crop:
        """Any of the crops, each as likely as its share of their detail.

        A scene's PSNR is set by the few regions that hold most of its squared error.
        """
        if len(crops) == 1:
            return crops[0]
        details = np.array([crop.detail(self.side, self.scale) for crop in crops])
        return crops[rng.choice(len(crops), p=details / details.sum())]

    def _patch(self, rng: Rng, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One item of a batch. The border that shrinking had to mirror is cut off."""
        degradation = faults.draw_degradation(rng, self.recipe, self.scale)
        small, truth = degradation.apply(truth, self.scale, rng)
        if self.exposure and rng.random() < _STRETCHED:
            own = Exposure.of(small)
            small, truth = within_reach(own.normal(small)), own.normal(truth)
        maps = np.zeros((2, *small.shape[2:]), np.float32)
        if degradation.lattice and rng.random() > _LATTICE_MISSED:
            found = Lattice(degradation.lattice.phase + rng.normal(0, _PHASE_ERROR))
            maps = found.maps(*small.shape[2:])
        inner = np.s_[..., REACH:-REACH, REACH:-REACH]
        edge = REACH * self.scale
        return small[inner], truth[..., edge:-edge, edge:-edge], maps[inner]

    def _crops(self, rng: Rng, grid: Grid, step: int, rank: int) -> list[_Crop]:
        """Candidates for one patch, all from one scene."""
        recipe = self.recipe
        fitting = self._fitting(grid)
        rendered = not fitting or rng.random() < recipe.synthetic
        source = self._in_pool(rng, step, rank) if rendered else fitting[rng.integers(len(fitting))]
        zoom = 1.0
        if source.has_zipper:
            zoom = rng.uniform(*_ZOOM_PAST_ZIPPER)
        elif not rendered and rng.random() < recipe.varied / 2:
            zoom = rng.uniform(*_ZOOM)
        rig = Rig()
        if rng.random() < recipe.moved:
            rig = faults.draw_rig(rng, self.scale)
        elif not rendered and rng.random() < recipe.varied:
            rig = faults.draw_refocus(rng, self.scale)
        side = min(round(self.side * zoom), *source.luma.shape[2:])
        return [_crop(rng, source, grid, side, rig) for _ in range(recipe.candidates)]

    def _in_pool(self, rng: Rng, step: int, rank: int) -> _Source:
        """One of the rendered scenes that are in use at this step."""
        oldest = int(step * self.recipe.batch * self.recipe.synthetic / _PATCHES_PER_RENDER / LANES)
        in_lane = oldest + int(rng.integers(_POOL // LANES))
        return self._rendered(in_lane * LANES + step % LANES, rank)

    def _scenes_with(self, grid: Grid) -> list[_Source]:
        return [s for s in self.scenes if np.greater_equal(s.luma.shape[:2], grid).all()]

    def _render(self, index: int, rank: int) -> _Source:
        rng = np.random.default_rng([self.seed, rank, index, 1])
        disparity = rng.choice([0, 0.4, 1.2, 2.2, 4, 8], p=[0.03, 0.12, 0.35, 0.32, 0.12, 0.06])
        size = (self.side + 48, self.side + 48)
        grey = random_scene(rng, _RENDERED_GRID, size, disparity, 1, self.photos)[..., 0]
        return _Source(np.rint(grey_to_luma(grey / np.float32(255)) * PEAK).astype(np.uint16))


def _crop(rng: Rng, source: _Source, grid: Grid, side: int, rig: Rig) -> _Crop:
    """Random views and a random window, which `rig` moves from view to view if there is room."""
    offsets = rig.offsets(grid, rng)
    offsets -= offsets.min((0, 1))
    room = np.array(source.luma.shape[2:]) - side
    if (offsets > room).any():
        offsets[:] = 0
    corner = rng.integers(room - offsets.max((0, 1)) + 1)
    row, column = rng.integers(np.array(source.luma.shape[:2]) - grid + 1)
    views = source.luma[row : row + grid[0], column : column + grid[1]]
    return _Crop(views, corner + offsets, side, source.exposure)
