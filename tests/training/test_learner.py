import numpy as np
import pytest
import torch

from lfsr_cli.models.store import build
from lfsr_cli.training.learner import Learner, scored_views
from lfsr_cli.training.processes import Processes
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import Batch


@pytest.mark.parametrize("patches", [1, 2, 5])
@pytest.mark.parametrize(("share", "count"), [(0, 1), (0.2, 5), (0.5, 12)])
def test_each_patch_has_its_share_of_views_scored_and_every_view_its_turn(patches, share, count):
    steps = torch.stack([scored_views((patches, 5, 5), share, step) for step in range(25)])
    for views in steps:
        assert (views.unique() // 25).bincount().tolist() == [count] * patches
    assert (steps % 25).flatten().bincount().tolist() == [patches * count] * 25


@pytest.mark.parametrize("architecture", ["dpt", "dpt-lite"])
def test_scored_views_meet_their_own_truth(architecture):
    model = build(architecture, {"scale": 2, "width": 4})
    model.start_from_bicubic()
    levels = np.linspace(0, 1, 50, dtype=np.float32).reshape(2, 5, 5, 1, 1)
    small, truth = np.tile(levels, (4, 4)), np.tile(levels + 0.125, (8, 8))
    learner = Learner(model, Recipe(scored=0.2), Processes(torch.device("cpu")))
    error = learner.learn(Batch(small, truth, np.zeros((2, 2, 4, 4))), step=3, rate=0)
    assert error == pytest.approx(0.125, abs=1e-5)
