import h5py
import numpy as np
import pytest
import tifffile
from scipy.io import savemat
from support import scene

from lfsr_cli import LightField, read, upscale

RADIANCE = (scene((3, 3)) * 3.7 - 150).astype("f4")
GREY = np.interp(scene((3, 3))[..., 1], (60, 190), (0.001, 0.999))


@pytest.mark.parametrize(
    "output", [["a.npy"], ["a.npz"], ["a.h5"], ["a.mat"], ["a", "--format", "tiff"]]
)
def test_floats_keep_any_range_where_the_format_holds_it(lfsr, output):
    np.save("in.npy", RADIANCE)
    lfsr("convert", "in.npy", "-o", *output).ok()
    np.testing.assert_array_equal(read(output[0]).views, RADIANCE, strict=True)


@pytest.mark.parametrize("flags", [[], ["--format", "ppm"], ["--naming", "ntire"]])
@pytest.mark.parametrize("offset", [-0.5, 0.5])
def test_floats_well_outside_are_clipped_only_on_request(lfsr, flags, offset):
    np.save("in.npy", GREY + offset)
    lfsr("convert", "in.npy", "-o", "out", *flags).refused("cannot hold floats", "--bits")
    lfsr("convert", "in.npy", "-o", "out", *flags, "--bits", 8).ok()
    np.testing.assert_array_equal(
        read("out").views[..., 0], np.rint((GREY + offset).clip(0, 1) * 255)
    )


def test_overshoot_is_simply_clipped(lfsr):
    np.save("in.npy", GREY * 1.2 - 0.1)
    lfsr("convert", "in.npy", "-o", "out").ok()
    assert np.ptp(read("out").views) == 65535


def test_a_network_enlarges_floats_of_any_range_alike():
    small = RADIANCE[:, :, :16, :16, :1] + 150
    bright, brighter = (upscale(LightField(small * gain), 2).views / gain for gain in (1, 64))
    np.testing.assert_allclose(brighter, bright, atol=0.01 * small.max())
    assert abs(bright.mean() / small.mean() - 1) < 0.01


def test_scores_need_to_know_white(lfsr):
    np.save("in.npy", RADIANCE)
    lfsr("eval", "in.npy", "-m", "bicubic", "--views", 3).refused("white is unknown")


def test_a_grey_mat_is_luma_only_if_its_values_say_so(lfsr):
    luma = (16 + 219 * GREY) / 255
    luma[0, 0, 0, :2] = -0.02, 1.01  # As a network overshoots.
    savemat("grey.mat", {"LF": GREY})
    savemat("luma.mat", {"LF": luma})
    for name in ("grey", "luma"):
        lfsr("convert", f"{name}.mat", "-o", f"{name}.npy").ok()
        np.testing.assert_allclose(np.load(f"{name}.npy")[1:, ..., 0], GREY[1:], atol=1e-6)


def test_levels_overrule_the_values(lfsr):
    dull = GREY / 2 + 0.25
    savemat("dull.mat", {"LF": dull})
    lfsr("convert", "dull.mat", "-o", "a.h5", "--levels", "full").ok()
    with h5py.File("a.h5") as file:
        np.testing.assert_array_equal(file["LF"][..., 0], dull)
    assert not read("a.h5").is_luma
    tifffile.imwrite("luma.tif", np.rint(16 + 219 * GREY).astype("u1"), photometric="minisblack")
    lfsr("convert", "luma.tif", "-o", "b.npy", "--levels", "studio").ok()
    np.testing.assert_allclose(np.load("b.npy")[..., 0], GREY, atol=1 / 400)
