import cv2
import numpy as np
import pytest
import sweep
from support import drawn, lenslet, save_image, scene, tiled

from lfsr_cli import LfsrError, LightField, read, write


@pytest.mark.parametrize("layout", [lenslet, tiled])
@pytest.mark.parametrize("grid", [(5, 5), (3, 3), (3, 7), (4, 4), (8, 8), (9, 9)])
@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_layout_and_grid_come_from_the_pixels(tmp_path, layout, grid, suffix):
    field = read(save_image(tmp_path / f"a.{suffix}", layout(scene(grid))))
    assert (field.storage.layout, field.grid) == (layout.__name__, grid)
    if suffix == "png":
        np.testing.assert_array_equal(field.views, scene(grid))


@pytest.mark.parametrize("grid", [(2, 2), (1, 6), (6, 1)])
def test_few_tiles_and_strips(tmp_path, grid):
    np.testing.assert_array_equal(
        read(save_image(tmp_path / "a.png", tiled(scene(grid)))).views, scene(grid)
    )


@pytest.mark.parametrize("count", [14, 15])
def test_a_dark_vignetted_eslf(tmp_path, count):
    distance = np.hypot(*np.indices((count, count)) - (count - 1) / 2)
    light = (3.2 - distance / 2).clip(0, 1)[..., None, None, None]
    weight = np.broadcast_to(light * 65535, (count, count, 40, 48, 1))
    views = np.concatenate([scene((count, count)) * light * 50, weight], -1).astype("u2")
    field = read(save_image(tmp_path / "IMG_1_eslf.png", lenslet(views)))
    np.testing.assert_array_equal(field.views, views)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("quality", [5, 15, 40, 90])
