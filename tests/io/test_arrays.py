import h5py
import numpy as np
import pytest
import tifffile
from einops import rearrange
from scipy.io import savemat
from scipy.io.matlab import matfile_version
from support import scene, tiled

from lfsr_cli import LfsrError, LightField, read, upscale, write
from lfsr_cli.imaging import resize
from lfsr_cli.imaging.color import RGB_TO_YCBCR
from lfsr_cli.io.detect.axes import propose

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
        (np.zeros((3, 3, 3, 20, 20)), "which axes.*--grid"),
        (np.zeros((9, 20, 20, 3)), "give --grid"),
        (np.zeros((20, 20)), "not a light field"),
        (np.full((2, 2, 8, 8), np.nan), "NaN"),
        (np.full((2, 2, 8, 8), 1000), "white is unknown"),
        (np.zeros((2, 2, 8, 8), complex), "complex"),
        (np.array([{}], object), "object values"),
    ],
)
def test_arrays_that_cannot_be_understood(tmp_path, values, message):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(LfsrError, match=message):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.mat", "a.h5", "a.npy", "a.npz"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_truncated_arrays(tmp_path, name, share):
    write(LightField(VIEWS), tmp_path / name)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * share)])
    with pytest.raises(LfsrError, match="copy it again"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.mat", "a.h5", "a.npy", "a.npz"])
@pytest.mark.parametrize("kept", [0, 12])
def test_zeroed_arrays(tmp_path, name, kept):
    write(LightField(VIEWS), tmp_path / name)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[:kept].ljust(len(data), b"\0"))
    with pytest.raises(LfsrError, match=name):
        read(tmp_path / name)


@pytest.mark.parametrize("grid", [(5, 5), (3, 3), (1, 9), (3, 4)])
@pytest.mark.parametrize(
    "order",
    [
        *("u v c h w", "c u v h w", "h w u v c", "h w c u v", "1 u v h w c"),
        *("(u v) h w c", "(u v) c h w", "1 (u v) c h w", "h w c (u v)"),
        *("u v h w", "h w u v", "(u v) h w", "(u v) 1 h w", "h w (u v)"),
    ],
)
def test_axes_in_any_usual_order(tmp_path, order, grid):
    views = scene(grid) if "c" in order else scene(grid)[..., :1]
    source = "u v h w c" if "c" in order else "u v h w 1"
    np.save(tmp_path / "a.npy", rearrange(views, f"{source} -> {order}"))
    if (order, grid) == ("(u v) 1 h w", (1, 9)):  # In the documented order, that is a column.
        views = views.swapaxes(0, 1)
    np.testing.assert_array_equal(read(tmp_path / "a.npy").views, views)


@pytest.mark.parametrize("shape", [(25, 3, 40, 48), (25, 40, 48, 3), (40, 48, 5, 5, 3)])
def test_without_parallax_only_the_documented_order_is_believed(tmp_path, shape):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).integers(256, size=shape))
    with pytest.raises(LfsrError, match="--grid"):
        read(tmp_path / "a.npy")
    assert read(tmp_path / "a.npy", grid=(5, 5)).views.shape == (5, 5, 40, 48, 3)
    np.save(tmp_path / "b.npy", np.zeros((3, 3, 40, 48)))
    assert read(tmp_path / "b.npy").views.shape == (3, 3, 40, 48, 1)


def save_in_matlab_struct(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["scene/f"] = np.ones((1, 1))
        file.create_dataset("scene/LF", data=VIEWS.T).attrs["MATLAB_class"] = np.bytes_("uint8")


def save_as_octave(path):
    with h5py.File(path, "w") as file:
        file["LF/type"], file["LF/value"] = np.bytes_("uint8 matrix"), VIEWS.T
        file["LF"].attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)


CONTAINERS = {
    "struct.mat": save_in_matlab_struct,
    "struct-v5.mat": lambda path: savemat(path, {"LF": {"LF": VIEWS, "f": 1.0, "name": "a"}}),
    "nested-v5.mat": lambda path: savemat(path, {"a": {"b": {"views": VIEWS}}, "s": "text"}),
    "octave.mat": save_as_octave,
    "octave.h5": save_as_octave,
    "a.npz": lambda path: np.savez_compressed(path, images=VIEWS, depth=VIEWS[..., 0], f=1),
    "hyperstack.tif": lambda path: tifffile.imwrite(path, VIEWS, imagej=True),
    "colours-as-pages.tif": lambda path: tifffile.imwrite(
        path, np.moveaxis(VIEWS, -1, 2), imagej=True
    ),
    "pages.tif": lambda path: [
        tifffile.imwrite(path, view, append=True) for view in VIEWS.reshape(-1, 40, 48, 3)
    ],
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_light_field_is_found_in_its_container_and_written_back_to_one(tmp_path, name):
    CONTAINERS[name](tmp_path / name)
    field = read(tmp_path / name)
    np.testing.assert_array_equal(field.views, VIEWS, strict=True)
    write(field, tmp_path / f"back-{name}")
    np.testing.assert_array_equal(read(tmp_path / f"back-{name}").views, VIEWS, strict=True)


def test_two_light_fields_in_one_file_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", left=VIEWS, right=VIEWS)
    with pytest.raises(LfsrError, match="left, right"):
        read(tmp_path / "a.npz")


@pytest.mark.parametrize("share", [0.3, 0.5, 0.75, 0.99])
@pytest.mark.parametrize("name", ["pages.tif", "hyperstack.tif"])
def test_a_truncated_stack_is_not_a_smaller_one(tmp_path, name, share):
    CONTAINERS[name](tmp_path / name)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(len(data) * share)])
    with pytest.raises(LfsrError, match="copy it again"):
        read(tmp_path / name)


@pytest.mark.parametrize("scale", [2, 4])
def test_basiclfsrs_inference_file_gives_colour(tmp_path, scale):
    views = scene() / 510 + 0.25
    ycbcr = views @ RGB_TO_YCBCR[:, :3].T + RGB_TO_YCBCR[:, 3]
    large = np.moveaxis(resize.enlarge(np.moveaxis(ycbcr, -1, 2), scale), 2, -1)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["Lr_SAI_y"] = tiled(ycbcr[..., 0]).T.astype("f4")
        file["Hr_SAI_y"] = np.zeros(tiled(large[..., 0]).T.shape, "f4")
        file["Sr_SAI_cbcr"] = tiled(large[..., 1:]).T
    np.testing.assert_allclose(read(tmp_path / "a.h5").views, views, atol=1e-4)


def test_slices_across_a_stack_are_not_views():
    assert propose("", (25, 48, 64, 1), None) == ["nhwc"]
    assert propose("", (25, 48, 64), None) == ["nhw"]
