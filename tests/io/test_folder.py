import shutil

import numpy as np
import pytest
from support import save_image, save_views, scene

from lfsr_cli import LfsrError, read

VIEWS = scene((3, 4))
SCHEMES = {
    "hci": lambda r, c, i: f"input_Cam{i:03}.png",
    "gantry": lambda r, c, i: f"out_{r:02}_{c:02}_{-780.13 + r - c:.6f}_{3.3 - c * 2:.6f}_.png",
    "pleno": lambda r, c, i: f"{c:03}_{r:03}.ppm",
    "inria": lambda r, c, i: f"lf_{r + 8}_{c + 8}.png",
    "ntire": lambda r, c, i: f"View_{r}_{c}.bmp",
    "scene name": lambda r, c, i: f"Ankylosaurus & Diplodocus 1_{r}_{c}.bmp",
    "a scene called mask": lambda r, c, i: f"Mask_{r}_{c}.png",
    "plenopticam": lambda r, c, i: f"viewpoints_7px/{r:02}_{c:02}.png",
    "from one": lambda r, c, i: f"img-{i + 1:02}.tif",
    "unpadded": lambda r, c, i: f"frame{i}.webp",
    "letter case": lambda r, c, i: f"Frame_{i:03}.PNG" if i % 2 else f"frame_{i:03}.png",
    "signed": lambda r, c, i: f"cam_{r - 1}_{c - 2}.png",
    "every other": lambda r, c, i: f"v-{2 * r}-{2 * c}.png",
    "snaking with places": lambda r, c, i: (
        f"IMG_01_{4 * r + (3 - c if r % 2 else c):03}_{r}_{c}.png"
    ),
    "snaking": lambda r, c, i: f"{4 * r + (3 - c if r % 2 else c)}.png",
    "part of a 9x9": lambda r, c, i: f"input_Cam{9 * r + c + 20:03}.png",
}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_naming_schemes_among_stray_files(tmp_path, scheme):
    folder = save_views(tmp_path / "Szene [1] 光场 é", VIEWS, SCHEMES[scheme])
    for name in (".DS_Store", "Thumbs.db", "._00_00.png", "notes.txt"):
        (folder / name).write_bytes(b"\0\5")
    for name in ("preview.png", "mask_planes_lowres.png", "depth_1.png", "depth_2.png"):
        save_image(folder / name, VIEWS[0, 0, :9])
    np.testing.assert_array_equal(read(folder).views, VIEWS)


def test_a_depth_map_for_every_view_is_not_a_view(folder):
    save_views(folder, scene()[..., :1], lambda r, c, i: f"disp_{r}_{c}.png")
    np.testing.assert_array_equal(read(folder).views, scene())


@pytest.mark.parametrize("grid", [(1, 9), (3, 3), (2, 2), (2, 6), (6, 2), (1, 2), (1, 7)])
def test_a_running_number_gets_its_grid_from_the_parallax(tmp_path, grid):
    save_views(tmp_path, scene(grid), lambda r, c, i: f"{i}.png")
    np.testing.assert_array_equal(read(tmp_path).views, scene(grid))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_without_parallax_the_grid_must_be_stated(tmp_path, encoding):
    save_views(tmp_path, np.broadcast_to(VIEWS[0, 0], VIEWS.shape), SCHEMES["hci"])
    with pytest.raises(LfsrError, match="--grid"):
        read(tmp_path)
    assert read(tmp_path, grid=(2, 6)).grid == (2, 6)
    text = "[extrinsics]\r\nnum_cams_x = 4\r\nnum_cams_y = 3\r\n"
    (tmp_path / "parameters.cfg").write_bytes(text.encode(encoding))
    assert read(tmp_path).grid == (3, 4)


@pytest.mark.parametrize("scheme", ["hci", "inria"])
@pytest.mark.parametrize("gone", [0, 6, 12, 24])
def test_any_missing_view_is_noticed(tmp_path, scheme, gone):
    save_views(tmp_path, scene(), SCHEMES[scheme])
    (tmp_path / SCHEMES[scheme](*divmod(gone, 5), gone)).unlink()
    with pytest.raises(LfsrError, match="missing"):
        read(tmp_path)


def test_two_light_fields_in_one_folder_are_refused(tmp_path):
    for number in (1, 2):
        save_views(tmp_path / "a", VIEWS, lambda r, c, i, n=number: f"scene{n}_{r}_{c}.png")
    for suffix in ("png", "bmp"):
        save_views(tmp_path / "b", VIEWS, lambda r, c, i, s=suffix: f"{r}_{c}.{s}")
    for name in "ab":
        with pytest.raises(LfsrError, match="keep one"):
            read(tmp_path / name)


def test_a_copy_of_one_view_is_a_stray(folder):
    shutil.copy(folder / "view_00_00.png", folder / "view_00_00 (1).png")
    np.testing.assert_array_equal(read(folder).views, scene())


def test_a_black_view_stored_as_grey_joins_the_colour_ones(folder):
    save_image(folder / "view_00_00.png", np.zeros((40, 48, 1), "u1"))
    views = read(folder).views
    assert not views[0, 0].any() and np.array_equal(views[1:], scene()[1:])


def test_views_and_crop(folder):
    part = read(folder, views=3, crop=(4, 2, 10, 20))
    np.testing.assert_array_equal(part.views, scene()[1:4, 1:4, 2:22, 4:14])
    assert part.storage.names[0, 0] == "view_01_01.png"
    for wrong in ({"views": 6}, {"crop": (40, 0, 10, 10)}, {"grid": (1, 25)}):
        with pytest.raises(LfsrError, match=f"--{next(iter(wrong))}"):
            read(folder, **wrong)


@pytest.mark.parametrize("scheme", ["inria", "pleno"])
@pytest.mark.parametrize("grid", [(1, 9), (9, 1)])
def test_a_single_row_or_column_keeps_its_shape(tmp_path, scheme, grid):
    save_views(tmp_path, scene(grid), SCHEMES[scheme])
    np.testing.assert_array_equal(read(tmp_path).views, scene(grid))
