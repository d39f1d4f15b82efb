from dataclasses import replace

import numpy as np
import pytest
import torch
from support import drawn, scene, shrunk

from lfsr_cli import LfsrError, LightField, load_model, upscale
from lfsr_cli.evaluation.metrics import psnr
from lfsr_cli.imaging import resize
from lfsr_cli.system import machine

TRUTH = drawn(1, size=(128, 160))
SMALL = shrunk(TRUTH, 4)


def score(views, truth=TRUTH):
    return psnr(LightField(views).luma(), LightField(truth).luma()).mean()


def bicubic(views, scale):
    return np.moveaxis(resize.enlarge(np.moveaxis(views, -1, 2), scale), 2, -1)


def test_through_ycbcr_and_back_is_bicubic_on_rgba():
    views = np.concatenate([SMALL, SMALL[..., :1]], -1).astype("u2") * 257
    result = upscale(LightField(views), 2, "bicubic", tile=9).views
    assert result.dtype == np.uint16
    np.testing.assert_allclose(result, bicubic(views, 2).clip(0, 65535), atol=0.6)


def test_the_network_changes_luma_alone():
    views = SMALL / np.float32(510) + 0.25
    change = upscale(LightField(views)).views - bicubic(views, 4)
    assert np.abs(change).mean() > 1e-3
    assert np.ptp(change, axis=-1).max() < 1e-4


def test_any_tile_size_scores_the_same():
    whole = upscale(LightField(SMALL)).views
    for tile in (1, 20):
        assert score(upscale(LightField(SMALL), tile=tile).views) == pytest.approx(
            score(whole), abs=0.02
        )


def test_eight_arrangements_score_alike_and_come_back_in_place():
    scores = []
    for flips in ((), (0,), (1,), (0, 1)):
        for order in ((0, 1, 2, 3, 4), (1, 0, 2, 3, 4)):
            result = upscale(LightField(np.flip(SMALL, flips).transpose(order))).views
            scores.append(score(np.flip(result.transpose(order), flips)))
    assert np.ptp(scores) < 0.05
    forced = upscale(LightField(SMALL[::-1]), orientation="standard").views[::-1]
    assert score(forced) < min(scores) - 0.5


def test_the_ensemble_gains_and_commutes_with_a_transpose():
    small, truth = SMALL[:3, :, :16, :16], TRUTH[:3, :, :64, :64]
    exactly = {"ensemble": True, "precision": "float32"}
    result = upscale(LightField(small), **exactly).views
    assert score(result, truth) > score(upscale(LightField(small)).views, truth)
    turned = upscale(LightField(small.transpose(1, 0, 3, 2, 4)), **exactly).views
    np.testing.assert_allclose(turned.transpose(1, 0, 3, 2, 4), result, atol=1)


def test_black_corners_stay_black_and_spare_their_neighbours():
    small = SMALL.copy()
    small[::4, ::4] = 0
    result, clean = upscale(LightField(small)).views, upscale(LightField(SMALL)).views
    assert not result[::4, ::4].any()
    assert result[0, 1].mean() == pytest.approx(clean[0, 1].mean(), abs=0.3)
    assert (
        score(result[:1, 1:4], TRUTH[:1, 1:4])
        > score(bicubic(SMALL, 4)[:1, 1:4] / 255, TRUTH[:1, 1:4]) + 1
    )


@pytest.mark.parametrize("shape", [(1, 1, 9, 9, 1), (17, 17, 3, 2, 2), (1, 9, 1, 1, 3)])
def test_a_flat_light_field_of_any_shape_stays_flat(shape):
    result = upscale(LightField(np.full(shape, 100, np.uint8)), 2).views
    assert result.shape == (*shape[:2], 2 * shape[2], 2 * shape[3], shape[4])
    np.testing.assert_allclose(result, 100, atol=2)


def test_dpt_covers_a_larger_grid_with_windows_and_refuses_a_smaller():
    views, model = scene((5, 7), (8, 8)), load_model("dpt", 2)
    model.config = replace(model.config, exposure=False)  # A window alone would find another.
    result = upscale(LightField(views), model=model, orientation="standard").views
    for window, kept in ((np.s_[:, :5], np.s_[:, :3]), (np.s_[:, 2:], np.s_[:, -4:])):
        alone = upscale(LightField(views[window]), model=model, orientation="standard").views
        np.testing.assert_array_equal(result[kept], alone[kept])
    with pytest.raises(LfsrError, match=r"5x5 views or more.*3x7"):
        upscale(LightField(views[:3]), model=model)


def test_a_result_that_is_not_finite_is_an_error():
    model = load_model("dpt-lite")
    torch.nn.init.constant_(model.upsampler.weight, 3e38)
    with pytest.raises(LfsrError, match="not finite"):
        upscale(LightField(SMALL[:2, :2]), model=model)


def test_a_result_larger_than_memory_is_refused(monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: SMALL.nbytes)
    with pytest.raises(LfsrError, match="memory is free"):
        upscale(LightField(SMALL))
