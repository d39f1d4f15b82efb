import pytest
import torch

from lfsr_cli.inference import accelerate
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models.store import build
from lfsr_cli.training.rounded import Rounded


def network(**config):
    torch.manual_seed(0)
    return build("dpt-lite", {"scale": 2, "width": 16, "blocks": 3, "leaky": False, **config})


@pytest.mark.skipif(not accelerate.onednn.supports(Arithmetic.INT8), reason="no fast int8 here")
@pytest.mark.parametrize("shape", [(5, 5, 9, 12), (1, 2, 3, 1), (3, 1, 1, 17)])
def test_training_rounds_as_8_bit_arithmetic_does(monkeypatch, shape):
    # The simulation below runs in float32, so the floats beside the 8-bit layers must too.
    monkeypatch.setattr(accelerate.onednn, "float_type", lambda arithmetic: torch.float32)
    model, luma = network(int8=True), torch.rand(1, *shape)
    rounded = Rounded(model)
    rounded(luma)  # This measures the ranges.
    with torch.inference_mode():
        real = accelerate.accelerated(model, Arithmetic.INT8).infer(luma)
    rounded.step = 1
    simulated, exact = rounded(luma), model(luma)
    assert (real - simulated).abs().mean() < 0.5 * (real - exact).abs().mean() < 1e-3


def test_gradients_reach_every_weight_and_no_hook_stays():
    model = network(int8=True)
    Rounded(model)(torch.rand(1, 3, 3, 8, 8)).sum().backward()
    assert all(parameter.grad.any() for parameter in model.content.parameters())
    assert not any(module._forward_pre_hooks for module in model.modules())


def test_a_network_without_ranges_runs_as_it_is():
    model, luma = network(), torch.rand(1, 3, 3, 8, 8)
    assert torch.equal(Rounded(model)(luma), model(luma))
