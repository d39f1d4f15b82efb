"""The steps around a network: lattice, shifts and exposure. Stand-ins show what it is given."""

import numpy as np
import pytest
from support import drawn, two_planes

from lfsr_cli import LightField
from lfsr_cli.choices import Orientation
from lfsr_cli.imaging import degrade, resize
from lfsr_cli.imaging.color import BLACK, SPAN
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.inference import pipeline, shifts
from lfsr_cli.inference.enlarger import Enlarger


class Watcher(Enlarger):
    """Bicubic, which keeps its inputs and declares the given steps."""

    margin = 8

    def __init__(self, *steps):
        super().__init__(2)
        self.calls = []
        for step in steps:
            setattr(self, f"takes_{step}", True)

    def __call__(self, luma, lattice=None):
        self.calls.append((luma.copy(), lattice))
        return super().__call__(luma)

    def run(self, field, **settings):
        return pipeline.enlarge(field, self, pipeline.Settings(**settings)).field.views


@pytest.mark.parametrize("orientation", Orientation)
@pytest.mark.parametrize("along_y", [False, True])
@pytest.mark.parametrize("ensemble", [False, True])
def test_the_maps_lie_on_the_pixels_under_crops_tiles_and_flips(orientation, along_y, ensemble):
    lattice = Lattice(0.2, along_y=along_y)
    # Each pixel's value is its own cosine, so the input shows what the maps should be.
    views = np.tile(0.5 + lattice.maps(50, 61)[0] / 4, (3, 2, 1, 1))
    field = LightField(views, is_luma=True, lattice=lattice).crop(slice(3, 48), slice(5, 60))
    watcher = Watcher("lattice")
    watcher.run(field, tile=25, orientation=orientation, ensemble=ensemble)
    assert len(watcher.calls) >= 6
    for luma, (cosine, sine) in watcher.calls:
        np.testing.assert_allclose(0.5 + cosine / 4, luma[0, 0], atol=1e-5)
        turn = np.angle((cosine + 1j * sine)[:, 1:] / (cosine + 1j * sine)[:, :-1])
        np.testing.assert_allclose(turn, -2 * np.pi * lattice.frequency, atol=1e-4)


def test_a_network_that_declares_no_step_gets_the_input_as_it_is():
    truth = LightField(drawn(grid=(3, 3), size=(192, 192))).luma()
    small, _ = degrade.parse("hexagonal,dark,wide=6").apply(truth, 2, np.random.default_rng(0))
    plain, trained = Watcher(), Watcher("lattice")
    for watcher in (plain, trained):
        watcher.run(LightField(small, is_luma=True), orientation="standard", tile=99)
    [(luma, maps)] = plain.calls
    np.testing.assert_array_equal(luma, small)
    assert maps is None
    assert trained.calls[0][1] is not None


@pytest.mark.parametrize(
    ("far", "near", "runs"), [(-0.3, 0.4, 1), (5, 5.4, 1), (-7, -7, 1), (1, 7, 2)]
)
def test_a_tile_is_run_once_for_each_depth_beyond_reach_and_comes_back_in_place(far, near, runs):
    field = LightField(two_planes(far, near) / np.float32(255), is_luma=True)
    watcher = Watcher("shifts")
    large = watcher.run(field, orientation="standard", tile=96)
    assert len(watcher.calls) == runs
    np.testing.assert_allclose(large[..., 0], resize.enlarge(field.luma(), 2), atol=1e-5)


def test_each_depth_takes_the_run_in_which_it_stood_still():
    luma = two_planes(-3, 4)[..., 0] / np.float32(255)

    def motion(views):
        return np.broadcast_to(views.std((0, 1)), views.shape).copy()

    result = shifts.enlarge(motion, luma, range(-5, 6), scale=1)[1, 1]
    for plane in (np.s_[40:56, 40:56], np.s_[8:14, 8:14]):
        assert result[plane].mean() < 0.05 * motion(luma)[1, 1][plane].mean()


@pytest.mark.parametrize("gain", [1, 1 / 64, 1e-3])
def test_the_network_sees_a_normal_range_and_a_hot_pixel_survives(gain):
    grey = two_planes(0, 1) / np.float32(255) * gain
    grey[1, 1, 20, 20] = 1
    watcher = Watcher("exposure")
    large = watcher.run(LightField(grey), orientation="standard", tile=96)
    [(luma, _)] = watcher.calls
    assert np.quantile(luma, [0.001, 0.999]) == pytest.approx([BLACK, BLACK + SPAN], abs=0.05)
    assert luma.max() < 1.2
    np.testing.assert_allclose(large, Watcher().run(LightField(grey)), atol=1e-6)
