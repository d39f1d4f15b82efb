import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from rendering.layers import LAYERS, STORED, around, layered, psnr, sharpest_layer
from support import save_views, snapshot

from lfsr_cli import LightField, write
from lfsr_cli.lightfield import Storage

ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def opened(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[..., ::-1]


@pytest.fixture
def cards(tmp_path):
    return save_views(tmp_path / "cards", layered())


@pytest.mark.parametrize("orientation", STORED)
def test_at_finds_each_layer_in_every_orientation(lfsr, tmp_path, orientation):
    store, sign = STORED[orientation]
    save_views(tmp_path / "in", store(layered()))
    for disparity, (x, y) in LAYERS.items():
        (said,) = lfsr("refocus", "in", "--at", f"{x},{y}", "-o", f"{x}.png", "--json").ok().json
        assert said["disparity"] == pytest.approx(sign * disparity, abs=0.1)
        assert psnr(around(opened(f"{x}.png"), (x, y)), around(layered()[2, 2], (x, y))) >= 35


def test_it_says_where_it_focused_and_leaves_only_the_photo(lfsr, cards, tmp_path):
    outcome = lfsr("refocus", cards, "-o", "out/photo.jpg").ok()
    assert outcome.out == "out/photo.jpg\n"
    assert float(outcome.err.split()[-1]) == pytest.approx(0.45, abs=0.1)
    assert list(snapshot(tmp_path / "out")) == ["photo.jpg"]
    assert sharpest_layer(opened("out/photo.jpg")) == 0.45
    assert lfsr("refocus", cards, "-o", "quiet.jpg", "-q").ok().err == ""


def test_at_is_counted_before_the_crop(lfsr, cards):
    crop = ("--crop", "100,10,90,80", "-o", "a.png", "--json")
    lfsr("refocus", cards, "--at", "32,48", *crop).refused("outside the crop")
    (said,) = lfsr("refocus", cards, "--at", "160,48", *crop).ok().json
    assert said["disparity"] == pytest.approx(1.6, abs=0.1)


@pytest.mark.parametrize("name", ["a.png", "a.TIF", "a.jpg", "a.webp"])
def test_depth_and_profile_are_kept_as_far_as_the_format_allows(lfsr, name):
    views = layered() * np.uint16(256) + np.uint16(7)
    write(LightField(views, storage=Storage(icc=ICC)), "in")
    lfsr("refocus", "in", "--aperture", 0, "--disparity", -2, "-o", name).ok()
    with Image.open(name) as image:
        assert image.info["icc_profile"] == ICC
    if name in ("a.png", "a.TIF"):
        np.testing.assert_array_equal(opened(name), views[2, 2])
    else:
        assert psnr(opened(name), layered()[2, 2]) > 33


@pytest.mark.parametrize("orientation", STORED)
def test_a_stack_rises_through_the_scene_in_a_folder_or_a_tiff(lfsr, tmp_path, orientation):
    store, sign = STORED[orientation]
    save_views(tmp_path / "in", store(layered()))
    (said,) = lfsr("refocus", "in", "--stack", 6, "-o", "stack", "--json").ok().json
    lfsr("refocus", "in", "--stack", 6, "-o", "stack.tif").ok()
    pictures = [opened(path) for path in sorted(tmp_path.glob("stack/*.png"))]
    np.testing.assert_array_equal(tifffile.imread("stack.tif"), pictures)
    ends = sorted([-1.3 * sign, 1.6 * sign])
    assert said["disparity"] == pytest.approx(np.linspace(*ends, 6), abs=0.2)
    (info,) = lfsr("info", "in", "--json").ok().json
    assert said["disparity"][::5] == pytest.approx(info["disparity"], abs=0.01)
    order = [sign * sharpest_layer(picture) for picture in pictures]
    assert order == sorted(order)
    assert len(set(order)) == 3


def test_a_smaller_stack_replaces_the_earlier_one_and_nothing_else(lfsr, cards, tmp_path):
    lfsr("refocus", cards, "--stack", 3, "-o", "stack").ok()
    (tmp_path / "stack/notes.txt").write_text("mine")
    lfsr("refocus", cards, "--stack", 2, "-o", "stack").refused("--overwrite")
    lfsr("refocus", cards, "--stack", 2, "-o", "stack", "--overwrite").ok()
    names = sorted(path.name for path in tmp_path.glob("stack/[!.]*"))
    assert names == ["focus_00.png", "focus_01.png", "notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        ("-o cards/view_02_02.png --overwrite", "is an input", 1),
        ("-o cards --stack 2 --overwrite", "is an input", 1),
        ("-o a.gif", ".png", 1),
        ("-o a.png --stack 3", "folder", 1),
        ("-o a.png --at 192,0", "192x96", 1),
        ("-o a.png --disparity inf", "disparity", 1),
        ("-o a.png --at 1,1 --disparity 0", "only one", 2),
        ("-o a.png --aperture 2", "--aperture", 2),
        ("-o a.png --aperture nan", "--aperture", 2),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(lfsr, cards, arguments, words, status):
    before = snapshot(cards.parent)
    lfsr("refocus", "cards", *arguments.split()).refused(words, status=status)
    assert snapshot(cards.parent) == before
