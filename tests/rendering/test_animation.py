from pathlib import Path

import cv2
import numpy as np
import pytest
from rendering.layers import LAYERS, WIDTH, around, layered, psnr, sharpest_layer

from lfsr_cli import LightField
from lfsr_cli.rendering.animation import circling, focusing
from lfsr_cli.rendering.panels import make_panels


def panels_of(views):
    return make_panels([(Path("scene"), LightField(views))], WIDTH, None)


def position(frame, point):
    """How far the layer at `point` is from its place in the central view."""
    a, b = (around(p[..., 1], point, 16).astype("f4") for p in (layered()[2, 2], frame))
    warp = np.eye(2, 3, dtype="f4")
    warp[:, 2] = cv2.phaseCorrelate(a, b)[0]
    return cv2.findTransformECC(a, b, warp, cv2.MOTION_TRANSLATION)[1][:, 2]


def test_every_layer_glides_around_its_own_circle():
    frames = list(circling(panels_of(layered()), 40))
    angles = np.arange(40) * 2 * np.pi / 40
    for disparity, point in LAYERS.items():
        expected = 2 * disparity * np.column_stack([np.cos(angles), np.sin(angles)])
        np.testing.assert_allclose([position(f, point) for f in frames], expected, atol=0.15)


def test_a_viewpoint_between_two_views_is_as_a_camera_there_sees_it():
    row = layered((1, 5))
    between = list(circling(panels_of(row[:, ::2]), 6))[1]
    for point in LAYERS.values():
        assert psnr(around(between, point), around(row[0, 3], point)) > 35


def test_the_circle_keeps_its_brightness_under_a_lens_with_dark_corners():
    views = layered().copy()
    views[[0, 4]] //= 2
    views[::4, ::4] = 0
    levels = [frame.mean() for frame in circling(panels_of(views), 24)]
    assert levels == pytest.approx([views[2, 2].mean()] * 24, rel=0.05)


@pytest.mark.parametrize("count", [12, 13])
def test_the_focus_goes_through_every_layer_and_back(count):
    frames = list(focusing(panels_of(layered()), count))
    assert len(frames) == count
    order = [sharpest_layer(frame) for frame in frames]
    assert order[:7] == sorted(order[:7])
    assert set(order) == set(LAYERS)
    np.testing.assert_array_equal(frames[1:], frames[:0:-1])
