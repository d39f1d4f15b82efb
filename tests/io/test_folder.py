import shutil

import numpy as np
import pytest
from support import save_image, save_views, scene

from lfsr_cli import LfsrError, read, upscale, write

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
    "signed with plus": lambda r, c, i: f"shot_{r - 1:+}_{c - 2:+}.tif",
    "signed after letters": lambda r, c, i: f"u{r - 1}v{c - 2}.png",
    "signed after hyphens": lambda r, c, i: f"cam-{r - 1}-{c - 2}.png",
    "signed running": lambda r, c, i: f"v{i - 6}.png",
    "dotted": lambda r, c, i: f"view.{r}.{c}.png",
    "positions": lambda r, c, i: f"at_{0.5 * r - 0.5:g}_{0.25 * c - 0.5:.2f}.png",
    "with a lens": lambda r, c, i: f"Rig_{r}_{c}_{40 - 3.7 * r:.3f}_{40 - 3.7 * c:.3f}_35_24.png",
    "whole coordinates": lambda r, c, i: f"cam_{r}_{c}_{400 - 30 * r}_{400 - 30 * c}.png",
    "interleaved": lambda r, c, i: f"r{r}_y{400 - 30 * r}_c{c}_x{400 - 30 * c}.png",
    "mixed formats": lambda r, c, i: f"{r}_{c}.{'bmp' if r == 2 else 'png'}",
    "every third of a 17x17": lambda r, c, i: f"{51 * r + 3 * c}.png",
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


def save_disc(folder, side=5):
    inside = np.hypot(*np.indices((side, side)) - side // 2) <= side // 2
    for row, column in np.argwhere(inside):
        save_image(folder / f"at_{row - 2:+}_{column - 2:+}.png", scene((side, side))[row, column])
    return inside


def test_a_disc_of_views_comes_back_under_its_names(tmp_path):
    inside = save_disc(tmp_path / "in")
    field = read(tmp_path / "in")
    np.testing.assert_array_equal(field.views, scene() * inside[..., None, None, None])
    write(upscale(field, 2, "bicubic"), tmp_path / "out")
    written, given = ({p.name for p in tmp_path.glob(f"{name}/*.png")} for name in ("out", "in"))
    assert written == given and read(tmp_path / "out").views.shape == (5, 5, 80, 96, 3)


def test_a_reoriented_disc_gains_no_views(lfsr, tmp_path):
    inside = save_disc(tmp_path / "in")
    lfsr("convert", "in", "-o", "out", "--reorient", "--orientation", "swapped").ok()
    np.testing.assert_array_equal(read("out").storage.names != "", inside)


@pytest.mark.parametrize("gone", ["at_+0_+0.png", "at_+1_+1.png", "at_-1_+0.png"])
def test_a_hole_in_a_disc_is_an_error(tmp_path, gone):
    save_disc(tmp_path)
    (tmp_path / gone).unlink()
    with pytest.raises(LfsrError, match="missing"):
        read(tmp_path)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("part", [np.s_[::4, ::4], np.s_[1:4, 1:4], np.s_[:, 2:3]])
def test_a_regular_part_of_a_stated_grid(tmp_path, part, first):
    numbers = np.arange(first, first + 25).reshape(5, 5)[part]
    save_views(tmp_path, scene()[part], lambda r, c, i: f"input_Cam{numbers[r, c]:03}.png")
    (tmp_path / "parameters.cfg").write_text("[extrinsics]\nnum_cams_x = 5 # views\nNUM_CAMS_Y=5")
    np.testing.assert_array_equal(read(tmp_path).views, scene()[part])


@pytest.mark.parametrize("count", [3, 5, 9])
def test_a_second_rail_is_not_dropped(tmp_path, count):
    save_views(tmp_path, scene((1, 9)), lambda r, c, i: f"left_{i}.png")
    save_views(tmp_path, scene((1, count), seed=1), lambda r, c, i: f"right_{i}.png")
    with pytest.raises(LfsrError, match="two sets"):
        read(tmp_path)


def test_rails_of_two_scenes_are_not_one_grid(tmp_path):
    views = np.concatenate([scene((1, 7)), scene((1, 7), seed=1)])
    save_views(tmp_path, views, lambda r, c, i: f"rail{r + 1}_{c}.png")
    with pytest.raises(LfsrError, match=r"different scenes.*--grid 2x7"):
        read(tmp_path)
    assert read(tmp_path, grid=(2, 7)).grid == (2, 7)


@pytest.mark.parametrize("ending", ["_fixed.png", ".gif", ".png.part"])
@pytest.mark.parametrize("grid", [(5, 5), (5, 1)])
def test_a_row_that_is_named_otherwise_does_not_shrink_the_grid(tmp_path, grid, ending):
    save_views(tmp_path, scene(grid))
    for path in list(tmp_path.glob("view_04_*")):
        path.rename(tmp_path / f"{path.stem}{ending}")
    with pytest.raises(LfsrError, match="view_04_00"):
        read(tmp_path)


def test_unrelated_pictures_are_no_light_field(tmp_path):
    for seed in (0, 1):
        save_image(tmp_path / f"figure{seed}.png", scene(seed=seed)[0, 0])
    with pytest.raises(LfsrError, match="--grid"):
        read(tmp_path)
