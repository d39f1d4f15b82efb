"""A renderer of light fields made of textured, cut-out planes.

It supplies training scenes with any grid and disparity, the example, and the tests' data.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

Rng = np.random.Generator

OVERSAMPLING = 2
"""Layers are drawn, and views composed, at this multiple of the result's size."""


@dataclass(frozen=True)
class Layer:
    """A plane. Its picture is centred on the central view, and mirrored beyond its own edges."""

    picture: np.ndarray
    """uint8 [h, w, channels], oversampled."""
    mask: np.ndarray | None
    """uint8 [h, w], 255 where the plane is opaque; None for a backdrop."""
    disparity: float
    """Pixels moved from one view to the next, at the centre."""
    slant: tuple[float, float] = (0.0, 0.0)
    """The change in disparity per pixel of x and of y."""


def render(layers: Sequence[Layer], grid: tuple[int, int], size: tuple[int, int]) -> np.ndarray:
    """Compose layers, back to front, into uint8 views [rows, columns, h, w, channels]."""
    channels = layers[0].picture.shape[2]
    views = np.empty((*grid, *size, channels), np.uint8)
    canvas = (size[1] * OVERSAMPLING, size[0] * OVERSAMPLING)
    for row, column in np.ndindex(grid):
        camera = np.array([column - (grid[1] - 1) / 2, row - (grid[0] - 1) / 2])
        image = _project(layers[0], layers[0].picture, camera, canvas)
        for layer in layers[1:]:
            assert layer.mask is not None
            cover = _project(layer, layer.mask, camera, canvas).astype(np.float32) / 255
            front = _project(layer, layer.picture, camera, canvas)
            image = cv2.blendLinear(front, image, cover, 1 - cover)
        view = cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA)
        views[row, column] = view.reshape(*size, channels)
    return views


def _project(
    layer: Layer, image: np.ndarray, camera: np.ndarray, canvas: tuple[int, int]
) -> np.ndarray:
    linear = np.eye(2) + np.outer(camera, layer.slant)
    centre = np.array(image.shape[1::-1]) / 2
    shift = np.array(canvas) / 2 + camera * layer.disparity * OVERSAMPLING - linear @ centre
    matrix = np.column_stack([linear, shift])
    return cv2.warpAffine(image, matrix, canvas, borderMode=cv2.BORDER_REFLECT)


def random_scene(
    rng: Rng,
    grid: tuple[int, int] = (5, 5),
    size: tuple[int, int] = (64, 64),
    disparity: float = 1.5,
    channels: int = 3,
    photos: Sequence[np.ndarray] = (),
) -> np.ndarray:
    """Render two to four layers that move by up to `disparity` pixels a view.

    `photos` are uint8 grey images to use as textures beside the drawn ones.
    """
    side = OVERSAMPLING * (max(size) + int(disparity * max(grid)) + 2)
    layers = []
    for depth, shift in enumerate(np.sort(rng.uniform(-1, 1, rng.integers(2, 5))) * disparity):
        slant = rng.normal(0, 0.15 * min(disparity, 3) / max(size), 2)
        picture = texture(rng, side, channels, photos)
        layers.append(Layer(picture, _mask(rng, side) if depth else None, shift, tuple(slant)))
    return render(layers, grid, size)


def texture(rng: Rng, side: int, channels: int, photos: Sequence[np.ndarray] = ()) -> np.ndarray:
    """A random uint8 picture [side, side, channels]: a photograph, shapes, text or stripes."""
    if photos and rng.random() < 0.55:
        return np.repeat(_photo(rng, side, photos)[..., None], channels, axis=2)
    picture = np.full((side, side, channels), _colour(rng, channels), np.uint8)
    (_shapes, _shapes, _text, _stripes)[rng.integers(4)](rng, picture)
    shading = _clouds(rng, side) * rng.uniform(0, 25)
    contrast = rng.uniform(0.3, 1)
    shaded = picture * np.float32(contrast) + (1 - contrast) * rng.uniform(0, 255)
    return (shaded + shading[..., None]).clip(0, 255).astype(np.uint8)


