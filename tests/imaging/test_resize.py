import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lfsr_cli.imaging import resize


@pytest.mark.parametrize("scale", [2, 4])
@pytest.mark.parametrize("shrinking", [False, True])
def test_it_is_pillows_bicubic_on_a_mirrored_image(scale, shrinking):
    image = np.random.default_rng(0).random((24, 32), np.float32)
    padded = Image.fromarray(np.pad(image, 16, mode="symmetric"))
    factor = 1 / scale if shrinking else scale
    expected = np.asarray(padded.resize((int(64 * factor), int(56 * factor)), Image.BICUBIC))
    edge = int(16 * factor)
    result = (resize.shrink if shrinking else resize.enlarge)(image, scale)
    np.testing.assert_allclose(result, expected[edge:-edge, edge:-edge], atol=1e-5)


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from([2, 4]))
def test_a_flat_image_stays_flat_at_any_size(height, width, scale):
    large = resize.enlarge(np.full((2, height, width), 0.3), scale)
    assert large.shape == (2, height * scale, width * scale)
    np.testing.assert_allclose(resize.shrink(large, scale), 0.3, atol=1e-6)
