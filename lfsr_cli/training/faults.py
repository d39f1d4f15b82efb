"""Drawing what is wrong with each training patch, in the shares that the recipe gives."""

from dataclasses import replace
from typing import Any

import numpy as np

from lfsr_cli.imaging.degrade import Degradation, Rig, Rng
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.training.recipe import Recipe


def draw_rig(rng: Rng, scale: int) -> Rig:
    """Views that are off their places, unequal or skewed baselines, or wide ones."""
    jitter = int(rng.choice([1, 1, 1, 2, 2, 3, 3, 4, 6]))
    kind = rng.random()
    if kind < 0.4:
        return Rig(jitter)
    jitter = jitter if rng.random() < 0.2 else 0
    if kind < 0.65:
        steps = rng.normal(0, 1, (2, 2)) * [[1, 0.5], [0.5, 1]] * rng.choice([0.5, 1, 2])
        return Rig(jitter, per_row=tuple(steps[0]), per_column=tuple(steps[1]))
    # Mostly within the network's reach. The rest is what a shift meant for another depth leaves.
    reach = 2 if rng.random() < 0.8 else 5
    shear = int(rng.integers(-reach * scale, reach * scale + 1))
    return Rig(jitter, per_row=(shear, 0), per_column=(0, shear))


def draw_refocus(rng: Rng, scale: int) -> Rig:
    """Up to one input pixel a view more disparity.

    Shrinking a scene shrinks its disparities, so the training scenes have less than users' do.
    """
    size = 1 if rng.random() < 0.4 else int(rng.integers(1, scale + 1))
    shear = size * int(rng.choice([-1, 1]))
    return Rig(per_row=(shear, 0), per_column=(0, shear))


def draw_degradation(rng: Rng, recipe: Recipe, scale: int) -> Degradation:
    chosen = Degradation()
    if rng.random() < recipe.varied:
        chosen = replace(chosen, **_exposure(rng))
    if rng.random() < recipe.degraded:
        chosen = replace(chosen, **_lossy(rng))
    if recipe.processed and rng.random() < recipe.processed:
        chosen = replace(chosen, **_processed(rng, scale))
    if recipe.hexagonal and rng.random() < recipe.hexagonal:
        chosen = replace(chosen, **_lenslets(rng))
    return chosen


def _exposure(rng: Rng) -> dict[str, Any]:
    return {
        "dark": rng.uniform(0.1, 1) if rng.random() < 0.25 else 1.0,
        "flat": rng.uniform(0.15, 1) if rng.random() < 0.15 else 1.0,
        "uneven": rng.uniform(0, 0.5) if rng.random() < 0.2 else 0.0,
        "rounded": rng.random() < 0.4,
    }


def _lossy(rng: Rng) -> dict[str, Any]:
    """One or two of: another kernel, blur, noise and JPEG."""
    faults: list[dict[str, Any]] = [
        {"kernel": "aliased"},
        {"kernel": "aliased"},
        {"kernel": str(rng.choice(["box", "box", "bilinear"]))},
        {"blur": rng.uniform(0.3, 0.8)},
        {"noise": rng.uniform(0.5, 9)},
        # With blocks at a fixed place, the network finds them from the patch's edge.
        {"jpeg": int(rng.integers(60, 96)), "jpeg_offset": tuple(rng.integers(8, size=2))},
    ]
    settings = {"rounded": rng.random() < 0.6}
    for index in rng.choice(len(faults), 1 if rng.random() < 0.7 else 2, replace=False):
        settings |= faults[index]
    return settings


def _processed(rng: Rng, scale: int) -> dict[str, Any]:
    """Sharpening is not among these: a patch is too small to show it, and it is undone before."""
    kind = rng.random()
    if kind < 0.35:
        return {"soft": rng.uniform(0.8, max(3.5, scale))}
    if kind < 0.7:
        return {"pattern": rng.uniform(1, 6)}
    return _shared_noise(rng)


def _lenslets(rng: Rng) -> dict[str, Any]:
    width = rng.uniform(0.8, 1.3)
    return {
        "lattice": Lattice(phase=rng.random()),
        "aperture": (width * rng.uniform(0.95, 1.2), width),
        **(_shared_noise(rng) if rng.random() < 0.65 else {}),
        **({"blur": rng.uniform(0.1, 0.45)} if rng.random() < 0.25 else {}),
    }


def _shared_noise(rng: Rng) -> dict[str, Any]:
    """A decoder's views are interpolated from the same sensor pixels, so their noise is alike."""
    strength = float(np.exp(rng.uniform(np.log(0.7), np.log(7))))
    return {"noise": strength, "shared": rng.uniform(0.3, 0.97)}
