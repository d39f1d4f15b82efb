import os
import shutil
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import drawn, lenslet, save_image, save_views, scene, snapshot

from lfsr_cli import read
from lfsr_cli.system import machine

QUICK = ("-m", "bicubic", "-s", "2")


@pytest.mark.parametrize("output", ["out", "out.npy"])
def test_an_existing_output_is_refused(lfsr, folder, output):
    lfsr("convert", folder, "-o", output).ok()
    before = snapshot(Path())
    lfsr("upscale", folder, "-o", output, *QUICK).refused(output, "--overwrite")
    assert snapshot(Path()) == before


@pytest.mark.parametrize(
    "mine", [{}, {"notes.txt": b"a", "photo.png": b"b", "sub/view_00_00.png": b"c"}]
)
def test_overwriting_removes_the_old_views_and_nothing_else(lfsr, folder, mine):
    lfsr("convert", folder, "-o", "out").ok()
    for name, data in mine.items():
        Path("out", name).parent.mkdir(exist_ok=True)
        Path("out", name).write_bytes(data)
    lfsr("convert", folder, "-o", "out", "--overwrite", "--views", 2, "--format", "bmp").ok()
    after = snapshot(Path("out"))
    views = {f"view_0{r}_0{c}.bmp" for r in (1, 2) for c in (1, 2)}
    assert after.keys() == {".lfsr.json", *views, *mine}
    assert after.items() >= mine.items()


def test_inputs_and_foreign_views_are_never_replaced(lfsr, folder, tmp_path):
    save_image(tmp_path / "m.png", lenslet(scene()))
    save_views(tmp_path / "truth", scene(seed=1))
    lfsr("convert", folder, "-o", "ours").ok()
    Path("link").symlink_to("ours")
    before = snapshot(Path())
    for arguments in (
        ["scene", "-o", "scene"],
        ["ours", "-o", "link"],
        ["m.png", "--out-dir", "."],
        ["scene", "--to", "tiled", "-o", "scene/view_00_00.png"],
    ):
        lfsr("upscale", *arguments, "--overwrite", *QUICK).refused("is an input")
    lfsr("upscale", "scene", "-o", "truth", "--overwrite", *QUICK).refused("did not write")
    lfsr("upscale", "scene", "-o", "m.png", "--to", "views", "--overwrite", *QUICK).refused(
        "a folder"
    )
    assert snapshot(Path()) == before


def test_a_record_cannot_send_deletion_outside_its_folder(lfsr, folder):
    Path("out").mkdir()
    Path("out/.lfsr.json").write_text('{"files": {"../precious": ""}}')
    Path("precious").write_text("kept")
    Path("out/other").touch()
    lfsr("convert", folder, "-o", "out", "--overwrite").ok()
    assert Path("precious").read_text() == "kept"


def test_an_empty_folder_is_a_free_output_even_as_the_current_one(lfsr, folder, monkeypatch):
    Path("out").mkdir()
    monkeypatch.chdir("out")
    lfsr("convert", folder, "-o", ".").ok()
    np.testing.assert_array_equal(read(".").views, scene())


def test_clashing_outputs_are_refused_before_any_work(lfsr, folder, tmp_path):
    for name in ("m.png", "m.jpg"):
        save_image(tmp_path / name, lenslet(scene()))
    lfsr("upscale", "scene", "m.png", "m.jpg", "--out-dir", "o", *QUICK).refused("m.png", "m.jpg")
    assert not Path("o").exists()


def test_a_result_that_the_disk_or_memory_cannot_hold_is_refused(lfsr, folder, monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: 10**6)
    lfsr("upscale", folder, "-m", "bicubic", "--to", "tiled", "-o", "o.tif").refused("memory")
    usage = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    lfsr("upscale", folder, "-o", "o", *QUICK).refused("the disk has")
    assert os.listdir() == ["scene"]


MISTAKES = {
    "missing": (lambda f: (f / "view_02_03.png").unlink(), "scene", ["row 2, column 3", "put"]),
    "unequal": (
        lambda f: save_image(f / "view_00_00.png", scene()[0, 0, 1:]),
        "scene",
        ["view_00_00.png", "48x39", "48x40"],
    ),
    "truncated": (
        lambda f: os.truncate(f / "view_01_01.png", 500),
        "scene",
        ["view_01_01.png", "truncated"],
    ),
    "empty": (lambda f: Path("empty").mkdir(), "empty", ["no views"]),
    "photo": (
        lambda f: save_image(Path("p.png"), drawn(0, (1, 1), (120, 160))[0, 0]),
        "p.png",
        ["ordinary", "--layout"],
    ),
    "lytro": (lambda f: Path("a.LFR").write_bytes(b"\x89LFP\r\n\x1a\n\0"), "a.LFR", ["cut short"]),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gets_one_line(lfsr, folder, mistake):
    make, name, words = MISTAKES[mistake]
    make(folder)
    lfsr("upscale", name, "-o", "out", *QUICK).refused(name, *words)
    assert not Path("out").exists()


def test_a_name_cannot_steer_the_terminal(lfsr):
    lfsr("info", "a\x1b[2J\nb").refused(r"a\x1b[2J\nb")


def png_header(path, side):
    chunks = (b"IHDR" + struct.pack(">IIBB3x", side, side, 8, 2), b"IDAT")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize("name", ["image.png", "large", "many", "sparse", "array.h5"])
def test_input_past_a_limit_is_refused_from_its_header(lfsr, name):
    path = Path(name)
    if name == "image.png":
        png_header(path, 40_000)
    elif name == "array.h5":
        with h5py.File(path, "w") as file:
            file.create_dataset("LF", (17, 17, 9000, 9000, 3), "u1")
    else:
        path.mkdir()
        places = {
            "large": np.ndindex(3, 3),
            "many": np.ndindex(65, 64),
            "sparse": [(0, 0), (0, 1), (1, 0), (10**30, 1)],
        }
        for row, column in places[name]:
            png_header(path / f"{row}_{column}.png", 20_000)
    lfsr("upscale", name, "-o", "out", *QUICK).refused(name, "past the limit")


@pytest.mark.parametrize("output", ["x.gif", "x.ZIP", "x.mp4", "x.tar.gz", "x.7z"])
def test_a_suffix_that_is_not_written_does_not_become_a_folder(lfsr, folder, output):
    for flags in ([], ["--format", "bmp"], ["--naming", "ntire"]):
        lfsr("convert", folder, "-o", output, *flags).refused(output, "--to views")
    assert os.listdir() == ["scene"]


def test_a_folder_may_have_a_dot_in_its_name(lfsr, folder):
    Path("made.before").mkdir()
    for output in ("scene.x4", "rate_0.5", "made.before"):
        lfsr("convert", folder, "-o", output).ok()
    for output in ("lego.old", "shot.png"):
        lfsr("convert", folder, "-o", output, "--to", "views").ok()
        lfsr("convert", output, "--out-dir", "out").ok()
        np.testing.assert_array_equal(read(f"out/{output}").views, scene())