@pytest.mark.parametrize("name", ["a.jpg", "saved-again.png"])
def test_a_photograph_is_refused_despite_jpegs_blocks(tmp_path, seed, quality, name):
    photo = cv2.GaussianBlur(drawn(seed, (1, 1), (240, 320))[0, 0], (0, 0), 1)
    cv2.imwrite(tmp_path / "a.jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, quality])
    cv2.imwrite(tmp_path / "saved-again.png", cv2.imread(tmp_path / "a.jpg"))
    with pytest.raises(LfsrError, match=r"ordinary picture.*--layout.*--grid"):
        read(tmp_path / name)


def test_flags_settle_what_the_pixels_do_not(tmp_path):
    path = save_image(tmp_path / "a.png", np.full((60, 90, 1), 9, "u1"))
    assert read(path, layout="tiled", grid=(2, 3)).views.shape == (2, 3, 30, 30, 1)
    for flags, message in (
        ({"layout": "tiled"}, "give --grid"),
        ({"grid": (2, 3)}, "give --layout"),
        ({"layout": "tiled", "grid": (7, 7)}, "do not divide"),
    ):
        with pytest.raises(LfsrError, match=message):
            read(path, **flags)


@pytest.mark.parametrize("name", ["cat_qs4x3a0.75.png", "renamed.png"])
def test_a_quilt_is_one_row_and_is_written_back_as_it_came(tmp_path, name):
    rail = scene((1, 12), (48, 64))
    quilt = tiled(rail.reshape(3, 4, 48, 64, 3)[::-1])
    field = read(save_image(tmp_path / name, quilt))
    np.testing.assert_array_equal(field.views, rail)
    write(field, tmp_path / "back.png")
    np.testing.assert_array_equal(cv2.imread(tmp_path / "back.png")[..., ::-1], quilt)
    np.testing.assert_array_equal(read(tmp_path / "back.png").views, rail)


def test_a_quilt_is_written_as_its_name_says(tmp_path):
    rail = LightField(scene((1, 12)))
    write(rail, tmp_path / "a_qs2x6a1.2.png", to="quilt")
    assert cv2.imread(tmp_path / "a_qs2x6a1.2.png").shape == (6 * 40, 2 * 48, 3)
    with pytest.raises(LfsrError, match="states 48 views"):
        write(rail, tmp_path / "a_qs8x6.png", to="quilt")
    with pytest.raises(LfsrError, match="one row of cameras"):
        write(LightField(scene()), tmp_path / "b.png", to="quilt")


@pytest.mark.parametrize("grid", [(3, 3), (7, 7), (15, 15)])
def test_a_layout_or_a_grid_alone_is_enough(tmp_path, grid):
    for layout in (lenslet, tiled):
        path = save_image(tmp_path / "a.png", layout(scene(grid)))
        for flag in ({"layout": layout.__name__}, {"grid": grid}):
            np.testing.assert_array_equal(read(path, **flag).views, scene(grid))


@pytest.mark.parametrize("layout", [lenslet, tiled])
@pytest.mark.parametrize("channel", range(3))
def test_one_lit_channel_is_enough(tmp_path, layout, channel):
    views = scene() * np.eye(3, dtype="u1")[channel]
    np.testing.assert_array_equal(read(save_image(tmp_path / "a.png", layout(views))).views, views)


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (200, 200)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_image_is_refused(tmp_path, size, level):
    with pytest.raises(LfsrError, match="--grid"):
        read(save_image(tmp_path / "a.png", np.full((*size, 3), level, "u1")))


def test_a_contact_sheet_of_different_scenes_is_refused(tmp_path):
    pictures = np.array([scene((1, 1), seed=seed)[0, 0] for seed in range(9)])
    with pytest.raises(LfsrError, match="ordinary picture"):
        read(save_image(tmp_path / "a.png", tiled(pictures.reshape(3, 3, 40, 48, 3))))


@pytest.mark.parametrize(
    ("kind", "layout", "side", "size", "period", "disparity", "suffix"),
    [
        ("star", tiled, 17, (48, 48), 30, 1, "png"),
        ("turned checker", lenslet, 4, (64, 64), 8, 0.2, "jpg"),
        ("dots", tiled, 3, (60, 48), 19, 0.2, "jpg"),
    ],
)
def test_a_charts_own_period_is_not_taken_for_the_grid(
    tmp_path, kind, layout, side, size, period, disparity, suffix
):
    image = layout(sweep.chart_views(kind, (side, side), size, period, disparity))
    case = sweep.Case("charts", kind, image, suffix, 95, (layout.__name__, (side, side)))
    assert sweep.outcome(case, tmp_path) in ("right", "refused")


def test_lenslets_are_found_though_one_axis_moves_as_a_pictures_pixels_lie(tmp_path):
    picture = scene((1, 1), (240, 240))[0, 0]
    # A step of a quarter of a pixel: with the pixels down a column, and against them along a row.
    views = np.array([[picture[r::4, 3 - c :: 4] for c in range(4)] for r in range(4)])
    vignette = np.outer(*[[0.8, 1, 1, 0.8]] * 2)[..., None, None, None]
    views = (views * vignette).astype("u1")
    np.testing.assert_array_equal(read(save_image(tmp_path / "a.png", lenslet(views))).views, views)


def test_a_slice_of_the_sweep(tmp_path):
    rng = np.random.default_rng(0)
    cases = list(sweep.chart_cases(rng, repeats=2))
    for seed, side in enumerate([5, 9, 5]):
        views = drawn(seed, (side, side), (96, 96))
        cases += sweep.scene_cases(f"rendered {seed}", views, rng)
        cases += [sweep.altered_picture(f"view {seed}", views[0, 0, ..., 1], rng) for _ in range(4)]
    outcomes = [(case.group, sweep.outcome(case, tmp_path)) for case in cases]
    assert {outcome for _, outcome in outcomes} == {"right", "refused"}
    full_grids = [outcome for group, outcome in outcomes if group == sweep.REAL]
    assert full_grids.count("refused") <= sweep.MOST_REFUSED * len(full_grids)
