import cv2
import imageio.v3 as iio
import numpy as np
import pytest
from support import save_views, scene, shrunk


def test_the_sheet_shows_the_central_view_and_its_epipolar_strip(lfsr, folder):
    lfsr("preview", folder, "-o", "a.png").ok()
    sheet = iio.imread("a.png")
    zoom, top = 640 // 48, 26
    np.testing.assert_array_equal(
        sheet[top : top + 40 * zoom : zoom, : 48 * zoom : zoom], scene()[2, 2]
    )
    strip = sheet[top + 40 * zoom + 8 :][:45:9, : 48 * zoom : zoom]
    np.testing.assert_array_equal(strip, scene()[2, :, 20])


def test_against_puts_bicubic_beside_it(lfsr, folder, tmp_path):
    save_views(tmp_path / "small", shrunk(scene(), 4))
    lfsr("preview", folder, "--against", "small", "--crop", "8,8,32,24", "-o", "a.png").ok()
    sheet = iio.imread("a.png")[26:400].astype(float)
    before, after = sheet[:, :640], sheet[:, -693:-53]
    assert before.std() < after.std()
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.5
    save_views(tmp_path / "other", scene((3, 4)))
    lfsr("preview", folder, "--against", "other", "-o", "b.png").refused("3x4", "5x5")


@pytest.mark.parametrize(("name", "motion"), [("a.gif", "circle"), ("a.webp", "focus")])
def test_animations_move(lfsr, tmp_path, name, motion):
    save_views(tmp_path / "in", scene((3, 3), (20, 100)))
    lfsr("preview", "in", "-o", name, "--motion", motion).ok()
    frames = iio.imread(name, index=None)
    assert len(frames) >= 8
    assert cv2.absdiff(frames[0], frames[len(frames) // 2]).mean() > 3


def test_it_replaces_no_input(lfsr, folder):
    lfsr("preview", folder, "-o", folder / "view_00_00.png", "--overwrite").refused("is an input")
