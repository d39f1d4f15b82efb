import json

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from lfsr_cli import LfsrError, load_model
from lfsr_cli.models import store

CONFIGS = {"dpt": {"scale": 2, "width": 8}, "dpt-lite": {"scale": 2, "width": 8, "blocks": 3}}


@pytest.fixture
def path(tmp_path):
    store.save(store.build("dpt-lite", CONFIGS["dpt-lite"]), tmp_path / "w.safetensors", {})
    return tmp_path / "w.safetensors"


def edit(path, change):
    with safe_open(path, "pt") as file:
        header = file.metadata()
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    change(tensors, header)
    save_file(tensors, path, header)


@pytest.mark.parametrize("architecture", CONFIGS)
def test_a_saved_model_computes_the_same_and_keeps_batch_items_apart(architecture, tmp_path):
    model, luma = store.build(architecture, CONFIGS[architecture]), torch.rand(2, 5, 5, 6, 9)
    store.save(model, tmp_path / "w", {"seed": 3})
    loaded = load_model(tmp_path / "w")
    assert loaded(luma).shape == (2, 5, 5, 12, 18)
    assert torch.equal(loaded(luma), model(luma))
    torch.testing.assert_close(loaded(luma[1:]), model(luma)[1:], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t, h: t.pop("upsampler.bias"), "missing tensor upsampler.bias"),
        (lambda t, h: t.update(extra=torch.zeros(1)), "unexpected tensor extra"),
        (
            lambda t, h: t.update({"upsampler.bias": torch.zeros(5)}),
            r"upsampler.bias is \[5\], not \[4\]",
        ),
        (lambda t, h: t["upsampler.bias"].fill_(torch.nan), "finite"),
        (lambda t, h: h.update(format_version="2"), "newer lfsr"),
        (lambda t, h: h.update(architecture="other"), "unknown architecture"),
        (lambda t, h: h.update(scale="4"), "two different scales"),
        (lambda t, h: h.update(config="{"), "damaged"),
        (lambda t, h: h.update(config=json.dumps({"scale": 2, "width": 10**9})), "width must be"),
        (lambda t, h: h.pop("format"), "not an lfsr weights file"),
    ],
)
def test_loading_is_strict(path, change, message):
    edit(path, change)
    with pytest.raises(LfsrError, match=f"w.safetensors.*{message}"):
        load_model(path)


def test_scales_names_and_broken_files(path):
    with pytest.raises(LfsrError, match="x2, not x4"):
        load_model(path, 4)
    with pytest.raises(LfsrError, match="dpt-lite and dpt"):
        load_model("dtp")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(LfsrError, match="not a whole safetensors file"):
        load_model(path)
