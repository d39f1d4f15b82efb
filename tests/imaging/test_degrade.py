import cv2
import numpy as np
import pytest
from support import drawn

from lfsr_cli import LfsrError, LightField
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import BLACK, luma_to_grey
from lfsr_cli.imaging.degrade import Degradation, parse

TRUTH = LightField(drawn()).luma()
CLEAN = resize.shrink(TRUTH, 4)


def degraded(text):
    return parse(text).apply(TRUTH, 4, np.random.default_rng(0))


def test_descriptions():
    assert parse("Box, noise=4,jpeg,8bit") == Degradation("box", noise=4, jpeg=75, rounded=True)
    for wrong in ("sharpen", "noise=much", "jpeg=0", "blur=nan", "box=2"):
        with pytest.raises(LfsrError):
            parse(wrong)


def test_kernels():
    np.testing.assert_array_equal(degraded("bicubic")[0], CLEAN)
    boxes = TRUTH.reshape(5, 5, 16, 4, 16, 4).mean((3, 5))
    np.testing.assert_allclose(degraded("box")[0], boxes, atol=1e-6)
    plain = cv2.resize(TRUTH[1, 2], (16, 16), interpolation=cv2.INTER_CUBIC)
    np.testing.assert_array_equal(degraded("aliased")[0][1, 2], plain)


def test_amounts():
    assert (degraded("noise=8")[0] - CLEAN).std() * 255 == pytest.approx(8, rel=0.05)
    levels = luma_to_grey(degraded("8bit")[0]) * 255
    np.testing.assert_allclose(levels, levels.round(), atol=1e-3)
    assert (
        np.abs(degraded("jpeg=50")[0] - CLEAN).mean()
        > np.abs(degraded("jpeg=95")[0] - CLEAN).mean()
    )
    assert degraded("blur")[0].std() < degraded("bilinear")[0].std() < CLEAN.std()


def test_exposure_changes_the_truth_too():
    small, truth = degraded("dark=0.5")
    np.testing.assert_allclose(truth - BLACK, (TRUTH - BLACK) / 2, atol=1e-6)
    np.testing.assert_allclose(small, resize.shrink(truth, 4))


def test_jpeg_blocks_can_start_outside_the_image():
    truth = LightField(drawn(size=(128, 128))).luma()
    small = Degradation(jpeg=1, jpeg_offset=(3, 6)).apply(truth, 2, np.random.default_rng(0))[0]
    for axis, first_edge in ((2, 5), (3, 2)):
        steps = np.abs(np.diff(small, axis=axis)).swapaxes(axis, 0).mean((1, 2, 3))
        assert steps[:56].reshape(7, 8).mean(0).argmax() + 1 == first_edge


def test_noise_that_the_views_share():
    pattern = degraded("pattern=4")[0] - CLEAN
    assert pattern.std() * 255 == pytest.approx(4, rel=0.1)
    np.testing.assert_allclose(pattern[0, 0], pattern[3, 2], atol=1e-6)
    noise = degraded("noise=4,shared=0.8")[0] - CLEAN
    assert noise.std() * 255 == pytest.approx(4, rel=0.1)
    for apart, correlation in ((1, 0.8), (2, 0.8**4)):
        measured = np.corrcoef(noise[:, apart:].ravel(), noise[:, :-apart].ravel())[0, 1]
        assert measured == pytest.approx(correlation, abs=0.06)


@pytest.mark.parametrize(("text", "down", "across"), [("wide=3", 3, 3), ("unequal=2", 0, 2)])
def test_moved_views_are_exact_windows_of_the_truth(text, down, across):
    small, truth = degraded(text)
    edge = (64 - truth.shape[-1]) // 2
    moved = np.roll(TRUTH[3, 3], (down, across), (0, 1))
    np.testing.assert_array_equal(truth[3, 3], moved[edge:-edge, edge:-edge])
    np.testing.assert_array_equal(small, resize.shrink(truth, 4))


def test_lenslets_record_a_ramp_where_square_pixels_do():
    ramp = np.broadcast_to(np.add.outer(np.arange(64), np.arange(64.0)), (1, 1, 64, 64)) / 128
    small, _ = parse("hexagonal").apply(ramp.astype("f4"), 4, np.random.default_rng(0))
    inner = np.s_[..., 2:-2, 2:-2]
    np.testing.assert_allclose(small[inner], resize.shrink(ramp, 4)[inner], atol=5e-4)
