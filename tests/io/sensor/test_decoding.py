"""Simulated sensor images of known scenes must come back as those scenes."""

from dataclasses import replace

import numpy as np
import pytest
from cameras import Camera, restored_psnr
from support import scene

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.geometry.orientation import find_orientation
from lfsr_cli.io.sensor.calibration import Calibration, calibrate
from lfsr_cli.io.sensor.decoding import decode
from lfsr_cli.io.sensor.image import SensorImage
from lfsr_cli.lightfield import quantize

HEXAGONAL = Camera((480, 520), 11.29, True, -0.4)
SQUARE = Camera((480, 520), 10.6, False, 3.5)
BOTH = pytest.mark.parametrize("camera", [HEXAGONAL, SQUARE], ids=["hexagonal", "square"])
UNKNOWN = Calibration()


def recorded(light, peak=65535):
    return SensorImage("frame", quantize(light, peak), peak)


def views():
    return scene((7, 7), (64, 64)) / np.float32(255)


@pytest.mark.parametrize(("camera", "least"), [(HEXAGONAL, 35), (SQUARE, 40)])
def test_the_central_view_comes_back(camera, least):
    offset = np.random.default_rng(0).uniform(0.03, 0.09, (*camera.size, 1))
    white, dark = recorded(0.7 * camera.white + offset), recorded(offset)
    field = decode(recorded(0.9 * camera.capture(views()) + offset), calibrate(white, dark))
    centre = field.views[field.grid[0] // 2, field.grid[1] // 2] / np.float32(0.9 * 65535)
    assert restored_psnr(centre, views()[3, 3]) > least
    assert find_orientation(field.views) == "standard"


@BOTH
def test_a_white_image_flattens_every_view(camera):
    white = calibrate(recorded(0.9 * camera.white, 255))
    flat = decode(recorded(0.5 * camera.white), white).views / 65535
    assert np.abs(flat - 0.5).max() < 0.02


@BOTH
@pytest.mark.parametrize("offset", [0, 0.08])
def test_views_are_equally_bright_without_one(camera, offset):
    still = np.broadcast_to(views()[3, 3], views().shape)
    field = decode(recorded(0.9 * camera.capture(still) + offset, 255), UNKNOWN)
    centre = field.views[field.grid[0] // 2, field.grid[1] // 2]
    assert np.abs(field.views - centre.astype(float)).mean((2, 3, 4)).max() < 3.5
    assert np.ptp(field.views.mean((2, 3, 4))) < 1


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("shift", [0.3 + 0.2j, 0.8 + 0.7j])
def test_the_lattice_is_where_the_pixels_show_it(turns, shift):
    camera = replace(HEXAGONAL, pitch=8.3, shift=shift)
    lenslets, each_pixels = np.unique(camera.rays[0], return_inverse=True)
    noise = np.random.default_rng(0).uniform(0.3, 0.9, (len(lenslets), 1))[each_pixels]
    field = decode(recorded(np.rot90(noise * camera.white, turns)), UNKNOWN, views=1)
    assert field.lattice.along_y == turns % 2
    told, shown = (
        each.maps(*field.views.shape[2:4]) for each in (field.lattice, find_lattice(field.views))
    )
    assert (told * shown).sum(0).mean() > 0.97


@pytest.mark.parametrize(
    ("pitch", "radius", "count"), [(5.3, 0.4, 3), (10.6, 0.47, 7), (10.6, 0.3, 5), (31.7, 0.47, 15)]
)
def test_views_span_the_lit_aperture(pitch, radius, count):
    camera = Camera((400, 400), pitch, False, 1, radius=radius, vignetting=0)
    white = recorded(camera.white)
    assert decode(white, calibrate(white)).grid == (count, count)


def test_wide_views_average_their_share():
    camera = Camera((700, 700), 63.4, False, 0.5)
    noise = np.random.default_rng(0).normal(0, 0.02, camera.white.shape)
    field = decode(recorded(0.5 * camera.white + noise), calibrate(recorded(camera.white)))
    assert (field.views[7, 7] / 65535).std() < 0.02 / 2.5


def test_grid_spans_the_aperture_and_views_keeps_its_middle():
    frame = recorded(SQUARE.capture(views()))
    seven, three = (decode(frame, UNKNOWN, grid=(n, n)).views.astype(int) for n in (7, 3))
    assert np.array_equal(decode(frame, UNKNOWN, (7, 7), views=3).views, seven[2:5, 2:5])
    distances = [np.abs(three[1, 0] - seven[3, column]).mean() for column in range(4)]
    assert np.argmin(distances) <= 1
    with pytest.raises(InputError, match="--grid 3x20 does not fit"):
        decode(frame, UNKNOWN, grid=(3, 20))


@pytest.mark.parametrize("peak", [255, 1023, 65535])
def test_the_depth_is_kept(peak):
    frame = recorded(0.5 * replace(SQUARE, vignetting=0).white, peak)
    field = decode(frame, UNKNOWN)
    assert (field.peak, field.views.dtype) == (peak, frame.pixels.dtype)
    assert field.views.mean() == pytest.approx(peak / 2, rel=0.02)


def test_a_colour_filter_leaves_no_honeycomb():
    filtered = HEXAGONAL.white * np.tile([[0.5, 0.9], [0.9, 0.3]], (240, 260))[..., None]
    plain = np.full_like(filtered, 0.65) * HEXAGONAL.white
    first, second = (decode(recorded(each), UNKNOWN, views=1).views for each in (filtered, plain))
    assert (first / second).std() < 0.01


def test_specks_on_black_are_decoded_with_a_white_image():
    specks = np.zeros((1, 1, 64, 64, 1), np.float32)
    specks[0, 0, 20:23, 30:33] = specks[0, 0, 40:42, 15:17] = 1
    white = calibrate(recorded(SQUARE.white))
    view = decode(recorded(SQUARE.capture(specks)), white, views=1).views[0, 0]
    assert restored_psnr(view / np.float32(65535), specks[0, 0]) > 40


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (replace(SQUARE, size=(480, 500)), "is 500x480"),
        (replace(SQUARE, pitch=10.9), "10.900 pixels"),
        (replace(SQUARE, hexagonal=True), "has hexagonal lenslets"),
        (replace(SQUARE, rotation=2), "at \\+2.00 degrees"),
        (replace(SQUARE, shift=0.8 + 0.6j), "other places"),
    ],
)
def test_another_cameras_white_image_is_refused(other, cause):
    with pytest.raises(InputError, match=cause):
        decode(recorded(SQUARE.capture(views())), calibrate(recorded(other.white)))


def test_white_and_dark_the_wrong_way_round_are_refused():
    with pytest.raises(InputError, match="darker than the dark image"):
        calibrate(recorded(np.full_like(SQUARE.white, 0.02)), recorded(SQUARE.white))
