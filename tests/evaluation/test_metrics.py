import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support import drawn

from lfsr_cli import LightField
from lfsr_cli.evaluation import metrics


@given(st.integers(0, 3), st.integers(11, 40), st.floats(0.001, 0.2))
def test_against_scikit_image(seed, height, noise):
    truth = LightField(drawn(seed)[:1, :2, :height]).luma()
    result = truth + np.random.default_rng(seed).normal(0, noise, truth.shape).astype("f4")
    pairs = list(zip(truth[0].astype(float), result[0].astype(float), strict=True))
    expected = [
        np.mean(
            [structural_similarity(*pair, gaussian_weights=True, data_range=r) for pair in pairs]
        )
        for r in (1, 2)
    ]
    assert metrics.ssim(result, truth) == pytest.approx(expected, abs=2e-5)
    decibels = [peak_signal_noise_ratio(*pair, data_range=1) for pair in pairs]
    assert metrics.psnr(result, truth)[0] == pytest.approx(decibels, abs=1e-3)


def test_the_epipolar_error_sees_flicker_and_not_a_shared_error():
    truth = np.zeros((3, 3, 8, 8))
    flicker = 0.05 * (-1) ** np.arange(9).reshape(3, 3, 1, 1) + truth
    assert metrics.epipolar_psnr(truth + 0.05, truth) == metrics.PSNR_CAP
    assert metrics.epipolar_psnr(flicker, truth) == pytest.approx(20)
    assert metrics.epipolar_psnr(flicker[:1, :1], truth[:1, :1]) is None
