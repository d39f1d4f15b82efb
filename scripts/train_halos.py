"""Train the network that finds sharpening, which ships as weights/halos.safetensors.

    python scripts/train_halos.py SCENES TEXTURES -o FILE [--hold-out PATTERN]... [--steps N]

It learns from single views: small copies of photographs, of the scenes and of rendered ones, with
the faults that the enlarging networks are trained on. Some are then sharpened. Specks, thin lines
and rims look much like halos, so drawings of those are among them.
"""

from dataclasses import replace
from math import pi
from pathlib import Path

import click
import cv2
import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor

from lfsr_cli.cli.process import tune_process, tune_torch
from lfsr_cli.imaging.color import grey_to_luma, inverted
from lfsr_cli.imaging.degrade import Rng
from lfsr_cli.imaging.exposure import Exposure
from lfsr_cli.imaging.filters import blurred
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.imaging.synthetic import random_scene
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.models.halos import HaloReader, Reading, features
from lfsr_cli.training import faults, scenes
from lfsr_cli.training.learner import mixed_precision
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import central_view
from lfsr_cli.training.soap import Soap

SIDE = 64
SHARPENED = 0.4
RENDERS = 200
RECIPE = Recipe(batch=16, degraded=0.3, processed=0.1, hexagonal=0.1)
FREQUENCIES = torch.tensor([0.08, 0.15, 0.25, 0.4])
"""In cycles a pixel. A filter counts as found by how nearly its gain at these is."""


class Examples:
    def __init__(self, views: list[np.ndarray], photos: list[np.ndarray], rng: Rng) -> None:
        self.views, self.rng = views, rng
        size = (4 * SIDE, 4 * SIDE)
        renders = [random_scene(rng, (1, 1), size, 0, 1, photos) for _ in range(RENDERS)]
        self.photos, self.renders = (
            [grey_to_luma(grey.squeeze() / np.float32(255)) for grey in greys]
            for greys in (photos, renders)
        )

    def draw(self) -> tuple[np.ndarray, Sharpening | None]:
        """A window's features, and the sharpening that it had."""
        rng = self.rng
        sharpening = None
        if rng.random() < SHARPENED:
            sharpening = Sharpening(rng.uniform(0.25, 1.3), 2 ** rng.normal(0, 0.3))
        if (kind := rng.random()) < 0.16:
            small = self._window(self.views, SIDE, zoom=1)
            if kind < 0.08:
                small = drawn_on(small, rng)
            return features(sharpening.applied(small) if sharpening else small), sharpening
        scale = int(rng.choice([2, 4]))
        degradation = replace(faults.draw_degradation(rng, RECIPE, scale), sharpened=sharpening)
        small = degradation.apply(self._truth(scale)[None, None], scale, rng)[0][0, 0]
        if rng.random() < 0.3:
            small = Exposure.of(small).normal(small)
        return features(small), sharpening

    def _truth(self, scale: int) -> np.ndarray:
        kind, side = self.rng.random(), SIDE * scale
        if kind > 0.92:
            return drawn_on(self._window(self.views, side, zoom=1), self.rng)
        if kind < 0.5:
            # Many photographs were sharpened themselves. That must end up finer than a pixel.
            return self._window(self.photos, side, zoom=self.rng.uniform(1, 1.5) * 3 / scale)
        return self._window(self.views if kind < 0.82 else self.renders, side, zoom=1)

    def _window(self, pictures: list[np.ndarray], side: int, zoom: float) -> np.ndarray:
        """Part of any of the pictures, `zoom` times smaller, flipped or inverted at random."""
        rng = self.rng
        picture = pictures[rng.integers(len(pictures))]
        taken = min(round(side * max(zoom, 1)), *picture.shape)
        top, left = rng.integers(np.array(picture.shape) - taken + 1)
        part = picture[top : top + taken, left : left + taken]
        window = cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)
        window = np.rot90(window.T if rng.random() < 0.5 else window, int(rng.integers(4)))
        return np.ascontiguousarray(inverted(window) if rng.random() < 0.5 else window)


