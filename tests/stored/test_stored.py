"""Files that a released lfsr wrote. Every later release must open them: never write them again."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import save_views, scene

from lfsr_cli import load_model
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.models import catalog
from lfsr_cli.training.validation import Validator

HERE = Path(__file__).parent
LUMA = torch.linspace(0, 90, 25 * 9 * 10).sin().view(1, 5, 5, 9, 10) / 4 + 0.5
RUN = [
    *("train", "data", "-o", "run.safetensors", "-s", 2, "--steps", 6, "--device", "cpu"),
    *("--config", "width=2", "--config", "blocks=1", "--config", "attention_width=2"),
    *("--recipe", "patch=8", "--recipe", "batch=1", "--recipe", "synthetic=0"),
    *("--recipe", "other_grids=0"),
]


@pytest.mark.parametrize("architecture", ["dpt-lite", "dpt"])
def test_version_1_weights_compute_what_they_did(architecture):
    with torch.no_grad():
        result = load_model(HERE / f"v1-{architecture}.safetensors")(LUMA)[0, 1, 3]
    np.testing.assert_allclose(result, np.load(HERE / f"v1-{architecture}.npy"), atol=1e-4)


def test_weights_that_declare_every_step_compute_what_they_did():
    maps = torch.from_numpy(Lattice(0.3).maps(9, 10))[None]
    with torch.no_grad():
        result = load_model(HERE / "v1-dpt-lite-steps.safetensors")(LUMA, maps)[0, 1, 3]
    np.testing.assert_allclose(result, np.load(HERE / "v1-dpt-lite-steps.npy"), atol=1e-4)


def test_a_version_1_checkpoint_resumes(lfsr):
    for seed in range(2):
        save_views(Path("data", str(seed)), scene(seed=seed))
    shutil.copy(HERE / "v1.checkpoint", "run.checkpoint")
    assert "resuming at step 3" in lfsr(*RUN).ok().err
    assert catalog.find("run.safetensors").training["steps"] == 6


def test_a_checkpoints_best_weights_are_scored_again_on_resuming(lfsr, monkeypatch):
    for seed in range(2):
        save_views(Path("data", str(seed)), scene(seed=seed))
    shutil.copy(HERE / "v1.checkpoint", "run.checkpoint")
    rising = itertools.count(-50)
    monkeypatch.setattr(Validator, "gains", lambda *_: [next(rising)])
    lfsr(*RUN).ok()
    assert catalog.find("run.safetensors").training["chosen_step"] == 6
