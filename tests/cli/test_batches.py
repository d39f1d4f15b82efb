import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import COMMAND, lenslet, process, save_image, save_views, scene, snapshot

from lfsr_cli import LightField, read, upscale, write
from lfsr_cli.models import store

QUICK = ("-m", "bicubic", "-s", "2")


def expected(seed=0):
    return upscale(LightField(scene(seed=seed)), 2, "bicubic").views


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "data"
    write(LightField(scene(seed=0)), root / "old/buddha/lf.h5")
    write(LightField(scene(seed=1)), root / "old/mona/lf.h5")
    save_views(root / "new/bikes", scene(seed=2))
    save_image(root / "eslf/IMG_1.png", lenslet(scene(seed=3)))
    save_image(root / "eslf/IMG_2.png", lenslet(scene(seed=4)))
    return ["old/buddha/lf.h5", "old/mona/lf.h5", "new/bikes", "eslf/IMG_1.png", "eslf/IMG_2.png"]


def test_a_folder_of_scenes_keeps_its_tree(lfsr, tree):
    outcome = lfsr("upscale", "data", "--out-dir", "out", *QUICK).ok()
    assert sorted(outcome.out.splitlines()) == sorted(f"out/{name}" for name in tree)
    assert outcome.err == "lfsr: 5 written, 0 skipped, 0 failed\n"
    for seed, name in enumerate(tree):
        np.testing.assert_array_equal(read(f"out/{name}").views, expected(seed))


def test_results_inside_the_input_are_not_inputs(lfsr, tree):
    for status in ("ok", "skipped"):
        outcome = lfsr(
            "upscale", "data", "--out-dir", "data/x2", "--skip-existing", "--json", *QUICK
        )
        assert [entry["status"] for entry in outcome.ok().json] == [status] * 5


def test_names_follow_the_input_and_the_form(lfsr, folder, tmp_path):
    save_image(tmp_path / "a.b.JPG", lenslet(scene()))
    assert lfsr("convert", "a.b.JPG", "scene/", "--out-dir", "o").ok().out == "o/a.b.png\no/scene\n"
    assert (
        lfsr("convert", "a.b.JPG", "scene", "--out-dir", "o", "--to", "mat").ok().out
        == "o/a.b.mat\no/scene.mat\n"
    )
    assert lfsr("convert", "o/a.b.mat", "--out-dir", "o", "--naming", "ntire").ok().out == "o/a.b\n"


def test_the_model_loads_once_and_a_bad_input_stops_nothing(lfsr, tree, monkeypatch):
    loads, load = [], store.load_model
    monkeypatch.setattr(store, "load_model", lambda *a: loads.append(a) or load(*a))
    inputs = ["data/new/bikes", "absent", "data/eslf/IMG_1.png"]
    outcome = lfsr("upscale", *inputs, "--out-dir", "out", "--json", "--crop", "0,0,8,8")
    outcome.refused("absent")
    assert [(e["input"], e["status"], bool(e["error"])) for e in outcome.json] == [
        (inputs[0], "ok", False),
        (inputs[1], "failed", True),
        (inputs[2], "ok", False),
    ]
    assert outcome.json[2]["output"] == "out/IMG_1.png" and read("out/IMG_1.png").width == 32
    assert len(loads) == 1


@pytest.mark.parametrize(
    "text", ["a é\nb\n", "\ufeffa é\r\nb\r\n\r\n", '"a é"\n"b"', " a é \n\tb\n"], ids=ascii
)
def test_lists_as_people_save_them(lfsr, tmp_path, text):
    for name in ("a é", "b"):
        save_views(tmp_path / name, scene((2, 2)))
    Path("list").write_bytes(text.encode())
    assert lfsr("convert", "--files-from", "list", "--out-dir", "o").ok().out == "o/a é\no/b\n"


def test_a_nul_separated_list_on_stdin_carries_any_name(tmp_path):
    names = [b"line\nbreak", b"latin-\xe9"]
    for name in names:
        save_views(tmp_path / os.fsdecode(name), scene((2, 2)))
    done = process(
        "convert",
        "--files-from",
        "-",
        "-0",
        "--out-dir",
        "o",
        input=b"\0".join(names),
        cwd=tmp_path,
    )
    assert (done.returncode, done.stdout) == (0, b"".join(b"o/%s\0" % name for name in names))


def test_a_mosaic_goes_through_a_pipe(tmp_path):
    data = save_image(tmp_path / "a.png", lenslet(scene())).read_bytes()
    done = process("upscale", "-", *QUICK, input=data)
    image = cv2.imdecode(np.frombuffer(done.stdout, "u1"), -1)[..., ::-1]
    np.testing.assert_array_equal(image, lenslet(expected()))
    failed = process("upscale", "-", *QUICK, input=data[:999])
    assert (failed.returncode, failed.stdout) == (1, b"")
    assert failed.stderr.startswith(b"lfsr: stdin: the image is truncated")


@pytest.mark.parametrize("output", [["-o", "-", "--to", "tiled"], ["--out-dir", "out"]])
def test_a_closed_pipe_ends_quietly(folder, output):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "convert", folder, *output],
        cwd=folder.parent,
        stdout=writer,
        stderr=subprocess.PIPE,
    )
    assert (done.returncode, done.stderr) == (141, b"")


def test_skip_existing_skips_only_a_complete_matching_result(lfsr, folder):
    def again(*flags):
        return lfsr(
            "upscale", "scene", "--out-dir", "o", "--skip-existing", "--json", *QUICK, *flags
        )

    assert [again().json[0]["status"] for _ in range(2)] == ["ok", "skipped"]
    before = snapshot(Path("o"))
    again("-s", 4).refused("o/scene", "scale 2, not 4")
    again("-m", "dpt-lite").refused("model bicubic, not dpt-lite")
    again("--views", 3).refused("views")
    assert snapshot(Path("o")) == before
    Path("o/scene/view_01_01.png").write_bytes(b"")
    again().refused("incomplete")
    assert again("--overwrite").ok().json[0]["status"] == "ok"
    save_views(folder, scene(seed=1))
    again().refused("another source")
    Path("o/scene/.lfsr.json").unlink()
    again().refused("no record")


@pytest.mark.parametrize(
    "runner",
    [["xargs", "-0", "-n1", "-P3"], ["parallel", "--will-cite", "-0", "-j3"]],
    ids=lambda r: r[0],
)
def test_processes_share_one_out_dir(tmp_path, runner):
    if not shutil.which(runner[0]):
        pytest.skip(f"{runner[0]} is not installed")
    names = [save_views(tmp_path / f"s {seed}", scene(seed=seed)).name for seed in range(4)]
    command = [*runner, *COMMAND, "upscale", *QUICK, "--threads", "1", "--out-dir", "a/b"]
    subprocess.run(command, input="\0".join(names).encode(), cwd=tmp_path, check=True)
    assert sorted(os.listdir(tmp_path / "a/b")) == names
    for seed, name in enumerate(names):
        np.testing.assert_array_equal(read(tmp_path / "a/b" / name).views, expected(seed))
