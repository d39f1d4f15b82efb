import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lfsr_cli.imaging.color import BLACK, SPAN, grey_to_luma
from lfsr_cli.imaging.exposure import Exposure

GREY = np.random.default_rng(0).random((100, 100), np.float32)


@given(st.floats(1e-3, 1e3))
def test_any_gain_comes_to_the_same_normal_picture_and_back(gain):
    luma, usual = grey_to_luma(GREY * gain), grey_to_luma(GREY)
    exposure = Exposure.of(luma)
    np.testing.assert_allclose(exposure.normal(luma), Exposure.of(usual).normal(usual), atol=1e-4)
    np.testing.assert_allclose(exposure.restored(exposure.normal(luma)), luma, atol=1e-4 * gain)


def test_a_hot_pixel_does_not_set_the_range():
    dim = GREY / 100
    dim[3, 4] = 1
    normal = Exposure.of(grey_to_luma(dim)).normal(grey_to_luma(dim))
    assert np.median(normal) == pytest.approx(BLACK + SPAN / 2, abs=0.02)


def test_the_noise_on_a_blank_wall_is_not_stretched_into_a_scene():
    assert Exposure.of(grey_to_luma(0.8 + GREY / 1000)).gain < 11
