"""The variants of `dpt` in the paper's Tables 3 and 4."""

import re
from functools import cache

import numpy as np
import pytest
import torch
from support import ROOT, drawn

from lfsr_cli import LfsrError, load_model, read
from lfsr_cli.imaging import resize
from lfsr_cli.inference import accelerate
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models.dpt_layers import SALSA, VanillaAttention
from lfsr_cli.models.store import build
from lfsr_cli.training.validation import Validator

ABLATIONS = {
    "gradient=false": {"gradient": False},
    "fusion=sum": {"fusion": "sum"},
    "fusion=image": {"fusion": "image"},
    "branches=convolution": {"branches": "convolution"},
    "attention=vanilla": {"attention": "vanilla"},
    "depth=1": {"depth": 1},
    "depth=3": {"depth": 3},
    "depth=4": {"depth": 4},
}
TINY = {"scale": 2, "width": 4}


@pytest.mark.parametrize("setting", ABLATIONS)
def test_each_trains_saves_loads_and_upscales(lfsr, setting, monkeypatch):
    # The last step's weights are to be written, though one step need not beat the first.
    scores = iter(range(9))
    monkeypatch.setattr(Validator, "gains", lambda *_: [next(scores)])
    for name in "ab":
        np.save(f"{name}.npy", drawn(size=(8, 8))[..., 0].astype(np.float32) / 255)
    recipe = ["--preset", "paper", "--recipe", "patch=4", "--recipe", "batch=1"]
    network = ["-m", "dpt", "-s", 2, "--config", "width=4", "--config", setting]
    lfsr("train", "a.npy", "b.npy", *network, *recipe, "--steps", 1, "-o", "a.safetensors").ok()

    model = load_model("a.safetensors")
    assert model.config == build("dpt", TINY | ABLATIONS[setting]).config
    assert model.upsampler.expand.weight.any()
    lfsr("upscale", "a.npy", "-m", "a.safetensors", "-o", "large.npy").ok()
    bicubic = resize.enlarge(read("a.npy").luma(), 2)
    assert np.abs(read("large.npy").luma() - bicubic).mean() < 0.01


@pytest.mark.parametrize("setting", ABLATIONS)
def test_every_weight_learns_and_the_fast_form_agrees(setting):
    torch.manual_seed(0)
    model = build("dpt", TINY | ABLATIONS[setting])
    model.start_from_bicubic()
    torch.nn.init.normal_(model.upsampler.expand.weight)
    luma = torch.rand(1, 5, 5, 6, 9)
    plain = model(luma)
    plain.square().sum().backward()
    # A key's bias adds the same to every score, which the softmax takes out.
    assert all(p.grad.any() for name, p in model.named_parameters() if "key.bias" not in name)
    if not accelerate.applies_to(model):
        pytest.skip("this processor has no fast form")
    with torch.inference_mode():
        fast = accelerate.accelerated(model, Arithmetic.FLOAT32)(luma)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=0)


@pytest.mark.parametrize("layer", [SALSA, VanillaAttention])
@pytest.mark.parametrize(
    ("along", "reached"), [("row", range(5, 10)), ("column", range(2, 25, 5)), ("view", [7])]
)
def test_a_view_attends_to_its_sequence_alone(layer, along, reached):
    torch.manual_seed(0)
    source = torch.randn(50, 4, 5, 6).div(10).requires_grad_()
    layer(along, 4)(torch.randn(50, 4, 5, 6) / 10, source)[7].sum().backward()
    assert source.grad.flatten(1).any(1).nonzero().flatten().tolist() == list(reached)


@cache
def documented():
    """The docs' table: for each setting, our parameters, those with the unused, and the paper's."""
    text = (ROOT / "docs/models.md").read_text()
    rows = re.findall(r"`--config (\S+)` \| ([\d,]+) \| ([\d.]+)M \| ([\d.]+)M \|", text)
    return {setting: figures for setting, *figures in rows}


@pytest.mark.parametrize("setting", ABLATIONS)
def test_the_docs_give_its_size_and_that_is_the_papers(setting):
    model = build("dpt", ABLATIONS[setting])
    ours = sum(p.numel() for p in model.parameters())
    widths = [m.out.out_channels for m in model.modules() if type(m) in (SALSA, VanillaAttention)]
    with_unused = f"{(ours + sum(2 * n * n + n for n in widths)) / 1e6:.2f}"
    papers = "3.91" if setting == "attention=vanilla" else with_unused
    assert documented()[setting] == [f"{ours:,}", with_unused, papers]


def test_an_unknown_choice_lists_the_known():
    with pytest.raises(LfsrError, match="attention must be local or vanilla, not 'plain'"):
        build("dpt", {"attention": "plain"})
