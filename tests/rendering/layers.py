"""A rendered scene whose depths are known."""

from functools import cache

import cv2
import numpy as np

from lfsr_cli.imaging.synthetic import Layer, render

HEIGHT, WIDTH = 96, 192
LAYERS = {-1.3: (32, 48), 0.45: (96, 48), 1.6: (160, 48)}
"""Each layer's disparity, and its unhidden middle (x, y). The second is in the picture's middle."""
STORED = {
    "standard": (lambda views: views, 1),
    "mirrored": (lambda views: views[:, ::-1], -1),
    "swapped": (lambda views: views.swapaxes(0, 1), 1),
    "swapped-mirrored": (lambda views: views[:, ::-1].swapaxes(0, 1), -1),
}
"""How to store the views in each orientation, and the sign that their steps along x then have."""


@cache
def layered(grid=(5, 5)):
    """Read-only uint8 RGB views of a backdrop and two cards, in the standard orientation."""
    rng, side = np.random.default_rng(15), 2 * WIDTH + 64
    layers = []
    for disparity, (x, _) in LAYERS.items():
        grain = cv2.GaussianBlur(rng.normal(0, 1, (side, side, 3)), (0, 0), 2)
        picture = (128 + 300 * grain).clip(0, 255).astype("u1")
        mask = np.zeros((side, side), "u1")
        middle = side // 2 + 2 * (x - WIDTH // 2)
        mask[side // 2 - 64 : side // 2 + 64, middle - 54 : middle + 54] = 255
        layers.append(Layer(picture, mask if layers else None, disparity))
    views = render(layers, grid, (HEIGHT, WIDTH))
    views.flags.writeable = False
    return views


def around(picture, point, reach=12):
    x, y = point
    return picture[y - reach : y + reach, x - reach : x + reach]


def psnr(a, b):
    return 10 * np.log10(255**2 / max(np.mean((a.astype(float) - b) ** 2), 1e-12))


def sharpest_layer(picture):
    """The disparity of the layer that is most like the central view's."""
    central = layered()[2, 2]
    return max(LAYERS, key=lambda d: psnr(around(picture, LAYERS[d]), around(central, LAYERS[d])))
