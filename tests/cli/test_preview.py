import os
import resource
import sys

import cv2
import imageio.v3 as iio
import numpy as np
import pytest
from PIL import Image, ImageSequence
from rendering.layers import psnr
from support import process, save_views, scene, shrunk, snapshot

from lfsr_cli import LightField, write
from lfsr_cli.lightfield import Storage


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
    save_views(tmp_path / "wide", scene((5, 5), (40, 60)))
    lfsr("preview", folder, "--against", "wide", "-o", "b.png").refused("48x40", "60x40")


@pytest.mark.parametrize(("name", "motion"), [("a.gif", "circle"), ("a.webp", "focus")])
def test_animations_move(lfsr, tmp_path, name, motion):
    save_views(tmp_path / "in", scene((3, 3), (20, 100)))
    lfsr("preview", "in", "-o", name, "--motion", motion, "--size", "full").ok()
    frames = iio.imread(name, index=None)
    assert len(frames) >= 8
    assert cv2.absdiff(frames[0], frames[len(frames) // 2]).mean() > 3


def test_it_replaces_no_input(lfsr, folder):
    lfsr("preview", folder, "-o", folder / "view_00_00.png", "--overwrite").refused("is an input")


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_size_fps_and_seconds_shape_a_loop(lfsr, folder, name):
    lfsr("preview", folder, "-o", name, "--size", 60, "--fps", 30, "--seconds", 0.7).ok()
    with Image.open(name) as film:
        assert (film.size, film.n_frames, film.info["loop"]) == ((60, 50), 21, 0)
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(film)]
    assert sum(frame.info["duration"] for frame in frames) == 700


def test_only_a_comparison_has_labels(lfsr, folder, tmp_path):
    save_views(tmp_path / "small", shrunk(scene(), 2))
    lfsr("preview", folder, "-o", "a.gif", "--size", "full").ok()
    assert psnr(iio.imread("a.gif", index=0), scene()[2, 4]) > 30
    lfsr("preview", folder, "-o", "b.gif", "--size", "full", "--against", "small").ok()
    frame = iio.imread("b.gif", index=0)
    assert frame[:26].max() > 150
    assert psnr(frame[26:, -48:], scene()[2, 4]) > 30


def test_an_mp4_is_h264_that_phones_play(lfsr, tmp_path):
    views = (scene((3, 3), (41, 47)) // 4 + np.uint8([180, 40, 20])).astype("u1")
    save_views(tmp_path / "in", views)
    lfsr("preview", "in", "-o", "-a b.mp4", "--size", "full", "--fps", 20, "--seconds", 1).ok()
    film = tmp_path / "-a b.mp4"
    facts, frames = iio.immeta(film, plugin="FFMPEG"), iio.imread(film, plugin="FFMPEG")
    assert (facts["codec"], facts["pix_fmt"][:7], facts["fps"]) == ("h264", "yuv420p", 20)
    assert frames.shape == (20, 42, 48, 3)
    assert psnr(frames[0, :41, :47], views[1, 2]) > 32
    assert film.read_bytes().index(b"moov") < film.read_bytes().index(b"mdat")


def test_without_the_extra_an_mp4_gives_the_install_command(lfsr, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    lfsr("preview", folder, "-o", "a.mp4").refused("pip install")


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".webp", ".html"])
def test_a_write_that_is_cut_short_keeps_the_earlier_file(folder, tmp_path, suffix):
    output = tmp_path / f"a{suffix}"
    output.write_text("earlier")
    before = snapshot(tmp_path)
    outcome = process(
        *("preview", folder, "-o", output, "--size", "full", "--overwrite"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # Those files would be cut short too.
        text=True,
    )
    assert outcome.returncode == 1
    assert outcome.stderr.startswith(f"lfsr: {output}: cannot be written")
    assert len(outcome.stderr.splitlines()) == 1
    assert snapshot(tmp_path) == before


def test_dim_deep_data_is_brightened_in_spite_of_a_hot_pixel(lfsr, tmp_path):
    views = scene()[..., :1] * np.uint16(4)
    views[:, :, 5, 5] = 65535
    save_views(tmp_path / "in", views)
    lfsr("preview", "in", "-o", "a.gif", "--size", "full", "--seconds", 0.2).ok()
    frame = iio.imread("a.gif", index=0)[10:, :, 0]
    assert frame.mean() == pytest.approx(scene()[2, 4, ..., 0].mean(), rel=0.25)
    assert np.corrcoef(frame.ravel(), views[2, 4, 10:].ravel())[0, 1] > 0.99


def test_a_colour_profile_is_converted_for_the_screen(lfsr):
    import imagecodecs

    linear = Storage(icc=imagecodecs.cms_profile("gray", gamma=1.0))
    write(LightField(np.full((3, 3, 16, 16), 128, "u1"), storage=linear), "in")
    lfsr("preview", "in", "-o", "a.png").ok()
    assert iio.imread("a.png")[100, 100].tolist() == [188] * 3


@pytest.mark.parametrize("shape", [(1, 4, 3, 200), (2, 1, 1, 1), (2, 2, 700, 5)])
@pytest.mark.parametrize("name", ["a.png", "a.gif", "b.gif", "a.html"])
def test_odd_shapes_are_shown(lfsr, tmp_path, shape, name):
    write(LightField(np.full((*shape, 1), 99, "u1")), "in")
    motion = ["--seconds", 0.1, "--motion", "focus" if name == "b.gif" else "circle"]
    lfsr("preview", "in", "-o", name, *(motion if "gif" in name else [])).ok()
    if name == "a.html":
        assert (tmp_path / name).read_text().count("data:image/jpeg") == shape[0] * shape[1]
    else:
        assert (iio.imread(name, index=0)[26 if name == "a.png" else 0, 0] == 99).all()


@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        ("-o a.avi", ".mp4", 1),
        ("-o a.gif --fps 60", "50", 1),
        ("-o a.gif --size 8000 --seconds 600", "memory", 1),
        ("-o a.gif --size big", "--size", 2),
        ("-o a.gif --fps nan", "--fps", 2),
        ("-o a.png --motion focus", "--motion", 2),
        ("-o a.html --seconds 3", "--seconds", 2),
    ],
)
def test_a_mistake_gets_one_line(lfsr, folder, arguments, words, status):
    lfsr("preview", folder, *arguments.split()).refused(words, status=status)
