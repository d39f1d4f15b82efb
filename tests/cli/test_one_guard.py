"""Every command that writes keeps its inputs, and whatever appears while it works."""

import os
import shutil
from pathlib import Path

import pytest
from support import drawn, save_views, snapshot

from lfsr_cli.evaluation.scoreboard import Scoreboard
from lfsr_cli.io.reader import ReadOptions
from lfsr_cli.models import catalog
from lfsr_cli.training.trainer import Trainer

RECIPE = [f"--recipe={each}" for each in ("patch=8", "batch=2", "synthetic=0", "other_grids=0")]
TRAIN = ["train", "data", "-o", "w.safetensors", "--steps", 1, "-s", 2, *RECIPE]


@pytest.fixture(autouse=True)
def data(tmp_path):
    for seed in range(2):
        save_views(tmp_path / "data" / f"s{seed}", drawn(seed, (3, 3), (32, 32)))


def appears_after(monkeypatch, owner, method, name):
    original = getattr(owner, method)

    def then_a_file_appears(*arguments):
        result = original(*arguments)
        Path(name).write_text("mine")
        return result

    monkeypatch.setattr(owner, method, then_a_file_appears)


def test_weights_that_are_read_are_not_replaced(lfsr):
    shutil.copy(catalog.find("dpt-lite", 2).path, "w.safetensors")
    os.symlink("w.safetensors", "link.csv")
    before = snapshot(Path())
    for output in (["--csv", "w.safetensors"], ["--csv", "link.csv"], ["--report", "link.csv"]):
        lfsr("eval", "data", "-m", "w.safetensors", *output, "--overwrite").refused("is an input")
    lfsr(*TRAIN, "--init", "w.safetensors", "--overwrite").refused("is an input")
    assert snapshot(Path()) == before


def test_the_scores_do_not_replace_their_own_report(lfsr):
    outputs = ("--csv", "a.html", "--report", "data/../a.html")
    lfsr("eval", "data", "-m", "bicubic", *outputs, "--overwrite").refused("its own name")


@pytest.mark.parametrize(
    "command",
    [
        ["convert", "data/s0", "-o", "a.h5"],
        ["convert", "data/s0", "-o", "a"],
        ["preview", "data/s0", "-o", "a.png"],
        ["refocus", "data/s0", "--disparity", 0, "-o", "a.png"],
    ],
    ids=lambda command: f"{command[0]} {command[-1]}",
)
def test_a_file_that_appears_during_the_work_stays(lfsr, monkeypatch, command):
    appears_after(monkeypatch, ReadOptions, "read", command[-1])
    lfsr(*command).refused(command[-1])
    assert Path(command[-1]).read_text() == "mine"


def test_a_file_that_appears_during_scoring_stays(lfsr, monkeypatch):
    appears_after(monkeypatch, Scoreboard, "add_scene", "a.csv")
    lfsr("eval", "data", "-m", "bicubic", "--csv", "a.csv").refused("a.csv: exists")
    assert Path("a.csv").read_text() == "mine"


def test_a_file_that_appears_during_training_stays_and_so_does_the_run(lfsr, monkeypatch):
    command = [*TRAIN, "--config=width=8", "--config=blocks=1"]
    appears_after(monkeypatch, Trainer, "_step", "w.safetensors")
    lfsr(*command, "--quiet").refused("w.safetensors: exists", "the run is saved")
    assert Path("w.safetensors").read_text() == "mine"
    os.rename("w.safetensors", "moved")
    assert "resuming at step 1" in lfsr(*command).ok().err
    assert catalog.find("w.safetensors").training["steps"] == 1
