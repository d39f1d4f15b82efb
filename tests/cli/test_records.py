import hashlib
import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import save_views, scene

from lfsr_cli import read


def status(lfsr, *arguments):
    return lfsr("convert", *arguments, "--skip-existing", "--json").json[0]["status"]


@pytest.mark.parametrize("form", ["mat", "h5"])
def test_an_array_file_holds_its_own_record(lfsr, folder, form):
    job = ("scene", "--out-dir", "out", "--to", form)
    assert [status(lfsr, *job) for _ in range(2)] == ["ok", "skipped"]
    assert os.listdir("out") == [f"scene.{form}"]
    with h5py.File(f"out/scene.{form}", "r+") as file:
        assert list(file) == ["LF"]
        stored = json.loads(file["LF"].attrs["lfsr_record"])
        assert stored["array_sha256"] == hashlib.sha256(file["LF"][()]).hexdigest()
        file["calibration"] = [1, 2]
    shutil.copy(f"out/scene.{form}", f"renamed.{form}")
    assert status(lfsr, "scene", "-o", f"renamed.{form}", "--to", form) == "skipped"
    with h5py.File(f"out/scene.{form}", "r+") as file:
        file["LF"][-1, -1, -1, -1, -1] = 0
    lfsr("convert", *job, "--skip-existing").refused("was changed")


def test_the_views_names_and_parameters_count_as_input(lfsr, tmp_path):
    folder = save_views(tmp_path / "scene", scene((2, 3)), lambda r, c, i: f"input_Cam{i:03}.png")
    settings = folder / "parameters.cfg"
    settings.write_text("[extrinsics]\nnum_cams_x = 3\nnum_cams_y = 2\n")
    job = ("convert", "scene", "-o", "out", "--skip-existing")
    lfsr(*job).ok()
    settings.write_text(settings.read_text() + "baseline_mm = 50\n")
    lfsr(*job).refused("another source")
    lfsr(*job, "--overwrite").ok()
    for view in folder.glob("*.png"):
        view.rename(view.with_name(view.name.replace("input_", "")))
    lfsr(*job).refused("another source")


DAMAGE = [
    {"form": {"layout": "tiled", "grid": "5x5"}},
    {"form": {"layout": "tiled", "grid": [0, 5]}},
    {"form": {"layout": "other", "grid": [5, 5]}},
    {"form": {"grid": [5, 5]}},
    {"form": {"names": 3}},
    {"form": {"names": [[["a"]]]}},
    {"form": {"icc": "a"}},
    {"form": {"ppm_peak": "high"}},
    {"form": []},
    {"files": {"a\0": ""}},
    {"files": ["a"]},
    {"job": {"command": "upscale", "scale": [2]}},
    {"job": None},
    {"version": 3},
    b"[" * 100_000,
    b"\xff\0",
    b"",
]


@pytest.mark.parametrize("damage", DAMAGE, ids=lambda damage: str(damage)[:40])
def test_a_damaged_record_counts_as_none(lfsr, folder, damage):
    for result, path in (("out", "out/.lfsr.json"), ("out.png", ".out.png.lfsr.json")):
        job = ("convert", "scene", "-o", result, "--to", "views" if result == "out" else "tiled")
        lfsr(*job).ok()
        sound = json.loads(Path(path).read_bytes())
        text = damage if isinstance(damage, bytes) else json.dumps(sound | damage).encode()
        Path(path).write_bytes(text)
        np.testing.assert_array_equal(read(result).views, scene())
        lfsr(*job, "--skip-existing").refused("no record")


def test_the_precision_that_ran_is_noted_and_not_compared(lfsr, tmp_path):
    save_views(tmp_path / "scene", scene((2, 2), (8, 8)))
    job = ("upscale", "scene", "-o", "out", "--skip-existing", "--json")
    lfsr(*job, "--device", "cpu", "--precision", "float32").ok()
    path = Path("out/.lfsr.json")
    stored = json.loads(path.read_bytes())
    assert (stored["job"]["device"], stored["job"]["precision"]) == ("cpu", "float32")
    stored["job"] |= {"device": "cuda:1", "precision": "float16"}
    path.write_text(json.dumps(stored))
    assert lfsr(*job).ok().json[0]["status"] == "skipped"
