import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lfsr_cli.imaging.sharpening import Sharpening


@given(st.floats(0.1, 2), st.floats(0.5, 2), st.integers(1, 30), st.integers(1, 30))
def test_undoing_gives_the_view_back(amount, radius, height, width):
    view = np.random.default_rng(0).random((height, width), np.float32)
    sharpening = Sharpening(amount, radius)
    np.testing.assert_allclose(sharpening.undone(sharpening.applied(view)), view, atol=2e-3)


def test_an_edge_gets_a_halo_on_each_side():
    edge = np.tile(np.repeat(np.float32([0.25, 0.75]), 8), (4, 1))
    line = Sharpening(0.6).applied(edge)[0]
    assert line[7] < 0.2 and line[8] > 0.8
    np.testing.assert_allclose(line[[0, -1]], [0.25, 0.75], atol=1e-6)