def _colour(rng: Rng, channels: int) -> list[float]:
    return list((rng.uniform(0, 255) + rng.normal(0, 35, channels)).clip(0, 255))


def _point(rng: Rng, side: int) -> tuple[int, int]:
    return int(rng.integers(side)), int(rng.integers(side))


def _photo(rng: Rng, side: int, photos: Sequence[np.ndarray]) -> np.ndarray:
    photo = photos[int(rng.integers(len(photos)))]
    centre = rng.uniform(0.15, 0.85, 2) * photo.shape[::-1]
    angle = rng.uniform(0, 360) if rng.random() < 0.6 else 0
    matrix: np.ndarray = cv2.getRotationMatrix2D(
        tuple(centre), angle, OVERSAMPLING * rng.uniform(0.55, 1)
    )
    matrix[:, 2] += side / 2 - centre
    return cv2.warpAffine(
        photo, matrix, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )


def _clouds(rng: Rng, side: int) -> np.ndarray:
    """Noise with detail at every scale, of about unit strength."""
    roughness = rng.uniform(0.5, 0.9)
    cloud: np.ndarray = rng.standard_normal((3, 3), np.float32)
    strength = 1.0
    while len(cloud) < side // 3:
        strength *= roughness
        cloud = cv2.resize(cloud, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        cloud = cloud + rng.standard_normal(cloud.shape, np.float32) * strength
    return cv2.resize(cloud, (side, side), interpolation=cv2.INTER_CUBIC)


def _shape(rng: Rng, image: np.ndarray, radius: float, colour: list[float]) -> None:
    centre = _point(rng, len(image))
    angle = rng.uniform(0, 180) if rng.random() < 0.7 else rng.normal(0, 3)
    axes = (int(radius), int(radius * rng.uniform(0.2, 1)) + 1)
    thickness = int(rng.integers(2, 9))
    kind = int(rng.integers(4))
    if kind < 2:
        cv2.ellipse(image, centre, axes, angle, 0, 360, colour, thickness * kind or -1, cv2.LINE_AA)
    else:
        box = (2 * axes[0], 2 * axes[1]) if kind == 2 else (6 * axes[0], thickness)
        corners = cv2.boxPoints((centre, box, angle)).astype(np.int32)
        cv2.fillConvexPoly(image, corners, colour, cv2.LINE_AA)


def _shapes(rng: Rng, picture: np.ndarray) -> None:
    count = int(rng.uniform(0.2, 2) * len(picture) ** 2 / 1000) + 1
    for radius in np.sort(np.minimum(5 / rng.uniform(0.001, 1, count) ** 0.8, 120))[::-1]:
        _shape(rng, picture, radius, _colour(rng, picture.shape[2]))


def _text(rng: Rng, picture: np.ndarray) -> None:
    letters = list(string.ascii_letters + string.digits + " " * 10)
    ink = [255 - float(value) for value in picture[0, 0]]
    y = 0
    while y < len(picture):
        size = rng.uniform(0.6, 2.2)
        y += int(30 * size)
        line = "".join(rng.choice(letters, len(picture) // 8))
        origin = (-int(rng.integers(20)), y)
        weight = int(rng.integers(1, 4))
        cv2.putText(picture, line, origin, int(rng.integers(5)), size, ink, weight, cv2.LINE_AA)


def _stripes(rng: Rng, picture: np.ndarray) -> None:
    y, x = np.indices(picture.shape[:2], np.float32)
    for _ in range(rng.integers(1, 3)):
        angle, period = rng.uniform(0, np.pi), rng.uniform(8, 50)
        phase = (x * float(np.cos(angle)) + y * float(np.sin(angle))) / period
        phase += _clouds(rng, len(picture)) * rng.choice([0, 0.1, 0.5])
        cover = (np.sin(2 * np.pi * phase) * period / 6 + rng.uniform(-1, 1)).clip(0, 1)[..., None]
        picture[:] = picture * (1 - cover) + cover * _colour(rng, picture.shape[2])


def _mask(rng: Rng, side: int) -> np.ndarray:
    mask = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(2, 8)):
        _shape(rng, mask, side * rng.uniform(0.08, 0.3), [255])
    return mask
