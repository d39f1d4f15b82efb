import numpy as np
import pytest
from rendering.layers import LAYERS, STORED, layered

from lfsr_cli import LfsrError, LightField
from lfsr_cli.rendering.autofocus import disparity_at, subject_disparity
from lfsr_cli.rendering.cameras import arrange


@pytest.mark.parametrize("grid", [(5, 5), (4, 4), (2, 2), (1, 7), (6, 1), (1, 2)])
def test_each_layer_and_the_subject_are_found_on_any_grid(grid):
    cameras = arrange(LightField(layered(grid)))
    for disparity, point in LAYERS.items():
        assert disparity_at(cameras, *point) == pytest.approx(disparity, abs=0.1)
    assert subject_disparity(cameras) == pytest.approx(0.45, abs=0.1)


@pytest.mark.parametrize("orientation", STORED)
def test_the_subject_has_the_sign_of_the_stored_steps(orientation):
    store, sign = STORED[orientation]
    cameras = arrange(LightField(store(layered())))
    assert subject_disparity(cameras) == pytest.approx(0.45 * sign, abs=0.1)


def test_dim_noisy_vignetted_views_are_no_obstacle():
    falloff = 1 - 0.08 * np.add.outer(*[np.arange(-2, 3) ** 2] * 2)
    noise = np.random.default_rng(0).normal(0, 40, layered().shape)
    views = (layered() * 8.0 * falloff[..., None, None, None] + noise).clip(0).astype("u2")
    cameras = arrange(LightField(views))
    for disparity, point in LAYERS.items():
        assert disparity_at(cameras, *point) == pytest.approx(disparity, abs=0.1)


def test_a_camera_arrays_wide_parallax_is_found():
    backdrop = np.pad(layered()[2, 2], [(48, 48), (48, 48), (0, 0)], mode="reflect")
    views = np.array(
        [[np.roll(backdrop, (17 * r, 17 * c), (0, 1)) for c in (-1, 0, 1)] for r in (-1, 0, 1)]
    )
    cameras = arrange(LightField(views))
    assert disparity_at(cameras, 100, 90) == pytest.approx(17, abs=0.1)
    assert subject_disparity(cameras) == pytest.approx(17, abs=0.1)


def test_a_point_on_a_plain_patch_takes_the_depth_around_it():
    picture = layered()[2, 2].copy()
    picture[30:66, 78:114] = 128
    views = np.array([[np.roll(picture, 2 * column, 1) for column in range(-2, 3)]])
    noisy = (views + np.random.default_rng(0).normal(0, 2, views.shape)) / 255
    assert disparity_at(arrange(LightField(noisy)), 96, 48) == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("shape", [(3, 3, 20, 30, 3), (1, 1, 20, 30, 1), (2, 2, 1, 1, 1)])
def test_a_blank_scene_is_focused_at_zero(shape):
    cameras = arrange(LightField(np.full(shape, 90, "u1")))
    assert disparity_at(cameras, 0, 0) == subject_disparity(cameras) == 0


def test_a_point_outside_is_refused():
    with pytest.raises(LfsrError, match="outside the 192x96"):
        disparity_at(arrange(LightField(layered())), 192, 0)
