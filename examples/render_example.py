"""Render the light field in `examples/cards` again: `python examples/render_example.py FOLDER`."""

import sys

import cv2
import numpy as np

from lfsr_cli import LightField, write
from lfsr_cli.imaging.synthetic import OVERSAMPLING, Layer, render
from lfsr_cli.lightfield import quantize

HEIGHT, WIDTH = 288, 384
SHAPE = (HEIGHT * OVERSAMPLING, WIDTH * OVERSAMPLING)
SCALE = 4
GAMMA = 2.2
FULL_WELL, READ_NOISE = 2000, 3
"""In electrons. They give a noise of about 2.5 levels in 255."""


def grain(rng: np.random.Generator, across: float, down: float) -> np.ndarray:
    """A random texture [h, w, 1] of unit strength, blurred by these sigmas."""
    texture = cv2.GaussianBlur(rng.standard_normal(SHAPE), (0, 0), sigmaX=across, sigmaY=down)
    return texture[..., None] / texture.std()


def cloth(rng: np.random.Generator) -> Layer:
    """Printed rings on a weave whose threads are finer than the small views' pixels."""
    picture = np.full((*SHAPE, 3), (44, 70, 104), np.uint8)
    for radius in range(24, 960, 44):
        cv2.circle(picture, (660, 110), radius, (96, 140, 182), 9, cv2.LINE_AA)
    threads = 0.14 * (grain(rng, 14, 1.2) + grain(rng, 1.2, 14))
    folds = 0.12 * grain(rng, 30, 70)
    return Layer(quantize(picture / 255 * (1 + threads + folds), 255), None, -1.7)


def card(rng: np.random.Generator) -> Layer:
    picture = np.full((*SHAPE, 3), (240, 232, 214), np.uint8)
    lines = [
        ("light field", 2.6, 150),
        ("25 views, each a little apart,", 1.2, 215),
        ("see what one view cannot:", 1.05, 262),
        ("detail between the pixels,", 0.9, 303),
        ("until the print is too small for all of them.", 0.65, 338),
    ]
    for text, size, y in lines:
        cv2.putText(
            picture, text, (75, y), cv2.FONT_HERSHEY_DUPLEX, size, (40, 34, 30), 2, cv2.LINE_AA
        )
    mask = np.zeros(SHAPE, np.uint8)
    cv2.fillConvexPoly(
        mask, np.array([(50, 65), (570, 45), (585, 360), (60, 375)]), [255], cv2.LINE_AA
    )
    fibres = 0.025 * (grain(rng, 1.5, 1.5) + grain(rng, 8, 2))
    return Layer(quantize(picture / 255 + fibres, 255), mask, 0.9)


def wheel(rng: np.random.Generator) -> Layer:
    wood = np.array([0.85, 0.52, 0.24]) * (1 + 0.16 * grain(rng, 10, 1.5))
    mask = np.zeros(SHAPE, np.uint8)
    centre = np.array([610, 430])
    for angle in np.linspace(0, 2 * np.pi, 20, endpoint=False):
        rim = centre + 125 * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(mask, centre.tolist(), rim.astype(int).tolist(), [255], 5, cv2.LINE_AA)
    cv2.circle(mask, centre.tolist(), 125, [255], 14, cv2.LINE_AA)
    return Layer(quantize(wood, 255), mask, 2.3)


def photographed(views: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What a sensor with `SCALE` times fewer pixels a side records: it sums light, with noise."""
    rows, columns = views.shape[:2]
    blocks = views.reshape(rows, columns, HEIGHT // SCALE, SCALE, WIDTH // SCALE, SCALE, 3)
    light = ((blocks / 255) ** GAMMA).mean((3, 5))
    electrons = rng.poisson(light * FULL_WELL) + rng.normal(0, READ_NOISE, light.shape)
    return quantize((electrons.clip(0) / FULL_WELL) ** (1 / GAMMA), 255)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    large = render([cloth(rng), card(rng), wheel(rng)], (5, 5), (HEIGHT, WIDTH))
    write(LightField(photographed(large, rng)), sys.argv[1])
