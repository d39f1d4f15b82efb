import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import lenslet, process, save_image, save_views, scene

from lfsr_cli import LightField, upscale, write


def pixels(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]


def test_the_view_is_the_one_that_the_network_makes_from_all(lfsr, tmp_path):
    small = scene((3, 3), (16, 16))
    save_views(tmp_path / "scene", small)
    lfsr("upscale", "scene", "-s", 2, "--view", "central", "-o", "photo.png").ok()
    np.testing.assert_array_equal(pixels("photo.png"), upscale(LightField(small), 2).views[1, 1])


@pytest.mark.parametrize(
    ("flags", "place"),
    [(["central"], (1, 2)), (["0,0"], (0, 0)), (["2,3"], (2, 3)), (["0,0", "--views", 2], (0, 1))],
)
def test_rows_and_columns_count_from_0_in_the_grid_that_is_read(lfsr, tmp_path, flags, place):
    deep = scene((3, 4)).astype("u2") * 251
    save_views(tmp_path / "scene", deep)
    lfsr("convert", "scene", "-o", "photo.tif", "--view", *flags).ok()
    np.testing.assert_array_equal(pixels("photo.tif"), deep[place])


def test_a_batch_gives_a_picture_for_each_input_and_skips_only_the_same_view(lfsr, folder):
    write(LightField(scene(seed=1)), "array.h5")
    save_image(Path("mosaic.png"), lenslet(scene(seed=2)))
    job = ("convert", "scene", "array.h5", "mosaic.png", "--out-dir", "o", "--skip-existing")
    for status in ("ok", "skipped"):
        entries = lfsr(*job, "--view", "1,3", "--json").ok().json
        assert [entry["status"] for entry in entries] == [status] * 3
    for seed, name in enumerate(["scene", "array", "mosaic"]):
        np.testing.assert_array_equal(pixels(f"o/{name}.png"), scene(seed=seed)[1, 3])
    assert lfsr(*job, "--view", "central").err.count("view [1, 3], not central") == 3


def test_a_view_goes_to_stdout(folder):
    data = process("convert", folder, "--view", "4,0", "-o", "-").stdout
    image = cv2.imdecode(np.frombuffer(data, "u1"), -1)[..., ::-1]
    np.testing.assert_array_equal(image, scene()[4, 0])


def test_a_view_that_cannot_be_written_gets_one_line(lfsr, folder):
    def convert(output, *flags):
        return lfsr("convert", "scene", "-o", output, "--view", *flags)

    convert("a.png", "5,0").refused("5x5", "0,0 to 4,4")
    convert("a.png", "3").refused("central|ROW,COLUMN", status=2)
    convert("a.png", "central", "--to", "lenslet").refused("leave out --to")
    for output in ("a", "a.mat", "a.gif"):
        convert(output, "central").refused(output, "ends in .png")
    assert os.listdir() == ["scene"]
