import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from support import COMMAND, process, save_views, scene

from lfsr_cli import read, upscale
from lfsr_cli.batch import memory
from lfsr_cli.models import catalog


def test_the_default_is_x4_under_the_same_names(tmp_path):
    source = save_views(
        tmp_path / "in", scene(size=(16, 24)), lambda r, c, i: f"lf_{r + 1}_{c + 1}.png"
    )
    done = process("upscale", "in", "-o", "out", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"out\n", b"")
    result = read(tmp_path / "out")
    assert (result.width, result.height) == (96, 64)
    assert sorted(result.storage.names.flat) == sorted(os.listdir(source))
    np.testing.assert_allclose(result.views, upscale(read(source)).views, atol=1)


def test_a_weights_file_sets_the_scale_and_is_recorded(lfsr, folder, tmp_path):
    weights = catalog.find("dpt-lite", 2)
    lfsr("upscale", folder, "-m", weights.path, "-s", 4, "-o", "out").refused("x2, not x4")
    lfsr("upscale", folder, "-m", weights.path, "-o", "out", "--views", 3, "--crop", "0,0,8,9").ok()
    assert read("out").views.shape == (3, 3, 18, 16, 3)
    text = Path("out/.lfsr.json").read_text()
    job = json.loads(text)["job"]
    assert (job["source"], job["model"], job["scale"]) == ("scene", "dpt-lite", 2)
    assert weights.digest() in text and str(tmp_path) not in text


@pytest.mark.parametrize(
    "device", ["cuda:63", "tpu", *([] if torch.backends.mps.is_available() else ["mps"])]
)
def test_a_missing_device_is_an_error(lfsr, folder, device):
    lfsr("upscale", folder, "-o", "out", "--device", device).refused(device)


@pytest.mark.parametrize(
    "arguments",
    [
        ["-s", 3, "-o", "o"],
        [],
        ["-o", "o", "--out-dir", "d"],
        ["-o", "o", "--grid", "5"],
        ["-o", "o", "scene"],
    ],
)
def test_a_wrong_command_line_gets_one_line(lfsr, folder, arguments):
    lfsr("upscale", folder, *arguments).refused("--help", status=2)


@pytest.mark.parametrize("output", ["out", "out.h5"])
def test_a_result_too_large_for_memory_goes_through_a_file(lfsr, folder, monkeypatch, output):
    monkeypatch.setattr(memory, "_LARGEST_IN_MEMORY", 0)
    lfsr("upscale", folder, "-m", "bicubic", "--tile", 16, "-o", output).ok()
    np.testing.assert_allclose(
        read(output).views, upscale(read(folder), 4, "bicubic").views, atol=1
    )
    assert not list(Path().glob(".lfsr-*"))


def test_a_terminal_gets_a_bar_and_names_stay_text(tmp_path):
    save_views(tmp_path / "[red]a[", scene())
    screen, terminal = pty.openpty()
    command = [*COMMAND, "upscale", "[red]a[", "-m", "bicubic", "-o", "out"]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(command, cwd=tmp_path, stderr=terminal, env=environment, check=True)
    shown = os.read(screen, 1 << 16)
    assert b"[red]a[" in shown and b"%" in shown
