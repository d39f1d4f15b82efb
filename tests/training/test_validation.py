import numpy as np
import pytest
import torch
from support import drawn

from lfsr_cli import LightField, load_model
from lfsr_cli.lightfield import quantize
from lfsr_cli.models.store import build
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import PEAK
from lfsr_cli.training.scenes import Scene
from lfsr_cli.training.validation import Validator

SCENE = Scene("drawn", quantize(LightField(drawn()).luma(), PEAK))


def gain(model, degraded, scene=SCENE):
    return Validator([scene], model, Recipe(degraded=degraded), thorough=False).gains(
        model, torch.device("cpu")
    )[0]


def test_clean_and_degraded_input_count_by_the_recipes_share():
    model = load_model("dpt-lite", 4)
    clean, degraded = gain(model, 0), gain(model, 1)
    assert clean > degraded + 1
    assert gain(model, 0.25) == pytest.approx(0.75 * clean + 0.25 * degraded, abs=1e-4)


@pytest.mark.parametrize("width", [64, 13, 4])
def test_bicubic_gains_nothing_on_a_scene_of_any_width(width):
    model = build("dpt-lite", {"width": 2, "blocks": 1})
    model.start_from_bicubic()
    narrow = Scene("narrow", np.ascontiguousarray(SCENE.luma[..., :width]))
    assert gain(model, 0.5, narrow) == pytest.approx(0, abs=1e-3)
