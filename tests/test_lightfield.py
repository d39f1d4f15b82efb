import numpy as np
import pytest

from lfsr_cli import LfsrError, LightField


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f8", 1)])
def test_luma_is_studio_range(dtype, white):
    colours = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]]) * white
    luma = LightField(colours.astype(dtype).reshape(1, 1, 1, 5, 3)).luma().ravel() * 255
    np.testing.assert_allclose(luma, [16, 235, 81.481, 144.553, 40.966], atol=1e-3)


def test_grey_has_the_luma_of_the_same_grey_in_rgb():
    grey = np.arange(256, dtype="u1").reshape(1, 1, 16, 16)
    rgb = LightField(np.stack([grey] * 3, -1))
    np.testing.assert_allclose(LightField(grey).luma(), rgb.luma(), atol=1e-6)


@pytest.mark.parametrize(
    "views", [np.zeros((5, 8, 8)), np.zeros((2, 2, 3, 8, 8)), np.zeros((2, 2, 8, 8), int)]
)
def test_other_arrays_are_refused(views):
    with pytest.raises(LfsrError, match="views must be"):
        LightField(views)


@pytest.mark.parametrize(("count", "grid"), [(25, "5, 5"), (12, "3, 4"), (7, "1, 7")])
def test_a_stack_of_images_is_told_how_to_become_a_grid(count, grid):
    with pytest.raises(LfsrError, match=rf"reshape\({grid}, 32, 32, 3\)"):
        LightField(np.zeros((count, 32, 32, 3), "u1"))
