import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, drawn, needs_shared

from lfsr_cli import LightField, read
from lfsr_cli.geometry.lenslets import find_lattice
from lfsr_cli.imaging.degrade import Degradation, parse
from lfsr_cli.imaging.lattice import Lattice

TRUTH = LightField(drawn(grid=(3, 3), size=(192, 192))).luma()
lattices = st.builds(Lattice, st.floats(0, 1), st.floats(0.128, 0.14), st.booleans())


def recorded(degradation):
    return degradation.apply(TRUTH, 2, np.random.default_rng(0))[0][..., None]


@given(lattices, st.integers(0, 8), st.integers(0, 8), st.booleans(), st.booleans())
def test_a_lattice_follows_its_picture(lattice, top, left, along_y, along_x):
    maps = lattice.maps(11, 14)
    cropped = lattice.cropped(top, left).maps(11 - top, 14 - left)
    np.testing.assert_allclose(cropped, maps[:, top:, left:], atol=1e-5)
    np.testing.assert_allclose(lattice.transposed().maps(14, 11), maps.swapaxes(1, 2), atol=1e-5)
    expected = np.flip(maps, [1] * along_y + [2] * along_x).copy()
    if along_y if lattice.along_y else along_x:
        expected[1] *= -1  # The lenslet on a pixel's left is now on its right.
    flipped = lattice.flipped((11, 14), along_y, along_x)
    np.testing.assert_allclose(flipped.maps(11, 14), expected, atol=1e-5)


@pytest.mark.parametrize("phase", [0, 0.3, 0.62])
@pytest.mark.parametrize("turned", [False, True])
def test_a_simulated_lattice_is_found_where_it_lies(phase, turned):
    lattice = Lattice(phase)
    views = recorded(Degradation(lattice=lattice, noise=2, shared=0.7, rounded=True))
    if turned:
        views, lattice = views.swapaxes(2, 3), lattice.transposed()
    assert np.abs(find_lattice(views).maps(96, 96) - lattice.maps(96, 96)).max() < 0.3


@pytest.mark.parametrize("degradation", ["bicubic", "aliased", "jpeg=40", "pattern", "noise"])
def test_square_pixels_show_none(degradation):
    assert find_lattice(recorded(parse(degradation))) is None


def test_flat_and_tiny_views_show_none():
    assert find_lattice(np.zeros((3, 3, 40, 40, 3), np.uint8)) is None
    assert find_lattice(recorded(parse("hexagonal"))[:, :, :3, :2]) is None


@needs_shared
@pytest.mark.parametrize(("name", "has_one"), [("lytro-toy", True), ("gantry-chess", False)])
def test_real_captures(name, has_one):
    views = read(SHARED / "lightfields/train" / name, views=3).views
    assert bool(find_lattice(views)) == has_one
