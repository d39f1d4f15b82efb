"""What every architecture promises as a torch module."""

import pytest
import torch
from torch import nn

from lfsr_cli import load_model
from lfsr_cli.models.registry import ARCHITECTURES

pytestmark = pytest.mark.parametrize("architecture", ARCHITECTURES)
LUMA = torch.rand(1, 5, 5, 9, 10, generator=torch.Generator().manual_seed(0))


def test_a_hook_fires_on_every_convolution(architecture):
    model, fired = load_model(architecture), set()
    convolutions = {m for m in model.modules() if isinstance(m, nn.Conv2d)}
    for conv in convolutions:
        conv.register_forward_hook(lambda module, *_: fired.add(module))
    with torch.inference_mode():
        model(LUMA)
    assert len(convolutions) > 30 and fired == convolutions


def test_every_grad_mode_gives_the_same_and_no_input_is_overwritten(architecture):
    model, seen = load_model(architecture), []
    expected = model(LUMA).detach()
    for module in model.modules():
        module.register_forward_pre_hook(lambda _, x: seen.append((x[0], x[0].clone())))
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            torch.testing.assert_close(model(LUMA), expected, atol=1e-6, rtol=0)
    assert all(torch.equal(now, before) for now, before in seen)
