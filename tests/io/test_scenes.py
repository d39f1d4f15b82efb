import os

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from support import save_image, save_views, scene, tiled

from lfsr_cli.io.scenes import search

VIEWS = scene((3, 3))


def found_in(root):
    found = search(root)
    passed_over = [entry.path for entry in found.passed_over]
    return [
        sorted(str(path.relative_to(root)) for path in paths)
        for paths in (found.scenes, passed_over)
    ]


def test_a_scene_called_mask_is_still_a_scene(tmp_path):
    scenes = ["bike.png", "depth of field.png", "mask.png", "normal_lighting.png"]
    for name in scenes:
        save_image(tmp_path / name, tiled(VIEWS))
    save_image(tmp_path / "bike_depth.png", VIEWS[0, 0])
    save_views(tmp_path / "Mask", VIEWS, lambda r, c, i: f"Mask_{r}_{c}.png")
    save_views(tmp_path / "Mask", VIEWS, lambda r, c, i: f"Mask_depth_{r}_{c}.png")
    assert found_in(tmp_path) == [["Mask", *scenes], ["bike_depth.png"]]


@pytest.mark.parametrize("count", [2, 4, 12])
@pytest.mark.parametrize("scenes", [["a"], ["a", "b"]])
def test_loose_figures_hide_no_scene(tmp_path, scenes, count):
    for name in scenes:
        save_views(tmp_path / name, VIEWS)
    figures = [f"figure{seed:02}.png" for seed in range(count)]
    for seed, name in enumerate(figures):
        save_image(tmp_path / name, scene((1, 1), seed=seed)[0, 0])
    assert found_in(tmp_path) == [scenes, figures]


def test_numbered_views_are_the_scene_whatever_lies_beside_them(tmp_path):
    save_views(tmp_path, VIEWS, lambda r, c, i: f"{i}.png")
    save_views(tmp_path / "enlarged", VIEWS)
    np.save(tmp_path / "poses.npy", np.eye(4))
    assert found_in(tmp_path) == [["."], []]


@pytest.mark.parametrize("count", [1, 3, 5])
def test_lftoolboxs_thumbnails_are_not_views(tmp_path, count):
    stems = [f"IMG_{number:04}__Decoded" for number in range(count)]
    for stem, thumbnail in zip(stems, scene()[2], strict=False):
        savemat(tmp_path / f"{stem}.mat", {"LF": VIEWS})
        save_image(tmp_path / f"{stem}_Thumb.png", thumbnail)
    assert found_in(tmp_path) == [[s + end for s in stems] for end in (".mat", "_Thumb.png")]


@pytest.mark.parametrize("name", [lambda r, c, i: f"{r}_{c}.png", lambda r, c, i: f"{i}.png"])
@pytest.mark.parametrize("method", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_enlarged_views_are_not_mosaics(tmp_path, scale, method, name):
    large = [
        [cv2.resize(view, None, fx=scale, fy=scale, interpolation=method) for view in row]
        for row in scene((2, 2))
    ]
    assert found_in(save_views(tmp_path, np.array(large), name)) == [["."], []]


def test_links_that_loop_and_pipes_end_nothing(lfsr, tmp_path):
    root = save_views(tmp_path / "all/good", VIEWS).parent
    (root / "up").symlink_to(root)
    for name in ("loop", "loop.png", "loop.mat"):
        (root / name).symlink_to(name)
    os.mkfifo(root / "pipe.png")
    assert found_in(root) == [["good", "loop", "loop.mat", "loop.png"], ["pipe.png", "up"]]
    outcome = lfsr("info", "all", "--json")
    assert (outcome.status, [line["input"] for line in outcome.json]) == (1, ["all/good"])
    assert outcome.err.count("levels of symbolic links") == 3


@pytest.mark.parametrize(
    "command", [["eval", "-m", "bicubic"], ["train", "-o", "w.safetensors", "--steps", 1]]
)
def test_a_link_that_loops_is_named_as_the_cause(lfsr, tmp_path, command):
    (tmp_path / "all").mkdir()
    (tmp_path / "all/loop").symlink_to("loop")
    outcome = lfsr(*command, "all")
    assert outcome.status == 1
    assert "all/loop: Too many levels of symbolic links" in outcome.err


def test_info_tells_what_it_passed_over_and_why(lfsr, tmp_path):
    folder = save_views(tmp_path / "all/a", VIEWS)
    save_image(folder / "depth.png", VIEWS[0, 0])
    save_image(folder / "view_00_00.jpg", VIEWS[0, 0])
    (tmp_path / "all/notes.txt").touch()
    outcome = lfsr("info", "all", "--json").ok()
    assert outcome.json[0]["passed_over"] == [
        {"path": "all/a/depth.png", "reason": "named as a depth map, a mask or a preview"},
        {"path": "all/a/view_00_00.jpg", "reason": "a view's copy in another format"},
    ]
    assert outcome.err == "all: passed over notes.txt: not in a format that is read\n"
    assert lfsr("info", "all").ok().out.count("passed over") == 3


def test_a_batch_tells_of_pictures_that_it_passes_over(lfsr, tmp_path):
    save_views(tmp_path / "all/a", VIEWS)
    save_image(tmp_path / "all/mask.png", VIEWS[0, 0])
    assert "passed over mask.png" in lfsr("convert", "all", "--out-dir", "out").ok().err
