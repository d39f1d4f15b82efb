import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ImageCms
from rendering.layers import LAYERS, STORED, around, layered, psnr, sharpest_layer

from lfsr_cli import LfsrError, LightField, refocus
from lfsr_cli.imaging.color import grey_to_luma
from lfsr_cli.lightfield import Storage


def stripes():
    """Two views that are each other's negative once shifted by a pixel."""
    return np.tile(np.uint8([0, 255]), (1, 2, 8, 8))


@pytest.mark.parametrize("orientation", STORED)
def test_a_layer_in_focus_is_as_sharp_as_the_central_view(orientation):
    store, sign = STORED[orientation]
    field, central = LightField(store(layered())), layered()[2, 2]
    for disparity, point in LAYERS.items():
        for photo in (refocus(field, at=point), refocus(field, disparity=sign * disparity)):
            scores = {d: psnr(around(photo, p), around(central, p)) for d, p in LAYERS.items()}
            assert scores.pop(disparity) >= 35
            assert max(scores.values()) < 25


def test_it_focuses_on_the_main_subject_by_default():
    assert sharpest_layer(refocus(layered())) == 0.45


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(("dtype", "peak"), [("u1", 255), ("u2", 1023), ("u2", 65535)])
def test_a_closed_aperture_gives_the_stored_central_view_exactly(orientation, dtype, peak):
    views = np.random.default_rng(0).integers(0, peak + 1, (4, 2, 64, 64, 3)).astype(dtype)
    photo = refocus(LightField(views, peak), disparity=1.3, aperture=0, orientation=orientation)
    assert photo.dtype == dtype
    np.testing.assert_array_equal(photo, views[2, 1])


def test_a_wider_aperture_blurs_more():
    field, point = LightField(layered()), LAYERS[-1.3]
    contrasts = [
        around(refocus(field, disparity=0.45, aperture=a), point).std() for a in (0, 0.2, 0.5, 1)
    ]
    assert (np.diff(contrasts) < -1).all()


def test_light_is_added_in_linear_space():
    assert (refocus(LightField(stripes()), disparity=1)[:, 1:] == 188).all()


def test_a_colour_profile_says_what_is_linear():
    import imagecodecs

    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    for icc, expected in ((srgb, 188), (linear, 128), (b"damaged", 188)):
        photo = refocus(LightField(stripes(), storage=Storage(icc=icc)), disparity=1)
        np.testing.assert_allclose(photo[:, 1:], expected, atol=1)


@given(
    st.tuples(st.integers(1, 4), st.integers(1, 4), st.integers(1, 20), st.integers(1, 20)),
    st.integers(1, 4),
    st.floats(-30, 30),
    st.floats(0, 1),
    st.sampled_from([np.uint8(77), np.uint16(3000), np.float32(1.4), np.float64(0.2)]),
)
def test_an_even_scene_stays_even_to_its_borders(shape, channels, disparity, aperture, value):
    field = LightField(np.full((*shape, channels), value))
    photo = refocus(field, disparity=disparity, aperture=aperture)
    assert photo.shape == (*shape[2:], channels - field.has_alpha)
    assert photo.dtype == value.dtype
    np.testing.assert_allclose(photo, value, rtol=1e-4)


def test_the_borders_hold_the_scene_and_no_smear():
    picture = layered()[2, 2]
    views = np.array([[picture[r : r + 80, c : c + 80] for c in (0, 4, 8)] for r in (0, 4, 8)])
    np.testing.assert_array_equal(refocus(LightField(views), disparity=-4), views[1, 1])


def test_unlit_views_are_left_out_and_dim_ones_do_not_darken():
    views = layered().copy()
    views[[0, 4], 1:4] //= 2
    views[::4, ::4] = np.random.default_rng(0).integers(0, 12, views[::4, ::4].shape)
    photo, point = refocus(LightField(views), disparity=0.45), LAYERS[0.45]
    assert psnr(around(photo, point), around(views[2, 2], point)) >= 35


def test_alpha_weighs_the_views_and_is_not_in_the_photograph():
    views = np.full((3, 3, 16, 16, 4), 200, "u1")
    views[0, 1, 4:8] = 0
    photo = refocus(LightField(views), disparity=0)
    np.testing.assert_array_equal(photo, views[1, 1, ..., :3])


def test_a_cut_out_keeps_its_transparency():
    views = np.zeros((3, 3, 16, 16, 4), "u1")
    views[:, :, 4:12, 4:12] = 200, 100, 50, 255
    photo = refocus(LightField(views), disparity=1)
    assert photo[8, [0, 3, 4, 8], 3].tolist() == [0, 85, 170, 255]
    np.testing.assert_allclose(photo[8, 3, :3], (200, 100, 50), atol=1)


def test_studio_luma_comes_out_as_grey():
    grey = layered()[..., 0] / np.float32(255)
    photo = refocus(LightField(grey_to_luma(grey), is_luma=True), disparity=0, aperture=0)
    np.testing.assert_allclose(photo[..., 0], grey[2, 2], atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"aperture": 1.5},
        {"disparity": np.nan},
        {"at": (1, 1), "disparity": 0},
        {"orientation": "x"},
        {"at": "3,4"},
        {"at": (np.nan, 1)},
        {"aperture": "wide"},
        {"disparity": "2"},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(LfsrError):
        refocus(LightField(stripes()), **settings)
