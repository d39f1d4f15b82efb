import json
import os
import zlib

import numpy as np
import pytest
import torch
from support import SHARED, needs_shared

from lfsr_cli import load_model
from lfsr_cli.models.published import published_name
from lfsr_cli.models.store import build


def vector_weights(key, shape):
    bound = 0.05 if key.endswith("bias") else 1 / np.sqrt(np.prod(shape[1:]))
    if ".attention.g." in key or ".attention.phi." in key:
        bound *= 0.1
    values = np.random.RandomState(zlib.crc32(key.encode())).uniform(-bound, bound, shape)
    return torch.tensor(values, dtype=torch.float32)


@needs_shared
@pytest.mark.parametrize(("scale", "prefix"), [(4, ""), (2, "module.")])
def test_an_imported_checkpoint_gives_the_reference_output(lfsr, scale, prefix):
    reference = SHARED / "dpt-reference"
    layout = json.loads((reference / "checkpoint-layout.json").read_text())[f"x{scale}"]
    state = {prefix + key: vector_weights(key, shape) for key, shape in layout.items()}
    torch.save({"epoch": 75, "state_dict": state, "loss": [np.float64(0.1)]}, "dpt.pth")
    lfsr("weights", "import", "dpt.pth", "-o", "dpt.safetensors").ok()
    vector, model = np.load(reference / f"x{scale}.npz"), load_model("dpt.safetensors")
    assert model.scale == scale
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            result = model(torch.tensor(vector["input"])[None])[0]
        np.testing.assert_allclose(result, vector["output"], atol=1e-4, rtol=0)


def test_tensors_arrive_unchanged_and_a_missing_one_is_named(lfsr):
    ours = build("dpt", {"scale": 2}).state_dict()
    state = {published_name(name): tensor for name, tensor in ours.items()}
    torch.save({"state_dict": state}, "a.pth", _use_new_zipfile_serialization=False)
    lfsr("weights", "import", "a.pth", "-o", "a.safetensors").ok()
    torch.testing.assert_close(load_model("a.safetensors").state_dict(), ours, atol=0, rtol=0)
    lfsr("weights", "import", "a.pth", "-o", "a.pth", "--overwrite").refused("is an input")
    del state["srbranch.ADAM_1.conv_f1.bias"]
    torch.save({"state_dict": state}, "b.pth")
    lfsr("weights", "import", "b.pth", "-o", "b").refused(
        "b.pth", "missing tensor srbranch.ADAM_1.conv_f1.bias"
    )


@pytest.mark.parametrize("prefix", ["", "module."])
def test_a_checkpoint_from_a_cpu_also_holds_the_gradient_filters(lfsr, prefix):
    ours = build("dpt", {"scale": 2}).state_dict()
    state = {published_name(name): tensor for name, tensor in ours.items()}
    across = torch.tensor([[[[0.0, 0, 0], [-1, 0, 1], [0, 0, 0]]]])
    state |= {"get_gradient.weight_h": across, "get_gradient.weight_v": across.mT}
    torch.save({"epoch": 1, "state_dict": {prefix + k: v for k, v in state.items()}}, "a.pth")
    lfsr("weights", "import", "a.pth", "-o", "a.safetensors").ok()
    torch.testing.assert_close(load_model("a.safetensors").state_dict(), ours, atol=0, rtol=0)


def test_code_in_a_pickle_is_never_run(lfsr, tmp_path):
    class Runs:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": Runs()}, "bad.pth")
    lfsr("weights", "import", "bad.pth", "-o", "out").refused("bad.pth")
    assert os.listdir(tmp_path) == ["bad.pth"]
