"""Render the light field in `examples/cards` again: `python examples/render_example.py FOLDER`."""

import sys

import cv2
import numpy as np

from lfsr_cli import LightField, write
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.synthetic import OVERSAMPLING, Layer, render
from lfsr_cli.lightfield import quantize

HEIGHT, WIDTH = 288, 384
SHAPE = (HEIGHT * OVERSAMPLING, WIDTH * OVERSAMPLING)


def backdrop() -> Layer:
    picture = np.full((*SHAPE, 3), (36, 62, 96), np.uint8)
    for radius in range(24, 960, 26):
        cv2.circle(picture, (620, 110), radius, (110, 160, 205), 7, cv2.LINE_AA)
    return Layer(picture, None, -1.7)


def card() -> Layer:
    picture = np.full((*SHAPE, 3), (240, 232, 214), np.uint8)
    lines = [
        ("light field", 2.6, 150),
        ("25 views, each a little apart,", 1.05, 225),
        ("see what one view cannot:", 1.05, 275),
        ("detail between the pixels.", 1.05, 325),
    ]
    for text, size, y in lines:
        cv2.putText(
            picture, text, (75, y), cv2.FONT_HERSHEY_DUPLEX, size, (40, 34, 30), 2, cv2.LINE_AA
        )
    mask = np.zeros(SHAPE, np.uint8)
    cv2.fillConvexPoly(
        mask, np.array([(50, 65), (570, 45), (585, 360), (60, 375)]), [255], cv2.LINE_AA
    )
    return Layer(picture, mask, 0.9)


def wheel() -> Layer:
    picture = np.full((*SHAPE, 3), (245, 150, 60), np.uint8)
    mask = np.zeros(SHAPE, np.uint8)
    centre = np.array([610, 430])
    for angle in np.linspace(0, 2 * np.pi, 20, endpoint=False):
        rim = centre + 125 * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(mask, centre.tolist(), rim.astype(int).tolist(), [255], 5, cv2.LINE_AA)
    cv2.circle(mask, centre.tolist(), 125, [255], 14, cv2.LINE_AA)
    return Layer(picture, mask, 2.3)


if __name__ == "__main__":
    large = render([backdrop(), card(), wheel()], (5, 5), (HEIGHT, WIDTH))
    small = np.moveaxis(resize.shrink(np.moveaxis(large, -1, 2), 4), 2, -1)
    write(LightField(quantize(small / 255, 255)), sys.argv[1])
