import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import drawn, shrunk

from lfsr_cli import LightField, load_model, upscale
from lfsr_cli.imaging import resize
from lfsr_cli.inference import accelerate
from lfsr_cli.inference.accelerate import blocks, lite, onednn
from lfsr_cli.inference.precision import Arithmetic
from lfsr_cli.models.store import build


def needs(arithmetic):
    return pytest.mark.skipif(not onednn.supports(arithmetic), reason=f"no fast {arithmetic} here")


pytestmark = needs(Arithmetic.FLOAT32)
FIELD = LightField(shrunk(drawn(), 4))


def small_lite(**config):
    torch.manual_seed(0)
    return build("dpt-lite", {"scale": 2, "width": 16, "blocks": 3, **config})


def both(model, arithmetic, *inputs):
    fast = accelerate.accelerated(model, arithmetic)
    with torch.inference_mode():
        return fast.infer(*inputs), model.infer(*inputs)


@given(st.integers(1, 7), st.integers(1, 7), st.integers(1, 19), st.integers(1, 19), st.booleans())
def test_the_fast_dpt_lite_equals_the_plain_one(rows, columns, height, width, leaky):
    inputs = torch.rand(1, rows, columns, height, width), torch.rand(1, 2, height, width)
    fast, plain = both(small_lite(leaky=leaky, lattice=True), Arithmetic.FLOAT32, *inputs)
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=0)


@pytest.mark.parametrize("grid", [(17, 2), (1, 13), (7, 8)])
def test_attention_in_bands_equals_attention_at_once(monkeypatch, grid):
    monkeypatch.setattr(lite, "_TOKENS_AT_ONCE", 1)
    fast, plain = both(small_lite(), Arithmetic.FLOAT32, torch.rand(1, *grid, 11, 21))
    torch.testing.assert_close(fast, plain, atol=1e-5, rtol=0)


@pytest.mark.parametrize("arithmetic", [Arithmetic.FLOAT32, Arithmetic.INT8])
@pytest.mark.parametrize("height", [4, 5, 6, 8, 13])
def test_blocks_in_bands_equal_blocks_at_once(monkeypatch, arithmetic, height):
    if not onednn.supports(arithmetic):
        pytest.skip(f"no fast {arithmetic} here")
    model, luma = small_lite(leaky=False, int8=True), torch.rand(2, 3, 2, height, 7)
    at_once, _ = both(model, arithmetic, luma)
    monkeypatch.setattr(blocks, "_BYTES_AT_ONCE", 1)
    in_bands, _ = both(model, arithmetic, luma)
    torch.testing.assert_close(in_bands, at_once, atol=1e-4, rtol=0)


@needs(Arithmetic.INT8)
@pytest.mark.parametrize("floats", [torch.float32, torch.bfloat16])
def test_eight_bits_are_close_beside_either_type_of_float(monkeypatch, floats):
    if floats == torch.bfloat16 and not onednn.supports(Arithmetic.BFLOAT16):
        pytest.skip("no fast bfloat16 here")
    monkeypatch.setattr(onednn, "float_type", lambda arithmetic: floats)
    luma = torch.from_numpy(FIELD.luma())[None]
    fast, plain = both(load_model("dpt-lite"), Arithmetic.INT8, luma)
    detail = plain.numpy() - resize.enlarge(luma.numpy(), 4)
    assert 0 < (fast - plain).std() < 0.1 * detail.std()


@pytest.mark.parametrize("config", [{}, {"gradient": False}, {"fusion": "sum"}])
def test_the_fast_dpt_equals_the_plain_one(config):
    torch.manual_seed(0)
    model = build("dpt", {"scale": 2, "width": 8, **config})
    model.start_from_bicubic()
    torch.nn.init.normal_(model.upsampler.expand.weight, std=0.1)
    fast, plain = both(model, Arithmetic.FLOAT32, torch.rand(2, 5, 5, 11, 27))
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=0)


@needs(Arithmetic.BFLOAT16)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(1, 19), st.integers(1, 19))
def test_bfloat16_is_close_on_any_shape(rows, columns, height, width):
    fast, plain = both(
        small_lite(), Arithmetic.BFLOAT16, torch.rand(1, rows, columns, height, width)
    )
    torch.testing.assert_close(fast, plain, atol=4e-3, rtol=0)


@needs(Arithmetic.INT8)
def test_8_bit_sums_do_not_overflow_without_vnni():
    program = """
import torch
from lfsr_cli.inference.accelerate.onednn import IntegerConv, Steps
from lfsr_cli.models.rounding import whole_weights
torch.manual_seed(0)
weight, _ = whole_weights(torch.randn(32, 32, 3, 3), torch.ones(32))
x = torch.full((1, 32, 5, 9), 255.0).contiguous(memory_format=torch.channels_last)
conv = IntegerConv(weight.to(torch.int8), torch.ones(32), torch.zeros(32), 0)
found = conv.add_to(torch.zeros_like(x), x.to(torch.uint8), Steps.keeping_size((3, 3)))
assert torch.equal(found, torch.nn.functional.conv2d(x, weight, padding=1))
"""
    environment = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


def test_the_callers_module_is_left_as_it_was():
    model = load_model("dpt-lite")
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    threads = torch.get_num_threads()
    upscale(FIELD, model=model, tile=8)
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    assert all(p.requires_grad for p in model.parameters())
    assert torch.get_num_threads() == threads


def test_a_module_with_hooks_runs_as_it_is():
    model, calls = load_model("dpt-lite"), []
    model.upsampler.register_forward_hook(lambda *_: calls.append(1))
    upscale(FIELD, model=model)
    assert calls


def test_the_plain_network_runs_when_torch_lacks_an_operator(monkeypatch):
    expected = upscale(FIELD, precision="float32").views
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    monkeypatch.setattr(onednn, "supports", onednn.supports.__wrapped__)
    assert not accelerate.applies_to(load_model("dpt-lite"))
    np.testing.assert_allclose(upscale(FIELD).views, expected, atol=1)
