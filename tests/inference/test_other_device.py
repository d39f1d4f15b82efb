"""Torch's fake tensors have a device and a shape but no values, so a stray one fails here."""

from contextlib import nullcontext
from operator import attrgetter

import numpy as np
import pytest
import torch
from support import drawn
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode

from lfsr_cli import LightField
from lfsr_cli.imaging.lattice import Lattice
from lfsr_cli.inference import pipeline
from lfsr_cli.inference.network import CardEnlarger, NetworkEnlarger
from lfsr_cli.models.lite import DPTLite
from lfsr_cli.models.store import build
from lfsr_cli.training.learner import Learner
from lfsr_cli.training.processes import Processes
from lfsr_cli.training.recipe import Recipe
from lfsr_cli.training.samples import Sampler

OTHER = torch.device("meta")
NETWORKS = {
    "dpt-lite": {**DPTLite.design, "blocks": 1, "int8": True, "self_attention": True},
    "dpt": {},
}


class Answering(TorchFunctionMode):
    """Gives ones for the values that fake tensors lack, and checks convolutions, as they don't."""

    def __torch_function__(self, function, types, arguments=(), settings=None):
        if function is torch.Tensor.numpy and isinstance(arguments[0], FakeTensor):
            assert arguments[0].device.type == "cpu"
            return np.ones(arguments[0].shape, np.float32)
        if function is torch.conv2d and arguments[0].device != arguments[1].device:
            raise RuntimeError("a convolution's input and weight are on different devices")
        if function in (torch.Tensor.item, torch.Tensor.__int__):
            return 1
        return function(*arguments, **(settings or {}))


@pytest.fixture(autouse=True)
def no_autocast(monkeypatch):
    """A build of torch for the CPU can fake only the meta device, which has no autocast."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())


def small_network(architecture):
    return build(architecture, {**NETWORKS[architecture], "scale": 2, "width": 4})


@pytest.mark.parametrize("architecture", NETWORKS)
def test_the_pipeline_keeps_every_tensor_on_the_device(architecture, monkeypatch):
    mode = FakeTensorMode(allow_non_fake_inputs=True)

    def faked(method):  # A mode holds for one thread, and tiles run on others.
        def call(*arguments):
            with mode, Answering():
                return method(*arguments)

        return call

    for name in ("__init__", "run"):
        monkeypatch.setattr(NetworkEnlarger, name, faked(getattr(NetworkEnlarger, name)))
    model = small_network(architecture)
    enlarger = CardEnlarger(model, OTHER)
    field = LightField(drawn(size=(12, 12)), lattice=Lattice(0.2))
    large = pipeline.enlarge(field, enlarger, pipeline.Settings()).field
    assert large.views.shape == (5, 5, 24, 24, 3)
    assert {parameter.device for parameter in model.parameters()} == {OTHER}


@pytest.mark.parametrize("architecture", NETWORKS)
def test_a_training_step_keeps_every_tensor_on_the_device(architecture):
    recipe = Recipe(batch=1, patch=4, synthetic=0)
    scene = drawn()[..., 1] * np.uint16(257)
    batch = Sampler([scene], [], recipe, 2, 0, any_grid=False).batch(0)
    model = small_network(architecture)
    with FakeTensorMode(allow_non_fake_inputs=True), Answering():
        Learner(model.to(OTHER), recipe, Processes(OTHER)).learn(batch, step=1, rate=1e-3)
    assert {parameter.grad.device for parameter in model.parameters()} == {OTHER}


@pytest.mark.parametrize("name", ["taps", "fusion.row.out.weight", "upsampler.weight"])
def test_a_tensor_that_is_left_behind_fails(name):
    model = small_network("dpt-lite")
    with FakeTensorMode(allow_non_fake_inputs=True), Answering():
        stray = {name: torch.ones(attrgetter(name)(model).shape)}
        luma = torch.rand(1, 1, 2, 8, 8, device=OTHER)
        with pytest.raises(RuntimeError, match="devices"):
            torch.func.functional_call(model.to(OTHER), stray, luma)
