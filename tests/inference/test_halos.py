"""Finding and undoing sharpening, with the network that ships for it."""

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import drawn

from lfsr_cli import LightField, upscale, write
from lfsr_cli.imaging import degrade, resize
from lfsr_cli.imaging.exposure import Exposure
from lfsr_cli.imaging.filters import blurred, each_view
from lfsr_cli.imaging.sharpening import Sharpening
from lfsr_cli.inference.halos import find_sharpening
from lfsr_cli.models import store


def small(degradation="bicubic", seed=0, grid=(3, 3)):
    truth = LightField(drawn(seed, grid, (192, 192))).luma()
    return degrade.parse(degradation).apply(truth, 2, np.random.default_rng(0))[0]


def found_in(luma):
    return find_sharpening(LightField(luma, is_luma=True), Exposure.of(luma))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("degradation", ["bicubic", "aliased", "noise", "jpeg", "hexagonal"])
def test_other_faults_are_not_taken_for_it(degradation, seed):
    assert found_in(small(degradation, seed)) is None


@pytest.mark.parametrize(
    "sharpening", [Sharpening(0.6), Sharpening(1.2, 0.7), Sharpening(0.9, 1.4)]
)
@pytest.mark.parametrize("exposure", ["bicubic", "dark=0.001"])
def test_most_of_it_is_taken_out(sharpening, exposure):
    plain = small(exposure)
    sharpened = each_view(plain, sharpening.applied)
    undone = each_view(sharpened, found_in(sharpened).undone)
    assert np.std(undone - plain) < 0.4 * np.std(sharpened - plain)


def test_another_programs_filter_is_found_too():
    plain = np.rint(small() * 255).astype(np.uint8)
    mask = ImageFilter.UnsharpMask(radius=1.3, percent=80, threshold=2)
    sharpened = each_view(plain, lambda v: np.asarray(Image.fromarray(v).filter(mask)))
    plain, sharpened = plain / np.float32(255), sharpened / np.float32(255)
    undone = each_view(sharpened, found_in(sharpened).undone)
    assert np.std(undone - plain) < 0.5 * np.std(sharpened - plain)


@pytest.mark.parametrize("share", [0.002, 0.01, 0.1, 1])
@pytest.mark.parametrize("background", [0, 1])
def test_stars_and_hot_pixels_are_not_taken_for_it(share, background):
    luma, rng = small() * background, np.random.default_rng(0)
    specks = rng.random(luma.shape) < share
    luma[specks] = rng.uniform(0.3, 1, specks.sum())
    assert found_in(luma) is None


def test_halos_in_one_corner_or_under_a_blur_are_the_scenes_own():
    luma = small()
    luma[..., :48, :48] = small("sharpened=1")[..., :48, :48]
    assert found_in(luma) is None
    assert found_in(each_view(small("sharpened=2"), lambda v: blurred(v, 1.2))) is None


def test_flat_and_tiny_views_show_none():
    assert found_in(np.full((3, 3, 64, 64), 0.5, np.float32)) is None
    assert found_in(small("sharpened")[..., :8, :]) is None


@pytest.mark.parametrize("declared", [False, True])
def test_only_weights_that_declare_it_get_it_and_tiles_agree(declared):
    plain, sharpened = small(), small("sharpened")
    model = store.build("dpt-lite", {"scale": 2, "blocks": 3, "unsharpen": declared})
    model.start_from_bicubic()
    whole, tiled = (
        upscale(LightField(sharpened, is_luma=True), model=model, tile=tile).luma()
        for tile in (96, 24)
    )
    np.testing.assert_allclose(tiled, whole, atol=1e-4)
    to_plain, to_input = (np.std(whole - resize.enlarge(each, 2)) for each in (plain, sharpened))
    assert to_plain < to_input / 2 if declared else to_input < 1e-6


@pytest.mark.parametrize("scale", [2, 4])
def test_verbose_says_of_each_input_whether_it_was_undone(lfsr, scale):
    for name, degradation in (("a", "sharpened"), ("b", "bicubic")):
        write(LightField(small(degradation, grid=(2, 2)), is_luma=True), f"{name}.npy")
    outcome = lfsr("upscale", "a.npy", "b.npy", "--out-dir", "o", "-s", scale, "--verbose").ok()
    assert ["unsharpened 0." in line for line in outcome.err.splitlines()[:2]] == [True, False]
