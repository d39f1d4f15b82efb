import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.io.matlab import matfile_version
from support import scene, tiled

from lfsr_cli import LfsrError, LightField, read, upscale, write

VIEWS = scene((3, 4))
LUMA = LightField(scene()).luma()


def save_matlab(path, values):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_dataset("LF", data=values.T).attrs["MATLAB_class"] = np.bytes_("double")


def test_lftoolbox_stays_lftoolbox(tmp_path):
    views = np.concatenate([VIEWS, VIEWS[..., :1]], -1).astype("u2") * 251
    save_matlab(tmp_path / "a__Decoded.mat", views)
    write(read(tmp_path / "a__Decoded.mat"), tmp_path / "b.mat")
    with h5py.File(tmp_path / "b.mat") as file:
        np.testing.assert_array_equal(file["LF"][()].T, views, strict=True)


@pytest.mark.parametrize(
    "save", [save_matlab, lambda p, v: savemat(p, {"LF": v}, do_compression=True)]
)
def test_basiclfsr_scenes_and_dpt_results(tmp_path, save):
    save(tmp_path / "a.mat", VIEWS / 255)
    np.testing.assert_array_equal(read(tmp_path / "a.mat").views, VIEWS / 255)
    save(tmp_path / "b.mat", LUMA)
    np.testing.assert_array_equal(read(tmp_path / "b.mat").luma(), LUMA)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4"])
def test_old_hci(tmp_path, dtype):
    with h5py.File(tmp_path / "lf.h5", "w") as file:
        file["LF"], file["GT_DEPTH"] = VIEWS.astype(dtype), np.zeros((3, 4, 40, 48))
    np.testing.assert_array_equal(read(tmp_path).views, VIEWS, strict=True)


@pytest.mark.parametrize("keys", [("Lr_SAI_y", "Hr_SAI_y"), ("data", "label")])
def test_a_prepared_pair_is_luma_already(tmp_path, keys):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file[keys[0]], file[keys[1]] = tiled(LUMA).T, np.zeros((480, 400), "f4")
    field = read(tmp_path / "a.h5")
    np.testing.assert_array_equal(field.luma(), LUMA)
    large = upscale(field, 2, "bicubic")
    for name in ("b.h5", "b.mat", "b.npy", "b"):
        write(large, tmp_path / name)
        inside = large.luma().clip(16 / 255, 235 / 255)
        np.testing.assert_allclose(
            read(tmp_path / name).luma().clip(16 / 255, 235 / 255), inside, atol=1e-5
        )


@pytest.mark.parametrize("channels", [1, 3])
def test_our_mat_is_what_basiclfsr_loads(tmp_path, channels):
    write(LightField(VIEWS[..., :channels]), tmp_path / "a.mat")
    assert matfile_version(tmp_path / "a.mat") == (2, 0)
    with h5py.File(tmp_path / "a.mat") as file:
        loaded = np.array(file["LF"]).transpose(4, 3, 2, 1, 0)[..., 0:3]
        assert file["LF"].attrs["MATLAB_class"] == b"single"
    np.testing.assert_allclose(
        loaded, np.broadcast_to(VIEWS[..., :channels] / 255, VIEWS.shape), atol=1e-7
    )


@pytest.mark.parametrize("trick", ["external link", "soft link", "external storage", "virtual"])
def test_an_hdf5_file_cannot_make_us_read_another(tmp_path, trick):
    with h5py.File(tmp_path / "private.h5", "w") as file:
        file["LF"] = VIEWS
    other = str(tmp_path / "private.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if trick == "external link":
            file["LF"] = h5py.ExternalLink(other, "LF")
        elif trick == "soft link":
            file["out"], file["LF"] = h5py.ExternalLink(other, "/"), h5py.SoftLink("/out/LF")
        elif trick == "external storage":
            file.create_dataset("LF", VIEWS.shape, "u1", external=[(other, 0, VIEWS.nbytes)])
        else:
            layout = h5py.VirtualLayout(VIEWS.shape, "u1")
            layout[:] = h5py.VirtualSource(other, "LF", VIEWS.shape)
            file.create_virtual_dataset("LF", layout)
    with pytest.raises(LfsrError, match="another file"):
        read(tmp_path / "a.h5")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.zeros((3, 3, 3, 20, 20)), "not a light field"),
        (np.zeros((9, 20, 20, 3)), "not a light field"),
        (np.full((2, 2, 8, 8), np.nan), "NaN"),
        (np.full((2, 2, 8, 8), 1000.5), "white is unknown"),
        (np.zeros((2, 2, 8, 8), complex), "complex"),
        (np.array([{}], object), "not a whole"),
    ],
)
def test_arrays_that_cannot_be_understood(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(LfsrError, match=message):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.mat", "a.h5", "a.npy"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_truncated_arrays(tmp_path, name, share):
    write(LightField(VIEWS), tmp_path / name)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * share)])
    with pytest.raises(LfsrError, match="copy it again"):
        read(tmp_path / name)
