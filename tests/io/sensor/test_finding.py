"""Lenslets are found in sensor images, and in nothing else."""

import cv2
import numpy as np
import pytest
from cameras import Camera
from hypothesis import given
from hypothesis import strategies as st
from support import drawn, lenslet, scene

from lfsr_cli.io.sensor.finding import find_lenslets
from lfsr_cli.lightfield import quantize


def frame(camera, gain=0.85, offset=0.05):
    light = camera.capture(scene((5, 5), (64, 64))[..., 1:2] / np.float32(255))
    noise = np.random.default_rng(0).normal(0, 0.01, light.shape)
    return quantize((light + noise) * gain + offset, 255)


def assert_found(camera, pixels):
    found = find_lenslets(pixels)
    assert found.hexagonal == camera.hexagonal
    assert found.pitch == pytest.approx(camera.pitch, rel=1e-3)
    assert found.rotation == pytest.approx(camera.rotation, abs=0.03)
    return found


@given(
    st.floats(5, 16), st.booleans(), st.floats(-5, 5, allow_subnormal=False), st.floats(0.35, 0.5)
)
def test_pitch_rotation_and_centres(pitch, hexagonal, rotation, radius):
    camera = Camera((int(36 * pitch), int(40 * pitch)), pitch, hexagonal, rotation, radius=radius)
    found = assert_found(camera, frame(camera))
    height, width = camera.size
    centre = complex(width - 1, height - 1) / 2 + camera.shift * pitch
    assert abs(found.centres_near(np.array(centre)) - centre) < 0.03 * pitch


@pytest.mark.parametrize(
    "camera",
    [
        Camera((2048, 2048), 99.4, False, 2.1),
        Camera((900, 1100), 61.3, True, -0.7),
        Camera((500, 500), 21.7, True, 0.2, radius=0.2),
        Camera((900, 900), 27.3, False, 0.1, radius=0.55),
    ],
)
def test_wide_lenslets_and_odd_apertures(camera):
    assert_found(camera, frame(camera))


def test_a_dim_jpeg():
    camera = Camera((500, 500), 10.4, True, 0.3)
    saved = cv2.imencode(".jpg", frame(camera, gain=0.15), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    assert_found(camera, cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE)[..., None])


def test_a_round_field_of_view_on_black():
    camera = Camera((600, 800), 12.3, False, -1.2)
    stop = cv2.circle(np.zeros((*camera.size, 1), np.uint8), (500, 300), 220, 1, -1)
    assert_found(camera, frame(camera, offset=0) * stop)


def bricks(x, y, length, mortar):
    along = x / length + np.floor(y) / 2
    shade = 120 + 25 * np.sin(7.7 * np.floor(along) + np.floor(y) ** 2)
    return np.where((y % 1 < 0.16) | (along % 1 < 0.16 / length), mortar, shade)


PATTERNS = {
    "bricks": lambda x, y: bricks(x, y, 2, mortar=30),
    "long bricks": lambda x, y: bricks(x, y, 3, mortar=230),
    "checkerboard": lambda x, y: 30 + 190 * ((x // 1 + y // 1) % 2),
    "diamonds": lambda x, y: 30 + 190 * (((x + y) // 1.4 + (x - y) // 1.4) % 2),
    "windows": lambda x, y: np.where((x % 1 < 0.3) | (y % 1 < 0.3), 200, 50),
    "stripes": lambda x, y: 30 + 190 * (x // 1 % 2),
    "flat": lambda x, y: np.zeros_like(x),
}


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize(("side", "rotation"), [(9, 0), (16.4, 2.3)])
def test_patterns_are_no_lenslets(name, side, rotation):
    points = (np.arange(400) + 1j * np.arange(320)[:, None]) * np.exp(1j * np.radians(rotation))
    picture = PATTERNS[name](points.real / side, points.imag / side).astype(np.uint8)
    assert find_lenslets(cv2.GaussianBlur(picture, (0, 0), 0.8)[..., None]) is None


def test_a_mosaic_of_a_checkerboard_has_no_lenslets():
    y, x = np.indices((120, 130))
    board = np.uint8(30 + 190 * (((x + 0.035 * y) // 13 + (y - 0.035 * x) // 13) % 2))
    views = np.array([[board[r : r + 110, c : c + 120] for c in range(5)] for r in range(5)])
    assert find_lenslets(lenslet(views[::-1, ::-1, ..., None])) is None


def test_a_view_has_no_lenslets():
    assert find_lenslets(drawn()[2, 2]) is None
