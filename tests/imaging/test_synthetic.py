import numpy as np

from lfsr_cli.imaging.synthetic import Layer, random_scene, render


def test_a_plane_moves_by_its_disparity_in_the_standard_orientation():
    picture = np.random.default_rng(0).integers(0, 256, (96, 96, 1), np.uint8)
    views = render([Layer(picture, None, 2)], (3, 3), (32, 32))
    np.testing.assert_array_equal(views[1, 2, :, 2:], views[1, 1, :, :-2])
    np.testing.assert_array_equal(views[2, 1, 2:], views[1, 1, :-2])


def test_the_seed_decides_the_scene():
    first, again, other = (
        random_scene(np.random.default_rng(s), (2, 3), (24, 32)) for s in (1, 1, 2)
    )
    assert first.shape == (2, 3, 24, 32, 3)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
