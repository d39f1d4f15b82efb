import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import scene

from lfsr_cli.geometry.orientation import find_orientation, to_standard


@given(
    st.integers(0, 2),
    st.sampled_from([(5, 5), (2, 2), (3, 7)]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_all_eight_arrangements_are_named_and_undone(seed, grid, flip_rows, flip_columns, swap):
    standard = scene(grid, seed=seed)
    views = standard[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1]
    views = views.swapaxes(0, 1) if swap else views
    words = ["swapped"] * swap + ["mirrored"] * (flip_rows != flip_columns)
    assert find_orientation(views) == ("-".join(words) or "standard")
    undone = to_standard(views, find_orientation(views))
    assert np.array_equal(undone, standard) or np.array_equal(undone, standard[::-1, ::-1])


@pytest.mark.parametrize("grid", [(1, 9), (9, 1)])
def test_a_rail_is_standard_or_swapped(grid):
    assert find_orientation(scene(grid)) == "standard"
    assert find_orientation(scene(grid).swapaxes(0, 1)) == "swapped"


def test_without_parallax_it_is_unknown():
    still = np.broadcast_to(scene()[2, 2], scene().shape)
    noisy = still + np.random.default_rng(0).normal(0, 2, still.shape)
    for views in (still, noisy, np.zeros_like(still), scene()[:1, :1], scene()[:, :, :1, :1]):
        assert find_orientation(views) == "unknown"
