import numpy as np
import pytest
from support import two_planes

from lfsr_cli.geometry.disparity import disparity_range, mismatch


@pytest.mark.parametrize("grid", [(3, 3), (1, 3), (2, 1)])
@pytest.mark.parametrize(("far", "near"), [(-0.6, 0.9), (2, 6)])
def test_the_range_is_that_of_the_planes(grid, far, near):
    assert disparity_range(two_planes(far, near, grid)) == pytest.approx((far, near), abs=0.4)


def test_one_view_or_a_flat_scene_has_no_range():
    assert disparity_range(two_planes(0, 1, (1, 1))) is None
    assert disparity_range(np.zeros((3, 3, 40, 40, 1), np.uint8)) is None


@pytest.mark.parametrize("place", [(0, 0), (1, 1), (2, 1)])
def test_each_pixel_fits_best_at_its_planes_disparity(place):
    luma = two_planes(-2, 3)[..., 0] / np.float32(255)
    best = np.argmin([mismatch(luma, place, disparity) for disparity in range(-4, 5)], 0) - 4
    assert (best[40:56, 40:56] == 3).all()
    assert (best[6:12, 6:12] == -2).all()