def drawn_on(window: np.ndarray, rng: Rng) -> np.ndarray:
    """A window, dimmed or blank, with specks, lines, or discs that have rims and cast shadows."""
    side = len(window)
    picture = (window - window.mean()) * rng.choice([0, 0.3, 1]) + rng.uniform(0.1, 0.9)
    kind = rng.random()
    if kind < 0.4:
        specks = rng.random(picture.shape) < 10 ** rng.uniform(-3, 0)
        picture[specks] = rng.uniform(rng.choice([0, picture.mean(), 0.9]), 1, specks.sum())
    for _ in range(rng.integers(2, 10) if kind >= 0.4 else 0):
        here, there = rng.integers(side, size=(2, 2)).tolist()
        thickness = int(rng.integers(1, 2 + side // SIDE))
        if kind < 0.6:
            cv2.line(picture, here, there, (rng.random(),), thickness)
            continue
        radius = int(side * rng.uniform(0.05, 0.3))
        disc = cv2.circle(np.zeros_like(picture), here, radius, (1,), cv2.FILLED)
        picture *= 1 - rng.uniform(0, 0.5) * blurred(disc, radius * rng.uniform(0.1, 0.4))
        cv2.circle(picture, here, radius, (rng.random(),), cv2.FILLED)
        cv2.circle(picture, here, radius, (rng.random(),), thickness)
    softened = blurred(picture, rng.uniform(0.1, 0.8))
    return (softened + rng.normal(0, rng.choice([0, 0.005]), picture.shape)).astype(np.float32)


def gains(amount: Tensor, radius: Tensor) -> Tensor:
    """What each sharpening multiplies each of `FREQUENCIES` by."""
    blur = torch.exp(-2 * (pi * radius[:, None] * FREQUENCIES) ** 2)
    return 1 + amount[:, None] * (1 - blur)


def loss_of(reading: Reading, truths: list[Sharpening | None]) -> Tensor:
    amount = torch.tensor([truth.amount if truth else 0.0 for truth in truths])
    radius = torch.tensor([truth.radius if truth else 1.0 for truth in truths])
    is_sharpened = (amount > 0).float()
    whether = F.binary_cross_entropy_with_logits(reading.log_odds, is_sharpened)
    left_over = gains(amount, radius) / gains(reading.amount, reading.radius) - 1
    return whether + 10 * (left_over.square().mean(1) * is_sharpened).mean()


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("textures", type=Path)
@click.option("-o", "--output", type=Path, required=True)
@click.option("--hold-out", multiple=True)
@click.option("--steps", default=15_000)
def main(data: Path, textures: Path, output: Path, hold_out: list[str], steps: int) -> None:
    tune_torch()
    torch.manual_seed(0)
    training, _ = scenes.hold_out(scenes.load_scenes([data], ReadOptions(), SIDE), hold_out, SIDE)
    views = [central_view(scene.luma) for scene in training]
    examples = Examples(views, scenes.load_photos(textures), np.random.default_rng(0))
    reader = HaloReader()
    optimizer = Soap(reader.parameters(), RECIPE.rate, RECIPE.weight_decay)
    precision = mixed_precision(torch.device("cpu"))
    losses = []
    for step in range(steps):
        for group in optimizer.param_groups:
            group["lr"] = RECIPE.rate_at(step, step / steps)
        windows, truths = zip(*(examples.draw() for _ in range(RECIPE.batch)), strict=True)
        with torch.autocast("cpu", precision, enabled=bool(precision)):
            reading = reader(torch.tensor(np.array(windows), dtype=torch.float32)[:, None])
        loss = loss_of(reading, list(truths))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if len(losses) % 500 == 0:
            print(f"step {len(losses)}: loss {np.mean(losses[-500:]):.3f}", flush=True)
    safetensors.torch.save_file(reader.half().state_dict(), output)


if __name__ == "__main__":
    tune_process()
    main()
